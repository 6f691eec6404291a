"""What place tells the tracker: who a tick comes from, and whether someone else is in it too."""

from typing import NamedTuple

import numpy as np

from talkstick.engine.clustering.places import Places
from talkstick.engine.interface import Doubles, Floats, Integers
from talkstick.engine.kernels import kernel


class Seating(NamedTuple):
    """A tick's cosine with a place counts `nats` a unit over `elsewhere`, and half at a norm of `faint`.

    A second speaker is heard where their place explains `second` of the tick, and between two such ticks.
    `suspected` is enough where the segmentation network hears overlap.
    """

    nats: float
    elsewhere: float
    faint: float
    second: float
    suspected: float
    bridged_ticks: int


_SEATING = Seating(nats=12.0, elsewhere=0.35, faint=1.2, second=0.32, suspected=0.08, bridged_ticks=8)


class Bearings:
    """Some ticks' `signatures` [T, D] against the speakers' places."""

    def __init__(self, signatures: Floats, places: Places, speakers: int) -> None:
        self._places, self._speakers = places, speakers
        self._norms = np.sqrt(np.vecdot(signatures, signatures))
        self._products = signatures @ places.signatures.T

    def ratios(self) -> Floats:
        """The log-likelihood ratio [T, K] of each speaker's places against any other."""
        places = self._places
        return places.trust * _ratios(self._products, self._norms, places.speakers, self._speakers, _SEATING)

    def seconds(self, main: Integers, overlap: np.ndarray) -> Integers:
        """Who speaks [T] over the `main` speaker, both by index, or -1."""
        places = self._places
        least = np.where(overlap, _SEATING.suspected, _SEATING.second) * (self._norms + _SEATING.faint)
        return _seconds(
            self._products, least, places.speakers, places.cosines, main, self._speakers, _SEATING
        )


@kernel
def _ratios(products: Floats, norms: Floats, owners: Integers, speakers: int, seating: Seating) -> Floats:
    result = np.zeros((len(products), speakers), np.float32)
    for t in range(len(products)):
        for row, owner in enumerate(owners):
            result[t, owner] = max(result[t, owner], products[t, row])
        for k in range(speakers):
            result[t, k] = (
                seating.nats * (result[t, k] - seating.elsewhere * norms[t]) / (norms[t] + seating.faint)
            )
    return result


@kernel
def _seconds(
    products: Floats,
    least: Doubles,
    owners: Integers,
    cosines: Floats,
    main: Integers,
    speakers: int,
    seating: Seating,
) -> Integers:
    result, last = np.full(len(main), -1), np.full(speakers, -len(main) - seating.bridged_ticks)

    def heard(speaker: int, t: int) -> None:
        first = last[speaker] if t - last[speaker] <= seating.bridged_ticks + 1 else t
        for tick in range(first, t + 1):
            if main[tick] >= 0 and main[tick] != speaker:
                result[tick] = speaker
        last[speaker] = t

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
            rest = products[t, row] - max(products[t, own], 0) * cosines[own, row]
            if rest > most and owner != main[t]:
                most, second = rest, owner
        if second >= 0:
            heard(second, t)
    return result
