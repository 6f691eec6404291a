"""The slow half: decides from clean segments who exists, and makes the models that the tracker asks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from talkstick.engine.clustering.bank import NOBODY, ROWS, UNPOOLED_ROWS, Bank
from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.clustering import Quota, regroup
from talkstick.engine.clustering.covariance import Covariance
from talkstick.engine.clustering.ids import Ids
from talkstick.engine.clustering.places import Places, place_ratios, speaker_places
from talkstick.engine.clustering.priors import Priors
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import TICKS, Evidence
from talkstick.engine.kernels.score import score, scores

MOST_SPEAKERS = 64  # Beyond this, whoever has said least, and nothing lately, is forgotten.
assert MOST_SPEAKERS < ROWS - UNPOOLED_ROWS
# A split that takes more than the last of these is more often wrong than right, even if someone is missing.
_EAGERNESS_NATS = np.arange(0.25, 2.6, 0.25).tolist()


@dataclass(frozen=True, eq=False)
class Speakers:
    """Who exists: `ids` [K], all that is known of each [K, SIZE], and their Gaussians.

    `llrs` [N, K] are their scores against the `segments` [N, SIZE] of the last minutes,
    whose first and last ticks are `spans` [N, 2].
    `merges` are the (source, into) ids since the speakers before.
    """

    ids: Integers
    totals: Evidence
    slopes: Floats
    offsets: Floats
    spans: Integers
    segments: Evidence
    llrs: Floats
    places: Places | None
    merges: Sequence[tuple[int, int]] = ()


class Reviewer:
    def __init__(
        self, calibration: Calibration, priors: Priors, ids: Ids, new_id: Callable[[], int] | None = None
    ) -> None:
        self._new_id = new_id or ids.new
        self._calibration, self._priors, self._ids = calibration, priors, ids
        self._bank, self._covariance = Bank(), Covariance()
        # A speaker whom a user has called new is none of those who were there at the time.
        self._apart: set[frozenset[int]] = set()

    def review(self, segment: Segment, quota: Quota | None = None) -> Speakers:
        """Take in a segment, and decide afresh who exists."""
        bank, weights = self._bank, self._calibration.weights(segment.evidence)
        self._covariance.observe(segment.vectors)
        bank.add(segment)
        merges = self._adopt(self._regroup(quota))
        self._forget()
        bank.compact(weights)
        return self.speakers(merges)

    def split_into(self, count: int) -> Speakers:
        """A user says that `count` people speak, so less evidence founds a speaker. It may not be enough."""
        best, most = None, len(self.speakers().ids)
        for eagerness in _EAGERNESS_NATS if len(self._bank.owners) else ():
            owners = self._regroup(Quota(count), eagerness)
            if (found := len(set(owners.tolist()) - {NOBODY})) > most:
                best, most = owners, found
        return self.speakers(() if best is None else self._adopt(best))

    def merge(self, source: int, into: int) -> Speakers:
        """A user says that two ids are one person."""
        bank = self._bank
        rows = np.isin(bank.owners, (source, into))
        bank.owners[rows] = bank.pins[rows] = into
        return self.speakers()

    def assign(self, ticks: range, speaker: int) -> Speakers:
        """A user says who spoke. What their speech was taken from is someone else, and stays so."""
        bank, before = self._bank, self.speakers()
        if speaker not in before.ids:
            self._apart |= {frozenset((speaker, other)) for other in before.ids.tolist()}
        bank.pin(ticks, speaker)
        given = (bank.pins == speaker) @ bank.evidence
        for owner, total in zip(before.ids.tolist(), before.totals, strict=True):
            rows = np.flatnonzero(bank.owners == owner)
            rest = bank.evidence[rows].sum(axis=0)
            if owner != speaker and 0 < rest[TICKS] < total[TICKS]:
                fits = scores(bank.evidence[rows], np.array([rest, given]), self._calibration.weights(rest))
                bank.pins[rows[fits[:, 0] >= fits[:, 1]]] = owner
        return self.speakers()

    def forget_places(self) -> Speakers:
        self._bank.places[:] = 0
        return self.speakers()

    def speakers(self, merges: Sequence[tuple[int, int]] = ()) -> Speakers:
        bank = self._bank
        ids = np.unique(bank.owners[bank.owners != NOBODY])
        totals = (ids[:, None] == bank.owners) @ bank.evidence
        weights = self._calibration.weights(totals)
        llrs = scores(bank.segments, totals, weights)
        # A segment is no evidence for itself, so its own speaker is scored without it.
        for n, k in np.argwhere(bank.segment_owners[:, None] == ids).tolist():
            if (rest := totals[k] - bank.segments[n])[TICKS] >= 1:
                llrs[n, k] = score(bank.segments[n], rest, weights)
        places = speaker_places(bank, ids) if bank.places.size else None
        return Speakers(
            ids,
            totals,
            *self._covariance.gaussians(totals),
            bank.spans,
            bank.segments,
            llrs,
            places,
            merges,
        )

    def _regroup(self, quota: Quota | None, eagerness: float = 0.0) -> Integers:
        bank, distinct = self._bank, [each for pair in self._ids.apart for each in pair]
        weights = self._calibration.weights(bank.evidence)
        return regroup(bank, weights, self._priors, place_ratios(bank), quota, distinct, eagerness)

    def _adopt(self, owners: Integers) -> list[tuple[int, int]]:
        """Give the bank's rows their new `owners`. Returns the (source, into) ids that this merges."""
        bank, merges = self._bank, []
        for newcomer in dict.fromkeys(owners[owners < 0].tolist()):
            owners[owners == newcomer] = self._new_id()
        for lost in sorted(set(bank.owners.tolist()) - set(owners.tolist()) - {NOBODY}):
            theirs = bank.owners == lost
            heir = int(np.bincount(owners, bank.evidence[:, TICKS] * theirs * (owners != NOBODY)).argmax())
            if heir == NOBODY or {lost, heir} in self._apart | self._ids.apart:
                self._restore(owners, lost, heir)
            else:
                merges.append((lost, heir))
                self._apart = {frozenset(heir if each == lost else each for each in p) for p in self._apart}
        bank.owners = owners
        return merges

    def _restore(self, owners: Integers, lost: int, heir: int) -> None:
        """Undo a merge that must not be. The newest row goes to whichever of the two it fits better."""
        bank = self._bank
        owners[bank.owners == lost] = lost
        if owners[-1] == heir != NOBODY and bank.owners[-1] == NOBODY:
            totals = (np.array([[lost], [heir]]) == owners[:-1]) @ bank.evidence[:-1]
            llrs = scores(bank.evidence[-1:], totals, self._calibration.weights(totals))[0]
            owners[-1] = lost if llrs[0] > llrs[1] else heir

    def _forget(self) -> None:
        bank = self._bank
        while len(ids := np.unique(bank.owners[bank.owners != NOBODY])) > MOST_SPEAKERS:
            ticks = (ids[:, None] == bank.owners) @ bank.evidence[:, TICKS]
            lately = np.isin(ids, bank.owners[-UNPOOLED_ROWS:])
            bank.keep(bank.owners != ids[np.lexsort((ticks, lately))[0]])
