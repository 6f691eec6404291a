"""A meeting's time cut into stretches, each with its speakers, and running totals per speaker."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator

Speakers = tuple[str, ...]


class Stretches:
    """Stretch i runs from `_starts[i]` to the next start; the last is open and may have no length yet.

    Starts rise strictly, and neighbours differ. Totals follow every change, so nothing is ever summed anew.
    """

    def __init__(self, keep: int | None) -> None:
        self._keep = keep
        self._starts = [0.0]
        self._speakers: list[Speakers] = [()]
        self.now = 0.0
        self.totals: dict[str, float] = {}

    @property
    def since(self) -> float:
        return self._starts[0]

    @property
    def current(self) -> Speakers:
        return self._speakers[-1]

    def copy(self) -> "Stretches":
        twin = Stretches(self._keep)
        twin._starts, twin._speakers = self._starts.copy(), self._speakers.copy()
        twin.now, twin.totals = self.now, self.totals.copy()
        return twin

    def advance(self, now: float) -> None:
        if now > self.now:
            self._count(self.current, now - self.now)
            self.now = now

    def paint_from(self, start: float, speakers: Speakers) -> None:
        """Replace everything from `start` on."""
        self.advance(start)
        self.paint(start, self.now, speakers)
        last = len(self._starts)
        self._splice(last - (self._starts[-1] == self.now), last, [(self.now, speakers)])
        self._count(speakers, 0.0)

    def paint(self, start: float, end: float, speakers: Speakers) -> None:
        """Replace the part of `start` to `end` that is past and still held."""
        start, end = max(start, self.since), min(end, self.now)
        if end <= start:
            return
        first, last = bisect_right(self._starts, start) - 1, bisect_right(self._starts, end) - 1
        for index in range(first, last + 1):
            self._count(self._speakers[index], max(start, self._starts[index]) - min(end, self._end(index)))
        self._count(speakers, end - start)
        pieces = [(start, speakers), (end, self._speakers[last])]
        self._splice(bisect_left(self._starts, start), last + 1, pieces)

    def rename(self, source: str, into: str) -> None:
        """Give all of `source`'s time to `into`. Time that they shared counts once."""
        if source in self.totals:
            self._count((into,), self.totals.pop(source))
        starts: list[float] = []
        speakers: list[Speakers] = []
        for index, old in enumerate(self._speakers):
            new = old
            if source in old:
                new = tuple(dict.fromkeys(into if speaker == source else speaker for speaker in old))
                if into in old:
                    self._count((into,), self._starts[index] - self._end(index))
            if not speakers or new != speakers[-1]:
                starts.append(self._starts[index])
                speakers.append(new)
        self._starts, self._speakers = starts, speakers

    def has_speech_before(self, time: float) -> bool:
        return any(self._speakers[: bisect_left(self._starts, time)])

    def forget_before(self, time: float) -> None:
        """Drop what lies before `time`, leaving the totals as they are."""
        time = min(time, self.now)
        if time > self.since:
            first = bisect_right(self._starts, time) - 1
            del self._starts[:first], self._speakers[:first]
            self._starts[0] = time

    def speech_latest_first(self) -> Iterator[tuple[float, float, Speakers]]:
        for index in reversed(range(len(self._starts))):
            start, end = self._starts[index], self._end(index)
            if self._speakers[index] and end > start:
                yield start, end, self._speakers[index]

    def _end(self, index: int) -> float:
        return self._starts[index + 1] if index + 1 < len(self._starts) else self.now

    def _count(self, speakers: Speakers, seconds: float) -> None:
        for speaker in speakers:
            self.totals[speaker] = self.totals.get(speaker, 0.0) + seconds

    def _splice(self, first: int, stop: int, pieces: list[tuple[float, Speakers]]) -> None:
        """Put `pieces` in place of stretches `first` to `stop`, joining equal neighbours."""
        starts: list[float] = []
        speakers: list[Speakers] = []
        before = self._speakers[first - 1] if first else None
        for start, who in pieces:
            if who != before:
                starts.append(start)
                speakers.append(who)
            before = who
        self._starts[first:stop], self._speakers[first:stop] = starts, speakers
        # A tenth goes at a time, so that trimming costs the same per event however much is held.
        if self._keep is not None and len(self._starts) > self._keep:
            self.forget_before(self._starts[max(1, self._keep // 10)])
