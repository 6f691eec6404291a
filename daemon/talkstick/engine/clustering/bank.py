"""A bounded memory of the whole meeting: its latest segments one by one, and the older ones pooled."""

import numpy as np

from talkstick.engine.frontend.recent import KEPT_TICKS
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import APART, LINKS, SIZE, TICKS, TOGETHER, Evidence
from talkstick.engine.kernels.score import scores

NOBODY = 0
ROWS = 112
UNPOOLED_ROWS = 32
_PLACE_NATS = 20.0  # for each unit of cosine: rows of one place are pooled first, so that they keep it
_FULLEST_TICKS = 600  # Beyond this a row's older speech fades, so that it follows a voice through the day.


class Bank:
    """Each row has `evidence`, `links` to every other, an owner, and a pin: the owner that a user gave it."""

    def __init__(self) -> None:
        self.evidence: Evidence = np.zeros((0, SIZE), np.float32)
        self.links: Floats = np.zeros((0, 0, LINKS), np.float32)
        self.places: Floats = np.zeros((0, 0), np.float32)
        self.owners: Integers = np.zeros(0, np.int64)
        self.pins: Integers = np.zeros(0, np.int64)
        # The segments that can still be revised: their first and last ticks, evidence, and row or -1.
        self.spans: Integers = np.zeros((0, 2), np.int64)
        self.segments: Evidence = np.zeros((0, SIZE), np.float32)
        self._rows: Integers = np.zeros(0, np.int64)

    def add(self, segment: Segment) -> None:
        if len(segment.place) != self.places.shape[1]:  # Other microphones know nothing of the old places.
            self.places = np.zeros((len(self.owners), len(segment.place)), np.float32)
        new = self._append(segment.evidence, NOBODY)
        self.places[new] = segment.place
        for row, link in zip(self._rows[::-1], segment.links[::-1], strict=False):
            if row >= 0:
                self.links[[row, new], [new, row], TOGETHER if link > 0 else APART] += 1
        old = self.spans[:, 1].searchsorted(segment.ticks[0] - KEPT_TICKS)
        self.spans = np.concatenate((self.spans[old:], [segment.ticks[[0, -1]]]))
        self.segments = np.concatenate((self.segments[old:], [segment.evidence]))
        self._rows = np.append(self._rows[old:], new)

    @property
    def segment_owners(self) -> Integers:
        """Whose row each of `segments` is in."""
        return np.append(self.owners, NOBODY)[self._rows]

    def pin(self, ticks: range, owner: int) -> None:
        """Take the segments that lie mostly within `ticks` out of their rows, and give them to `owner`."""
        middles = self.spans.mean(axis=1)
        chosen = (middles >= ticks.start) & (middles < ticks.stop) & (self._rows >= 0)
        if chosen.any():
            np.subtract.at(self.evidence, self._rows[chosen], self.segments[chosen])
            self._rows[chosen] = self._append(self.segments[chosen].sum(axis=0), owner)
            self.keep(self.evidence[:, TICKS] >= 1)

    def compact(self, weights: Floats) -> None:
        """While there are too many rows, pool the smallest old one with its likeliest, or drop a stray."""
        while len(self.owners) > ROWS:
            old = len(self.owners) - UNPOOLED_ROWS
            owners, pins = self.owners[:old], self.pins[:old]
            mates = (owners[:, None] == owners) & (pins[:, None] == pins) & ~np.eye(old, dtype=bool)
            ticks = self.evidence[:old, TICKS]
            row = int(np.where(mates.any(axis=1) | (owners == NOBODY), ticks, np.inf).argmin())
            if owners[row] != NOBODY and mates[row].any():
                fits = scores(self.evidence[row, None], self.evidence[:old], weights)[0]
                if (products := self.places[:old] @ self.places[row]).any():
                    fits += (
                        _PLACE_NATS
                        * products
                        / np.sqrt(products[row] * np.vecdot(self.places, self.places)[:old] + 1)
                    )
                self._pool(row, int(np.where(mates[row], fits, -np.inf).argmax()))
            self.keep(np.arange(len(self.owners)) != row)

    def keep(self, rows: np.ndarray) -> None:
        """Drop the rows that are not marked."""
        self.evidence, self.owners, self.pins = self.evidence[rows], self.owners[rows], self.pins[rows]
        self.places = self.places[rows]
        self.links = np.ascontiguousarray(self.links[rows][:, rows])
        self._rows = np.append(np.where(rows, rows.cumsum() - 1, -1), -1)[self._rows]

    def _append(self, evidence: Evidence, pin: int) -> int:
        count = len(self.owners)
        self.evidence = np.concatenate((self.evidence, evidence[None]))
        self.places = np.concatenate((self.places, np.zeros((1, self.places.shape[1]), np.float32)))
        self.links, before = np.zeros((count + 1, count + 1, LINKS), np.float32), self.links
        self.links[:count, :count] = before
        self.owners, self.pins = np.append(self.owners, pin), np.append(self.pins, pin)
        return count

    def _pool(self, row: int, into: int) -> None:
        pooled = self.evidence[into] + self.evidence[row]
        fading = min(1, _FULLEST_TICKS / pooled[TICKS])
        self.evidence[into], self.places[into] = (
            fading * pooled,
            fading * (self.places[into] + self.places[row]),
        )
        self.links[into] += self.links[row]
        self.links[:, into] += self.links[:, row]
        self._rows[self._rows == row] = into
