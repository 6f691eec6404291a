"""The slow half: decides from clean segments who exists, and makes the models that the tracker asks."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from talkstick.engine.clustering.bank import NOBODY, ROWS, UNPOOLED_ROWS, Bank
from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.clustering import regroup
from talkstick.engine.clustering.covariance import Covariance
from talkstick.engine.clustering.ids import Ids
from talkstick.engine.clustering.places import Habits, Places
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import TICKS, Evidence
from talkstick.engine.kernels.score import scores

MOST_SPEAKERS = 64  # Beyond this, whoever has said least, and nothing lately, is forgotten.
assert MOST_SPEAKERS < ROWS - UNPOOLED_ROWS


@dataclass(frozen=True, eq=False)
class Speakers:
    """Who exists: `ids` [K], all that is known of each [K, SIZE], and their Gaussians.

    `llrs` [N, K] are their scores, for each tick, against the segments of the last minutes, whose first
    and last ticks are `spans` [N, 2]. `merges` are the (source, into) ids since the speakers before.
    """

    ids: Integers
    totals: Evidence
    slopes: Floats
    offsets: Floats
    spans: Integers
    llrs: Floats
    places: Places | None
    merges: Sequence[tuple[int, int]] = ()


class Reviewer:
    def __init__(self, calibration: Calibration, ids: Ids) -> None:
        self._calibration, self._ids = calibration, ids
        self._bank, self._covariance, self._habits = Bank(), Covariance(), Habits()

    def review(self, segment: Segment, limit: int | None = None) -> Speakers:
        """Take in a segment. There will be no more speakers than `limit`."""
        bank, weights = self._bank, self._calibration.weights(segment.evidence)
        self._covariance.observe(segment.vectors)
        bank.add(segment)
        before, owners = bank.owners, regroup(bank, weights, self._habits.ratios(bank), limit or ROWS)
        for newcomer in dict.fromkeys(owners[owners < 0].tolist()):
            owners[owners == newcomer] = self._ids.new()
        merges = []
        for lost in set(before.tolist()) - set(owners.tolist()) - {NOBODY}:
            heirs = np.bincount(owners, bank.evidence[:, TICKS] * (before == lost) * (owners != NOBODY))
            merges.append((lost, int(heirs.argmax())))
        for source, into in merges:
            bank.first_owners[bank.first_owners == source] = into
        bank.owners, bank.first_owners = owners, np.where(bank.first_owners, bank.first_owners, owners)
        if segment.place.size and segment.links[-1:] != (1,):
            self._habits.observe(bank)
        self._forget()
        bank.compact(weights)
        return self.speakers(merges)

    def merge(self, source: int, into: int) -> Speakers:
        """A user says that two ids are one person."""
        bank = self._bank
        rows = np.isin(bank.owners, (source, into))
        bank.owners[rows] = bank.first_owners[rows] = bank.pins[rows] = into
        return self.speakers()

    def assign(self, ticks: range, speaker: int) -> Speakers:
        """A user says who spoke. What their speech was taken from is someone else, and stays so."""
        bank, before = self._bank, self.speakers()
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
        llrs = (
            scores(bank.segments, totals, self._calibration.weights(totals)) / bank.segments[:, TICKS, None]
        )
        places = self._habits.places(bank, ids) if bank.places.size else None
        return Speakers(ids, totals, *self._covariance.gaussians(totals), bank.spans, llrs, places, merges)

    def _forget(self) -> None:
        bank = self._bank
        while len(ids := np.unique(bank.owners[bank.owners != NOBODY])) > MOST_SPEAKERS:
            ticks = (ids[:, None] == bank.owners) @ bank.evidence[:, TICKS]
            lately = np.isin(ids, bank.owners[-UNPOOLED_ROWS:])
            bank.keep(bank.owners != ids[np.lexsort((ticks, lately))[0]])
