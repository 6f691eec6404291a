"""What place tells the tracker: who a tick comes from, and whether someone else is in it too."""

import numpy as np

from talkstick.engine.arrays import Doubles, Floats, Integers
from talkstick.engine.clustering.places import Places
from talkstick.engine.kernels import kernel

# A tick's cosine with a speaker's nearest place counts this many nats for each unit over `ELSEWHERE_COSINE`.
PLACE_NATS = 12.0
ELSEWHERE_COSINE = 0.35
# A tick whose signature has this norm counts half.
FAINT_TICK_NORM = 1.2
# A second speaker is heard where their place explains this share of a tick, beyond the main speaker's place.
# Less is enough where the segmentation network hears overlap.
SECOND_SHARE, SECOND_SHARE_IN_OVERLAP = 0.32, 0.08
# Two places with a larger cosine are too alike for that: leaning over would pass for another person.
SEPARABLE_COSINE = 0.5
# The louder voice masks the other, so a second speaker is taken to go on through a gap of this length.
MASKED_TICKS = 12


class PlaceMatch:
    """Some ticks' `signatures` [T, D] against the `places` of the speakers `ids` [K]."""

    def __init__(self, signatures: Floats, places: Places, ids: Integers) -> None:
        self._places, self._ids = places, ids
        self._norms = np.sqrt(np.vecdot(signatures, signatures))
        self._products = signatures @ places.signatures.T

    def llrs(self) -> Floats:
        """The log-likelihood ratio [T, K] that a tick comes from each speaker's places, and not elsewhere."""
        nearest, norms = _nearest(self._products, self._places.speakers, len(self._ids)), self._norms[:, None]
        return np.asarray(PLACE_NATS * (nearest - ELSEWHERE_COSINE * norms) / (norms + FAINT_TICK_NORM))

    def second_speakers(self, main: Integers, by_voice: Integers) -> Integers:
        """The id [T] of who speaks over `main`, which is an index into the ids, or 0 for nobody.

        `by_voice` is that answer without place. It stands wherever place could not tell the two apart.
        """
        places = self._places
        shares = np.where(by_voice != 0, SECOND_SHARE_IN_OVERLAP, SECOND_SHARE)
        least = shares * (self._norms + FAINT_TICK_NORM)
        rules = SEPARABLE_COSINE, MASKED_TICKS
        return _second_speakers(
            self._products, least, places.speakers, places.cosines, self._ids, main, by_voice, *rules
        )


@kernel
def _nearest(products: Floats, owners: Integers, speakers: int) -> Floats:
    """Each speaker's largest product [T, K], or 0."""
    result = np.zeros((len(products), speakers), np.float32)
    for t in range(len(products)):
        for row, owner in enumerate(owners):
            result[t, owner] = max(result[t, owner], products[t, row])
    return result


@kernel
def _second_speakers(
    products: Floats,
    least: Doubles,
    owners: Integers,
    cosines: Floats,
    ids: Integers,
    main: Integers,
    by_voice: Integers,
    separable_cosine: float,
    masked_ticks: int,
) -> Integers:
    """Takes the main speaker's nearest place out of each tick, and finds the place that explains the rest."""
    result, last_heard = by_voice.copy(), np.full(len(ids), -len(main) - masked_ticks)

    def heard(speaker: int, t: int) -> None:
        first = last_heard[speaker] if t - last_heard[speaker] <= masked_ticks + 1 else t
        for tick in range(first, t + 1):
            if main[tick] >= 0 and main[tick] != speaker:
                result[tick] = ids[speaker]
        last_heard[speaker] = t

    for t in range(len(main)):
        own = -1
        for row, owner in enumerate(owners):
            if owner == main[t] and (own < 0 or products[t, row] > products[t, own]):
                own = row
        if own < 0:
            continue
        most, second = least[t], -1
        if products[t, own] > most:
            heard(main[t], t)
        for row, owner in enumerate(owners):
            if owner != main[t] and cosines[own, row] <= separable_cosine:
                if ids[owner] == by_voice[t]:
                    result[t] = 0
                rest = products[t, row] - max(products[t, own], 0) * cosines[own, row]
                if rest > most:
                    most, second = rest, owner
        if second >= 0:
            heard(second, t)
    return result
