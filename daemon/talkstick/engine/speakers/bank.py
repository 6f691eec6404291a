"""The reviewer's bounded memory: recent segments and their owners, and a summary of the older ones."""

from itertools import count

import numpy as np

from talkstick.engine.hearing.recent import KEPT_TICKS
from talkstick.engine.hearing.segments import Segment
from talkstick.engine.speakers.evidence import SIZE, TICKS, Evidence

NOBODY = -1
FIRST_ID = 1
_SUMMARY_TICKS = 1200  # Older speech fades beyond this much, so a model follows a voice through the day.


class Bank:
    """Segments are rows, oldest first. An owner is an index into `ids`, or `NOBODY`."""

    def __init__(self) -> None:
        self.evidence: Evidence = np.zeros((0, SIZE), np.float32)
        self.spans = np.zeros((0, 2), np.int64)
        self.sureness = np.zeros(0)
        self.changed = np.zeros(0, bool)
        self.owners = np.zeros(0, np.int64)
        self.ids: list[int] = []
        self.summaries: Evidence = np.zeros((0, SIZE), np.float32)
        self._new_ids = count(FIRST_ID)

    def add(self, segment: Segment) -> None:
        """Add a segment without an owner, and sum up those that have grown old."""
        old = int(np.searchsorted(self.spans[:, 0], segment.end - KEPT_TICKS))
        for evidence, owner in zip(self.evidence[:old], self.owners[:old], strict=True):
            if owner != NOBODY:
                summary = self.summaries[owner] + evidence
                self.summaries[owner] = summary * min(1, _SUMMARY_TICKS / summary[TICKS])
        self.evidence = np.concatenate((self.evidence[old:], segment.evidence[None]))
        self.spans = np.concatenate((self.spans[old:], [(segment.start, segment.end)]))
        self.sureness = np.append(self.sureness[old:], segment.sureness)
        self.changed = np.append(self.changed[old:], segment.changed)
        self.owners = np.append(self.owners[old:], NOBODY)

    def totals(self) -> Evidence:
        """All that is known of each speaker [K, SIZE]."""
        owned = (np.arange(len(self.ids))[:, None] == self.owners).astype(np.float32)
        totals: Evidence = self.summaries + owned @ self.evidence
        return totals

    def between(self, start: int, end: int) -> slice:
        """The rows of the segments that reach between two ticks."""
        return slice(self.spans[:, 1].searchsorted(start, "right"), self.spans[:, 0].searchsorted(end))

    def create(self, rows: np.ndarray) -> None:
        """Give these segments to a new speaker."""
        self.owners[rows] = len(self.ids)
        self.ids.append(next(self._new_ids))
        self.summaries = np.concatenate((self.summaries, np.zeros((1, SIZE), np.float32)))

    def remove(self, speaker: int, heir: int = NOBODY) -> None:
        """Drop a speaker. All that was theirs goes to `heir`."""
        if heir != NOBODY:
            self.summaries[heir] += self.summaries[speaker]
        self.owners[self.owners == speaker] = heir
        self.owners[self.owners > speaker] -= 1
        self.summaries = np.delete(self.summaries, speaker, axis=0)
        del self.ids[speaker]
