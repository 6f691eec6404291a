"""A meeting's time cut into stretches, each with its speakers, and running totals per speaker."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

Speakers = tuple[str, ...]


class Voices(NamedTuple):
    """Who speaks in a stretch, main speaker first, and which of them are heard over the call."""

    speakers: Speakers = ()
    remote: Speakers = ()

    def renamed(self, new_id: Callable[[str], str]) -> "Voices":
        """Where two become one, that one is on the call only if both are: else it is a laptop in the room."""
        sides: dict[str, bool] = {}
        for speaker in self.speakers:
            new = new_id(speaker)
            sides[new] = sides.get(new, True) and speaker in self.remote
        return Voices(tuple(sides), tuple(speaker for speaker in sides if sides[speaker]))

    def replaced(self, source: str, into: str) -> "Voices":
        return self.renamed(lambda speaker: into if speaker == source else speaker)


SILENCE = Voices()
Stretch = tuple[float, float, Voices]  # start, end, voices


class Stretches:
    """Stretch i runs from `_starts[i]` to the next start; the last is open and may have no length yet.

    Starts rise strictly, and neighbours differ. Totals follow every change, so nothing is ever summed anew.
    """

    def __init__(self, keep: int | None) -> None:
        self._keep = keep
        self._starts = [0.0]
        self._voices: list[Voices] = [SILENCE]
        self.now = 0.0
        self.totals: dict[str, float] = {}
        self.remote_totals: dict[str, float] = {}

    @property
    def since(self) -> float:
        return self._starts[0]

    @property
    def current(self) -> Voices:
        return self._voices[-1]

    def copy(self) -> "Stretches":
        twin = Stretches(self._keep)
        twin._starts, twin._voices = self._starts.copy(), self._voices.copy()
        twin.now, twin.totals, twin.remote_totals = self.now, self.totals.copy(), self.remote_totals.copy()
        return twin

    def advance(self, now: float) -> None:
        if now > self.now:
            self._count(self.current, now - self.now)
            self.now = now

    def paint_from(self, start: float, voices: Voices) -> None:
        """Replace everything from `start` on."""
        self.advance(start)
        self.paint(start, self.now, voices)
        last = len(self._starts)
        self._splice(last - (self._starts[-1] == self.now), last, [(self.now, voices)])
        self._count(voices, 0.0)

    def paint(self, start: float, end: float, voices: Voices) -> None:
        """Replace the part of `start` to `end` that is past and still held."""
        start, end = max(start, self.since), min(end, self.now)
        if end <= start:
            return
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end) - 1
        for index in range(first, last + 1):
            self._count(self._voices[index], max(start, self._starts[index]) - min(end, self._end(index)))
        self._count(voices, end - start)
        pieces = [(start, voices), (end, self._voices[last])]
        self._splice(bisect_left(self._starts, start), last + 1, pieces)

    def rename(self, source: str, into: str) -> None:
        """Give all of `source`'s time to `into`. Time that they shared counts once."""
        starts: list[float] = []
        voices: list[Voices] = []
        for index, old in enumerate(self._voices):
            new = old
            if source in old.speakers:
                new, seconds = old.replaced(source, into), self._end(index) - self._starts[index]
                self._count(old, -seconds)
                self._count(new, seconds)
            if not voices or new != voices[-1]:
                starts.append(self._starts[index])
                voices.append(new)
        self._starts, self._voices = starts, voices
        for totals in (self.totals, self.remote_totals):  # What is left was said before `since`.
            if source in totals:
                totals[into] = totals.get(into, 0.0) + totals.pop(source)

    def has_speech_before(self, time: float) -> bool:
        return any(voices.speakers for voices in self._voices[: bisect_left(self._starts, time)])

    def forget_before(self, time: float) -> None:
        """Drop what lies before `time`, leaving the totals as they are."""
        time = min(time, self.now)
        if time > self.since:
            first = bisect_right(self._starts, time) - 1
            del self._starts[:first], self._voices[:first]
            self._starts[0] = time

    def speech_latest_first(self) -> Iterator[Stretch]:
        for index in reversed(range(len(self._starts))):
            start, end = self._starts[index], self._end(index)
            if self._voices[index].speakers and end > start:
                yield start, end, self._voices[index]

    def speech(self, start: float, end: float) -> Iterator[Stretch]:
        """The speech between two times, in order and cut to them."""
        for index in range(max(0, bisect_right(self._starts, start) - 1), bisect_left(self._starts, end)):
            first, last = max(start, self._starts[index]), min(end, self._end(index))
            if self._voices[index].speakers and last > first:
                yield first, last, self._voices[index]

    def _end(self, index: int) -> float:
        return self._starts[index + 1] if index + 1 < len(self._starts) else self.now

    def _count(self, voices: Voices, seconds: float) -> None:
        for speaker in voices.speakers:
            self.totals[speaker] = self.totals.get(speaker, 0.0) + seconds
        for speaker in voices.remote:
            self.remote_totals[speaker] = self.remote_totals.get(speaker, 0.0) + seconds

    def _splice(self, first: int, stop: int, pieces: list[tuple[float, Voices]]) -> None:
        """Put `pieces` in place of stretches `first` to `stop`, joining equal neighbours."""
        starts: list[float] = []
        voices: list[Voices] = []
        before = self._voices[first - 1] if first else None
        for start, who in pieces:
            if who != before:
                starts.append(start)
                voices.append(who)
            before = who
        self._starts[first:stop], self._voices[first:stop] = starts, voices
        # A tenth goes at a time, so that trimming costs the same per event however much is held.
        if self._keep is not None and len(self._starts) > self._keep:
            self.forget_before(self._starts[max(1, self._keep // 10)])
