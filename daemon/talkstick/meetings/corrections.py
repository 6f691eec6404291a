"""What users have put right in a meeting, so that the engine cannot undo it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import count, product
from string import ascii_uppercase

from talkstick.errors import SettingsError
from talkstick_protocol import Timeline, Turn
from talkstick_protocol.commands import NEW_SPEAKER
from talkstick_protocol.timeline import TIME_DIGITS


class Corrections:
    """Checks a correction against the timeline and remembers it. The caller tells the timeline."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._settled: list[float] = []  # start, end, start, end, ... of the time that users have decided
        self._apart: set[tuple[str, str]] = set()

    @property
    def settled_until(self) -> float:
        return self._settled[-1] if self._settled else 0.0

    def present(self, speaker: str) -> str:
        """The id that stands for `speaker`, who must be on the roster."""
        present = [entry.speaker for entry in self._timeline.roster()]
        if (resolved := self._timeline.resolve(speaker)) not in present:
            raise SettingsError(
                f"This meeting has no speaker {speaker!r}. It has: {', '.join(present) or 'none'}."
            )
        return resolved

    def merge(self, source: str, into: str) -> tuple[str, str]:
        """The two ids as they stand. What they have said so far stays one person's."""
        pair = self.present(source), self.present(into)
        if pair[0] == pair[1]:
            raise SettingsError(f"Speakers {source} and {into} are one already.")
        for turn in self._timeline.turns():
            if pair[0] in turn.speakers or pair[1] in turn.speakers:
                self._settle(turn.start, turn.end)
        return pair

    def assign(self, start: float, end: float, speaker: str, source: str | None) -> list[Turn]:
        """The turns that result when `speaker` gets the speech in a stretch, or `source`'s part of it."""
        timeline = self._timeline
        start, end = round(start, TIME_DIGITS), round(end, TIME_DIGITS)
        if not end > start:
            raise SettingsError(f"The stretch must end after it starts: {start:g} to {end:g} s does not.")
        if start >= timeline.at or end <= timeline.since:
            raise SettingsError(
                f"The meeting runs from {timeline.since:g} to {timeline.at:g} s, "
                f"and {start:g} to {end:g} s is not in it."
            )
        start, end = max(start, timeline.since), min(end, timeline.at)
        speaker = self._new_id() if speaker == NEW_SPEAKER else self.present(speaker)
        heard = [turn for turn in timeline.turns(since=start) if turn.start < end]
        if source is not None:
            source = self.present(source)
            if not (heard := [turn for turn in heard if source in turn.speakers]):
                raise SettingsError(f"Speaker {source} says nothing from {start:g} to {end:g} s.")

        turns = []
        for turn in heard or [Turn(start=start, end=end, speakers=(speaker,))]:
            replaced = turn.speakers if source is None else (source,)
            speakers = tuple(dict.fromkeys(speaker if each in replaced else each for each in turn.speakers))
            turns.append(Turn(start=max(start, turn.start), end=min(end, turn.end), speakers=speakers))
            self._apart.update((each, speaker) for each in replaced if each != speaker)
        if source is None:
            self._settle(start, end)
        for turn in turns:
            self._settle(turn.start, turn.end)
        return turns

    def unsettled(self, start: float, end: float) -> list[tuple[float, float]]:
        """The parts of a stretch that the engine may still revise."""
        first, last = bisect_right(self._settled, start), bisect_left(self._settled, end)
        edges = [start, *self._settled[first:last], end][first % 2 :]
        return list(zip(edges[::2], edges[1::2], strict=False)) if end > start else []

    def kept_apart(self, one: str, other: str) -> bool:
        """Whether speech was taken from one of them and given to the other."""
        return any({one, other} == set(map(self._timeline.resolve, pair)) for pair in self._apart)

    def _settle(self, start: float, end: float) -> None:
        first, last = bisect_left(self._settled, start), bisect_right(self._settled, end)
        self._settled[first:last] = [start] * (first % 2 == 0) + [end] * (last % 2 == 0)

    def _new_id(self) -> str:
        """Letters, since the engine counts in numbers."""
        return next(speaker for speaker in _letters() if not self._timeline.knows(speaker))


def _letters() -> Iterator[str]:
    for length in count(1):
        yield from map("".join, product(ascii_uppercase, repeat=length))
