"""Who speaks when in a record, arranged to be looked up by time."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from talkstick_protocol import UNKNOWN, Record

# An error of rounding must not carry a word across a pause.
ROUNDING_SECONDS = 1e-6


class Speech:
    """The record's stretches of speech on a transcript's clock, which starts `offset` seconds later.

    With `without_holes`, that clock stands still in the record's holes, as Whisper's does: it reads a file's
    samples one after the other, and ignores their timestamps.
    """

    def __init__(self, record: Record, offset: float = 0.0, *, without_holes: bool = False) -> None:
        self._holes = sorted(record.holes) if without_holes else []
        self._dropped_before = [0.0, *accumulate(end - start for start, end in self._holes)]
        self._hole_times = [self._dropping_holes(start) for start, _ in self._holes]
        self._starts: list[float] = []
        self._ends: list[float] = []
        self._speakers: list[tuple[str, ...]] = []
        for turn in record.turns:
            start, end = (self._dropping_holes(time) - offset for time in (turn.start, turn.end))
            if end > start and (placed := tuple(each for each in turn.speakers if each != UNKNOWN)):
                self._starts.append(start)
                self._ends.append(end)
                self._speakers.append(placed)
        lengths = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self._spoken_before = [0.0, *accumulate(lengths)]

    def _dropping_holes(self, time: float) -> float:
        if not (count := bisect_right(self._holes, time, key=lambda hole: hole[0])):
            return time
        return max(time, self._holes[count - 1][1]) - self._dropped_before[count]

    def with_holes(self, start: float, end: float) -> tuple[float, float]:
        """A span of this clock, as a player shows it."""
        before_start, before_end = bisect_right(self._hole_times, start), bisect_left(self._hole_times, end)
        return start + self._dropped_before[before_start], end + self._dropped_before[
            max(before_start, before_end)
        ]

    def between(self, start: float, end: float) -> Iterator[tuple[float, float, tuple[str, ...]]]:
        """The stretches that reach into this time."""
        for index in range(bisect_right(self._ends, start), bisect_left(self._starts, end)):
            yield self._starts[index], self._ends[index], self._speakers[index]

    def spoken_by(self, time: float) -> float:
        """The seconds of speech before `time`."""
        if (index := bisect_right(self._starts, time) - 1) < 0:
            return 0.0
        return self._spoken_before[index] + min(time, self._ends[index]) - self._starts[index]

    def time_of(self, spoken: float, *, after_pause: bool) -> float:
        """When there had been so many seconds of speech. There must be some."""
        sought = spoken + (ROUNDING_SECONDS if after_pause else -ROUNDING_SECONDS)
        index = min(max(bisect_right(self._spoken_before, sought) - 1, 0), len(self._starts) - 1)
        return self._starts[index] + spoken - self._spoken_before[index]

    def spoken_in(self, start: float, end: float) -> float:
        return self.spoken_by(end) - self.spoken_by(start)
