"""What users have put right in a meeting, so that the engine cannot undo it."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from string import ascii_uppercase

from talkstick.errors import SettingsError
from talkstick.meetings.undo import Reversal
from talkstick.meetings.wording import called, moment, stretch
from talkstick_protocol import UNKNOWN, Timeline, Turn
from talkstick_protocol.commands import NEW_SPEAKER
from talkstick_protocol.timeline import TIME_DIGITS, voices_of


class CorrectionError(SettingsError):
    """A command that does not fit the meeting. `reason` is as in the protocol's `Refusal`."""

    def __init__(self, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.reason = reason


class Corrections:
    """Checks a correction against the timeline and remembers it. The caller tells the timeline."""

    def __init__(self, timeline: Timeline, letters_used: int = 0) -> None:
        self._timeline = timeline
        self._settled: list[float] = []  # start, end, start, end, ... of the time that users have decided
        self._apart: set[tuple[str, str]] = set()
        self._apart_by_latest: set[tuple[str, str]] = set()  # by the assignment that can still be undone
        self.letters_used = max([letters_used, *(_letters_up_to(each.speaker) for each in timeline.roster())])

    @property
    def settled_until(self) -> float:
        return self._settled[-1] if self._settled else 0.0

    def present(self, speaker: str) -> str:
        """The id that stands for `speaker`, who must be on the roster."""
        present = [entry.speaker for entry in self._timeline.roster()]
        if (resolved := self._timeline.resolve(speaker)) not in present:
            raise CorrectionError(
                f"This meeting has no speaker {speaker!r}. It has: {', '.join(present) or 'none'}."
            )
        return resolved

    def two(self, one: str, other: str) -> tuple[str, str]:
        """The ids that stand for two different speakers."""
        pair = self.present(one), self.present(other)
        if pair[0] == pair[1]:
            raise CorrectionError(f"Speakers {one} and {other} are one already.")
        return pair

    def merge(self, source: str, into: str) -> Reversal:
        """What the two have said so far stays one person's. The reversal has their ids as they stand."""
        source, into = self.two(source, into)
        moved = []
        for start, end, who in reversed(list(self._timeline.stretches_latest_first())):
            if source in who.speakers:
                moved.append(Turn(start=start, end=end, speakers=who.speakers, remote=who.remote))
            if source in who.speakers or into in who.speakers:
                self._settle(start, end)
        self._keep_latest()
        return Reversal.before(self._timeline, "merge", {source}, into, moved)

    def assign(
        self, start: float, end: float, speaker: str, source: str | None
    ) -> tuple[list[Turn], Reversal | None]:
        """The turns that result when `speaker` gets the speech in a stretch, or `source`'s part of it.

        There is no reversal if all of it was theirs already.
        """
        receiver = None if speaker == NEW_SPEAKER else self.present(speaker)
        source = source if source in (None, UNKNOWN) else self.present(source)
        start, end = round(start, TIME_DIGITS), round(end, TIME_DIGITS)
        heard = self._speech(start, end, source)
        receiver = receiver or self._new_id()
        sources = ({source} if source else {each for turn in heard for each in turn.speakers}) - {receiver}
        if source is None:
            self._settle(max(start, self._timeline.since), min(end, self._timeline.at))
        turns = []
        for turn in heard:
            self._settle(turn.start, turn.end)
            speakers, remote = voices_of(turn).renamed(lambda each: receiver if each in sources else each)
            turns.append(Turn(start=turn.start, end=turn.end, speakers=speakers, remote=remote))
        if not sources:
            return turns, None
        self._keep_latest()
        self._apart_by_latest = {(each, receiver) for each in sources - {UNKNOWN}}
        return turns, Reversal.before(self._timeline, "assign", sources, receiver, heard)

    def distinguish(self, one: str, other: str) -> None:
        self._apart.add(pair := self.two(one, other))
        self._timeline.distinguish(*pair)

    def undo(self, reversal: Reversal) -> None:
        """The engine is not to repeat a merge that a user has taken back."""
        self._apart_by_latest = set()
        if reversal.kind == "merge":
            self._apart.add((reversal.sources[0], reversal.receiver))

    def unsettled(self, start: float, end: float) -> list[tuple[float, float]]:
        """The parts of a stretch that the engine may still revise."""
        first, last = bisect_right(self._settled, start), bisect_left(self._settled, end)
        edges = [start, *self._settled[first:last], end][first % 2 :]
        return list(zip(edges[::2], edges[1::2], strict=False)) if end > start else []

    def kept_apart(self) -> Iterator[tuple[str, str]]:
        """The pairs whom a user has told apart, if only by giving the speech of one to the other."""
        for pair in self._apart | self._apart_by_latest:
            one, other = map(self._timeline.resolve, pair)
            if one != other:
                yield one, other

    def _speech(self, start: float, end: float, source: str | None) -> list[Turn]:
        """The turns in a stretch, or those of `source`, cut to it. There must be some."""
        timeline = self._timeline
        if not end > start:
            raise CorrectionError(f"The stretch must end after it starts: {stretch(start, end)} does not.")
        if start >= timeline.at or end <= timeline.since:
            raise CorrectionError(
                f"The meeting runs {stretch(timeline.since, timeline.at)}, "
                f"and {moment(start)} to {moment(end)} is not in it."
            )
        heard = [
            Turn(start=max(start, first), end=min(end, last), speakers=who.speakers, remote=who.remote)
            for first, last, who in timeline.stretches_latest_first()
            if first < end and start < last and (source is None or source in who.speakers)
        ][::-1]
        if not heard:
            who = f"{called(source, timeline.roster())} says nothing" if source else "Nobody speaks"
            raise CorrectionError(f"{who} {stretch(start, end)}, so there is nothing to give away.")
        return heard

    def _keep_latest(self) -> None:
        self._apart |= self._apart_by_latest
        self._apart_by_latest = set()

    def _settle(self, start: float, end: float) -> None:
        first, last = bisect_left(self._settled, start), bisect_right(self._settled, end)
        self._settled[first:last] = [start] * (first % 2 == 0) + [end] * (last % 2 == 0)

    def _new_id(self) -> str:
        """Letters, since the engine counts in numbers: A to Z, then AA. None is used twice."""
        self.letters_used += 1
        letters, number = "", self.letters_used
        while number:
            number, letter = divmod(number - 1, len(ascii_uppercase))
            letters = ascii_uppercase[letter] + letters
        return letters


def _letters_up_to(speaker: str) -> int:
    """How many letter ids there are up to and with this one; 0 for any other id."""
    if not set(speaker) <= set(ascii_uppercase):
        return 0
    return sum(
        (ascii_uppercase.index(letter) + 1) * len(ascii_uppercase) ** place
        for place, letter in enumerate(reversed(speaker))
    )
