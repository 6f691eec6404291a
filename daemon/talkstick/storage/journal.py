"""A running meeting as a series of instalments, each as large as what happened since the one before."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from talkstick_protocol import Event, Record, SpeakerLabel, SpeakerMerge, SpeakerRevise, Timeline, Turn
from talkstick_protocol.stretches import Speakers, Stretches, Voices

# After so many changes, about two days of talk, the journal starts afresh from the bounded timeline.
MOST_CHANGES = 200_000

Paint = tuple[float, float | None, Speakers]  # start, end or "from then on", speakers
Change = Paint | tuple[str, str]  # or a merge: source, into


@dataclass(frozen=True, slots=True)
class Instalment:
    """`head` is the record without its turns. `changes` come after `timeline`, or else after those before."""

    meeting: str
    head: Record
    changes: tuple[Change, ...] = ()
    timeline: Timeline | None = None

    def then(self, later: "Instalment") -> "Instalment":
        """This and a later one of the same meeting, as one."""
        if later.timeline:
            return later
        return Instalment(self.meeting, later.head, self.changes + later.changes, self.timeline)

    def without(self, name: str) -> "Instalment":
        roster = tuple(
            entry.model_copy(update={"name": None})
            if (entry.name or "").casefold() == name.casefold()
            else entry
            for entry in self.head.roster
        )
        return replace(self, head=self.head.model_copy(update={"roster": roster}))

    def all_changes(self) -> list[Change]:
        if not (timeline := self.timeline):
            return list(self.changes)
        changes: list[Change] = [(turn.start, turn.end, turn.speakers) for turn in timeline.turns()]
        return (
            changes if self.head.ended else [*changes, (timeline.at, None, timeline.speakers), *self.changes]
        )


class Journal:
    """Follows one meeting's events."""

    def __init__(self, meeting: str, timeline: Timeline) -> None:
        self._meeting, self._timeline = meeting, timeline
        self._changes: list[Change] = []
        self._written = 0

    def note(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case SpeakerLabel():
                    self._changes.append((event.start, None, event.speakers))
                case SpeakerRevise():
                    self._changes.append((event.start, event.end, event.speakers))
                case SpeakerMerge():
                    self._changes.append((event.source, event.into))

    def instalment(self) -> Instalment:
        changes, self._changes = tuple(self._changes), []
        self._written += len(changes)
        if self._timeline.ended or self._written > MOST_CHANGES:
            self._written = 0
            return whole(self._meeting, self._timeline)
        return Instalment(self._meeting, self._timeline.record(turns=False), changes)


def whole(meeting: str, timeline: Timeline) -> Instalment:
    """An instalment that replaces all before it."""
    return Instalment(meeting, timeline.record(turns=False), timeline=timeline.copy())


def replay(head: Record, changes: Iterable[Change]) -> Record:
    """The record that these changes lead to."""
    stretches = Stretches(keep=None)
    stretches.advance(head.seconds)
    for change in changes:
        if len(change) == 2:
            stretches.rename(*change)
        else:
            start, end, speakers = change
            stretches.paint(start, head.seconds if end is None else end, Voices(speakers))
    stretches.forget_before(head.since)
    turns = [
        Turn(start=start, end=end, speakers=who.speakers)
        for start, end, who in stretches.speech_latest_first()
    ]
    return head.model_copy(update={"turns": tuple(turns[::-1])})
