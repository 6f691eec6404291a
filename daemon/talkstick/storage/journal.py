"""A running meeting as a series of updates, each as large as what happened since the one before."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from talkstick.meetings.meeting import Meeting
from talkstick.meetings.names import without_name
from talkstick.meetings.undo import EditState
from talkstick_protocol import (
    Caption,
    CaptionLine,
    Event,
    Record,
    SpeakerLabel,
    SpeakerMerge,
    SpeakerRevise,
    Timeline,
    Turn,
)
from talkstick_protocol.captions import Captions
from talkstick_protocol.stretches import Speakers, Stretches, Voices

# After so many changes, about two days of talk, the journal starts afresh from the bounded timeline.
MOST_CHANGES = 200_000

# Start, end or "from then on", speakers and, if there are any, those of them who are on the call.
Paint = tuple[float, float | None, Speakers] | tuple[float, float | None, Speakers, Speakers]
Change = Paint | tuple[str, str]  # or a merge: source, into


@dataclass(frozen=True, slots=True)
class Update:
    """`header` is the record without turns and words.

    `changes` and `captions` come after `snapshot`, or else after those of the updates before.
    """

    meeting: str
    header: Record
    changes: tuple[Change, ...] = ()
    snapshot: Timeline | None = None
    captions: tuple[CaptionLine, ...] = ()
    edits: EditState | None = None
    """None if they are as before."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """For a name in the record whose person has been renamed since: the new name, folded."""

    def then(self, later: "Update") -> "Update":
        """This and a later one of the same meeting, as one."""
        later = replace(later, edits=later.edits or self.edits, renamed={**self.renamed, **later.renamed})
        if later.snapshot:
            return later
        changes, captions = self.changes + later.changes, self.captions + later.captions
        return replace(later, snapshot=self.snapshot, changes=changes, captions=captions)

    def people(self) -> dict[str, str]:
        """Each name in it, with the folded name by which its person is known now."""
        roster = self.header.roster + (self.edits.undo.roster if self.edits and self.edits.undo else ())
        return {each.name: self.renamed.get(each.name, each.name.casefold()) for each in roster if each.name}

    def without(self, person: str) -> "Update":
        header, edits = self.header, self.edits
        for name, now in self.people().items():
            if person.casefold() in (now, name.casefold()):
                header = header.model_copy(update={"roster": without_name(header.roster, name)})
                if edits and edits.undo:
                    edits = edits.model_copy(update={"undo": edits.undo.without(name)})
        return replace(self, header=header, edits=edits)

    def after_rename(self, person: str, new_name: str) -> "Update":
        names = (name for name, now in self.people().items() if now == person.casefold())
        return replace(self, renamed={**self.renamed, **dict.fromkeys(names, new_name.casefold())})

    def all_changes(self) -> list[Change]:
        if not (snapshot := self.snapshot):
            return list(self.changes)
        changes = [_paint(turn.start, turn.end, turn) for turn in snapshot.turns()]
        if not snapshot.ended:
            changes.append(_paint(snapshot.at, None, snapshot))
        return [*changes, *self.changes]

    def all_captions(self) -> list[CaptionLine]:
        return [*(self.snapshot.captions() if self.snapshot else ()), *self.captions]


class Journal:
    """Follows one meeting's events."""

    def __init__(self, meeting: Meeting) -> None:
        self._meeting = meeting
        self._changes: list[Change] = []
        self._captions: list[CaptionLine] = []
        self._written = 0

    def note(self, events: Iterable[Event]) -> None:
        for event in events:
            match event:
                case SpeakerLabel():
                    self._changes.append(_paint(event.start, None, event))
                case SpeakerRevise():
                    self._changes.append(_paint(event.start, event.end, event))
                case SpeakerMerge():
                    self._changes.append((event.source, event.into))
                case Caption(final=True):
                    self._captions.append(event.line)

    def update(self, *, corrected: bool = False) -> Update:
        """What has happened since the last one."""
        meeting, timeline = self._meeting, self._meeting.timeline
        changes, captions, self._changes, self._captions = tuple(self._changes), tuple(self._captions), [], []
        self._written += len(changes)
        if timeline.ended or self._written > MOST_CHANGES:
            self._written = 0
            return whole(meeting.id, timeline, meeting.edits())
        edits = meeting.edits() if corrected else None
        return Update(meeting.id, timeline.record(turns=False), changes, captions=captions, edits=edits)


def whole(meeting: str, timeline: Timeline, edits: EditState) -> Update:
    """An update that replaces all before it."""
    return Update(meeting, timeline.record(turns=False), snapshot=timeline.copy(), edits=edits)


def replay(header: Record, changes: Iterable[Change], lines: Iterable[CaptionLine] = ()) -> Record:
    """The record that these changes and words lead to."""
    stretches = Stretches(keep=None)
    stretches.advance(header.seconds)
    merges: dict[str, str] = {}
    for change in changes:
        if len(change) == 2:
            stretches.rename(*change)
            merges[change[0]] = change[1]
        else:
            start, end, voices = change[0], change[1], Voices(*change[2:])
            stretches.paint(start, header.seconds if end is None else end, voices)
            for speaker in voices.speakers if merges else ():  # Its merge has been undone.
                merges.pop(speaker, None)
    stretches.forget_before(header.since)

    def resolve(speaker: str) -> str:
        for _ in merges:
            speaker = merges.get(speaker, speaker)
        return speaker

    captions = Captions(keep=None)
    captions.put(lines)
    speech = stretches.speech(header.since, header.seconds)
    turns = tuple(
        Turn(start=start, end=end, speakers=who.speakers, remote=who.remote) for start, end, who in speech
    )
    return Record(**dict(header) | {"turns": turns, "captions": captions.lines(stretches, resolve)})


def _paint(start: float, end: float | None, who: Turn | SpeakerLabel | SpeakerRevise | Timeline) -> Paint:
    return (start, end, who.speakers, who.remote) if who.remote else (start, end, who.speakers)
