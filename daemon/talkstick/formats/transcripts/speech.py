"""Who speaks when in an exported record, arranged to be looked up by time."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal

from pydantic import ValidationError

from talkstick.errors import FileError
from talkstick_protocol import UNKNOWN
from talkstick_protocol.errors import first_fault
from talkstick_protocol.events import Model, Seconds

MOST_AT_ONCE = 32


class _Turn(Model):
    start: Seconds
    end: Seconds
    speaker: str
    name: str | None = None


class _Export(Model):
    """What is needed of a record's JSON."""

    v: Literal[1]
    turns: list[_Turn]


class Speech:
    """The record cut into stretches in which the same people speak, `offset` seconds earlier."""

    def __init__(self, record: str, offset: float = 0.0) -> None:
        try:
            turns = _Export.model_validate_json(record).turns
        except ValidationError as error:
            raise FileError(
                f"is not a record as `talkstick meeting export` writes it in JSON ({first_fault(error)})"
            ) from error
        self.names = {turn.speaker: turn.name for turn in turns if turn.name}
        self._starts: list[float] = []
        self._ends: list[float] = []
        self._speakers: list[tuple[str, ...]] = []
        edges = [(turn.start, 1, turn.speaker) for turn in turns if turn.end > turn.start]
        edges += [(turn.end, -1, turn.speaker) for turn in turns if turn.end > turn.start]
        speaking, before = Counter[str](), 0.0
        for time, step, speaker in sorted(edges):
            if speaking and time > before:
                self._starts.append(before - offset)
                self._ends.append(time - offset)
                self._speakers.append(tuple(speaking))
            speaking, before = speaking + Counter({speaker: step}), time
            if len(speaking) > MOST_AT_ONCE:
                raise FileError(f"has more than {MOST_AT_ONCE} people speaking at once, at {time:.1f} s")
        lengths = (end - start for start, end in zip(self._starts, self._ends, strict=True))
        self._spoken_before = [0.0, *accumulate(lengths)]
        self._namesakes = Counter(self.names.values())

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
        find = bisect_right if after_pause else bisect_left
        index = min(max(find(self._spoken_before, spoken) - 1, 0), len(self._starts) - 1)
        return self._starts[index] + spoken - self._spoken_before[index]

    def label(self, speaker: str) -> str:
        """What a reader is shown. Two people of one name stay two."""
        if name := self.names.get(speaker):
            return name if self._namesakes[name] == 1 else f"{name} ({speaker})"
        return "Unknown" if speaker == UNKNOWN else f"Speaker {speaker}"
