"""One meeting: the engine's decisions and users' corrections become the protocol's events, on its clock."""

import re
import uuid
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from itertools import product
from typing import Self, TypeVar

from talkstick.engine.interface import (
    UNKNOWN,
    Change,
    Decision,
    Label,
    Merge,
    Name,
    Origin,
    Revise,
)
from talkstick.meetings.corrections import CorrectionError, Corrections
from talkstick.meetings.floor import FLOOR_HOLD_SECONDS, Floor
from talkstick.meetings.names import Names
from talkstick.meetings.origins import Origins
from talkstick.meetings.undo import EditState, Undo
from talkstick_protocol import (
    Caption,
    Event,
    History,
    MeetingEnd,
    MeetingStart,
    Record,
    SpeakerChange,
    SpeakerFloor,
    SpeakerLabel,
    SpeakerMerge,
    SpeakerName,
    SpeakerRevise,
    Timeline,
    Turn,
    Undoable,
)
from talkstick_protocol.events import Envelope
from talkstick_protocol.stretches import Voices
from talkstick_protocol.timeline import TIME_DIGITS, voices_of

# The engine cannot unlearn a merge, so it hears of one only when the time for a quick undo is over.
UNTAUGHT_SECONDS = 60.0

# Words are one line, with nothing that a terminal would obey or that would reorder the text around them.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

E = TypeVar("E", bound=Envelope)


class Stamper:
    """Fills in what every event has. There is one for the life of a process, since `seq` runs on."""

    def __init__(self, room: str) -> None:
        self.seqs: dict[str, int] = {}
        self._origin = {"room": room, "instance": uuid.uuid4().hex[:12]}

    def __call__(self, kind: type[E], meeting: str | None, at: float, **fields: object) -> E:
        topic = kind.model_fields["type"].default
        seq = self.seqs[topic] = self.seqs.get(topic, 0) + 1
        envelope = {"meeting": meeting, "seq": seq, "time": datetime.now(UTC), "at": at}
        return kind.model_validate(self._origin | envelope | fields)


class Meeting:
    """`origin` is the engine's time at which the meeting's clock is zero.

    The engine is told of corrections through `teach`. Whenever they change, `keep_apart` gets all the pairs
    of ids that it must not merge, and `protect` all the ids that carry a typed name.
    """

    def __init__(
        self,
        stamp: Stamper,
        timeline: Timeline,
        origin: float = 0.0,
        teach: Callable[[Merge | Revise], None] = lambda _: None,
        *,
        keep_apart: Callable[[Collection[tuple[str, str]]], None] = lambda _: None,
        protect: Callable[[Collection[str]], None] = lambda _: None,
        hold_seconds: float = FLOOR_HOLD_SECONDS,
        edits: EditState | None = None,
    ) -> None:
        self.id = timeline.meeting or str(uuid.uuid4())
        self.timeline = timeline
        self.origin = origin
        self.origins_heard = 0  # No event tells of one, so `state` is sent when this changes.
        self._stamp, self._teach, self._keep_apart, self._protect = stamp, teach, keep_apart, protect
        self._last_voice = self._last_speech = 0.0
        self._label: Label | None = None  # the engine's latest
        self._names, self._origins, self._floor = (
            Names(timeline),
            Origins(timeline),
            Floor(timeline, hold_seconds),
        )
        self._corrections = Corrections(timeline, edits.letters_used if edits else 0)
        self._undo = Undo(edits.undo, timeline) if edits and edits.undo else None
        self._untaught: Merge | None = None
        self._apart: set[tuple[str, str]] = set()
        self._protected: set[str] = set()

    @classmethod
    def reopen(cls, record: Record, edits: EditState | None = None) -> Self:
        """A meeting that is over, to be corrected. Its events are for nobody."""
        timeline = Timeline.restore(record.model_copy(update={"ended": False}))
        timeline.meeting = timeline.meeting or str(uuid.uuid4())
        return cls(Stamper(record.room), timeline, edits=edits)

    @property
    def undoable(self) -> Undoable | None:
        return self._undo.before.offer() if self._undo else None

    def edits(self) -> EditState:
        """What `reopen` needs beside the record."""
        undo = self._undo.reversal() if self._undo else None
        return EditState(letters_used=self._corrections.letters_used, undo=undo)

    @property
    def has_speakers(self) -> bool:
        """Whether anyone has been placed yet."""
        return self._last_speech > 0

    @property
    def quiet_seconds(self) -> float:
        """Since any voice was heard."""
        return self.timeline.at - self._last_voice

    @property
    def unplaced_seconds(self) -> float:
        """Since a placed speaker last spoke. "unknown" does not count, as noise can be that."""
        return self.timeline.at - self._last_speech

    def start(self, position: float, started: datetime | None = None) -> MeetingStart:
        """The first event. `position`, here and below, is the engine's."""
        return self._event(MeetingStart, self._clock(position), started=started)

    def hear(
        self, decisions: Iterable[Decision], position: float, channels: Sequence[int] = ()
    ) -> list[Event]:
        """The events for what the engine has decided on its way to `position`.

        `channels` has the input's number for each column that the engine was fed.
        """
        events: list[Event] = []
        for decision in decisions:
            at = self._clock(decision.at)
            events += self._hand_over(at)
            events += self._translate(decision, at, channels)
        now = self._clock(position)
        events += self._hand_over(now)
        self.timeline.advance(now)
        self._note_speech(self.timeline.speakers, self.timeline.at)
        if self._untaught and position >= self._untaught.at + UNTAUGHT_SECONDS:
            self._teach_merge()
        return events

    def excuse_silence(self) -> None:
        """Nobody was being listened to, so silence counts from now."""
        self._last_voice = self._last_speech = self.timeline.at

    def name(self, speaker: str, name: str | None) -> list[Event]:
        """Name a speaker by hand, or with None take their name away. Recognition does not undo either."""
        self._names.give(self._corrections.present(speaker), name)
        return self._renamed(self.timeline.at)

    def forget(self, name: str) -> list[Event]:
        """Take a name from whoever has it, and see that no undo brings it back."""
        self._names.forget(name)
        if self._undo:
            self._undo.forget(name)
        return self._renamed(self.timeline.at)

    def merge(self, source: str, into: str) -> list[Event]:
        """A user says that two ids are one person."""
        reversal = self._corrections.merge(source, into)
        (source,), into, at = reversal.sources, reversal.receiver, self.timeline.at
        self._teach_merge()
        self._undo, self._untaught = Undo(reversal, self.timeline), Merge(self.origin + at, source, into)
        if self._label:
            self._undo.follow(at, None, self._origins.voices(self._label.speakers))
        self._names.merge_by_hand(source, into)
        return self._merged(at, source, into)

    def distinguish(self, one: str, other: str) -> list[Event]:
        """A user says that two ids are two people. The roster tells of it, and no event."""
        self._corrections.distinguish(one, other)
        self._update_constraints()
        return []

    def assign(self, start: float, end: float, speaker: str, source: str | None = None) -> list[Event]:
        """A user gives the speech in a stretch, or `source`'s part of it, to `speaker`."""
        turns, reversal = self._corrections.assign(start, end, speaker, source)
        self._teach_merge()
        self._teach_turns(turns)
        events = self._repainted(turns)
        if reversal:
            self._undo = Undo(reversal, self.timeline)
            self._origins.follow_turns(reversal.receiver)
        self._update_constraints()
        return events

    def undo(self) -> list[Event]:
        """Take back the latest merge or assignment."""
        if self._undo is None:
            raise CorrectionError(
                "There is no merge or assignment to undo. Only the latest can be taken back."
            )
        timeline, reversal, self._undo = self.timeline, self._undo.reversal(), None
        at, receiver = timeline.at, timeline.resolve(reversal.receiver)
        present = {entry.speaker for entry in timeline.roster()}
        merged = reversal.kind == "merge"
        if not (merged and self._untaught):
            self._teach_turns(turn for turn in reversal.turns if UNKNOWN not in turn.speakers)
        self._untaught = None
        self._corrections.undo(reversal)
        # A speaker who was merged in mid-word may have no turn yet, and is still to stand for themselves.
        events = self._repainted(reversal.turns or [Turn(start=at, end=at, speakers=reversal.sources)])
        timeline.reinstate(reversal.roster, reversal.captions)
        for source in reversal.sources:
            if source not in present and timeline.resolve(source) == source:
                self._names.restore(source, name := reversal.name(source))
                if (
                    merged
                    and name
                    and not reversal.name(reversal.receiver)
                    and timeline.name(receiver) == name
                ):
                    self._names.restore(receiver, None)
        for speaker in timeline.resolved((*reversal.sources, receiver)):
            self._origins.follow_turns(speaker)
        return events + self._relabelled(at) + self._renamed(at)

    def caption(
        self, number: int, speaker: str, start: float, end: float, text: str, *, final: bool
    ) -> list[Event]:
        """Words, on the meeting's clock. They replace those of the same number; no text withdraws them."""
        text = " ".join(_CONTROLS.sub(" ", text).split())
        times = {"start": round(start, TIME_DIGITS), "end": round(end, TIME_DIGITS)}
        fields = {"caption": number, "speaker": self.timeline.resolve(speaker), "text": text, "final": final}
        return [self._event(Caption, self.timeline.at, **fields, **times)]

    def history(self) -> History:
        return self._stamp(History, self.id, self.timeline.at, **self.timeline.history())

    def end(self, reason: str) -> list[Event]:
        """The last events."""
        at = self.timeline.at
        events: list[Event] = []
        if self._floor.holder:
            events.append(self._event(SpeakerFloor, at, speaker=None, start=at))
        return [
            *events,
            self._event(MeetingEnd, at, reason=reason, seconds=at, roster=self.timeline.roster()),
        ]

    def _translate(self, decision: Decision, at: float, channels: Sequence[int]) -> list[Event]:
        timeline = self.timeline
        match decision:
            case Change(start=start):
                return [self._event(SpeakerChange, at, start=self._clock(start))]
            case Label(start=start):
                self._label = decision
                start = max(self._clock(start), min(at, self._corrections.settled_until))
                self._note_speech(timeline.speakers, start)
                return [self._labelled(at, start, decision)]
            case Revise(start=start, end=end, speakers=speakers):
                start, end = self._clock(start), self._clock(end)
                voices = self._origins.voices(speakers)
                events = []
                for part in self._corrections.unsettled(start, end):
                    events.append(self._revised(at, *part, voices.renamed(timeline.resolve)))
                    if self._undo:
                        self._undo.follow(*part, voices)
                return events
            case Merge(source=source, into=into):
                pair = timeline.resolve(source), timeline.resolve(into)
                if (min(pair), max(pair)) in self._apart:
                    return []
                self._names.merge_recognised(source, into)
                if self._untaught and {source, into} == {self._untaught.source, self._untaught.into}:
                    self._untaught = None
                return self._merged(at, *pair) if pair[0] != pair[1] else self._renamed(at)
            case Name(speaker=speaker, name=name):
                self._names.recognise(speaker, name)
                return self._renamed(at)
            case Origin(speaker=speaker, remote=remote, column=column, azimuth=azimuth):
                channel = channels[column] if column is not None and column < len(channels) else None
                self._origins.note(speaker, remote, channel, azimuth)
                self.origins_heard += 1
        return []

    def _labelled(self, at: float, start: float, label: Label) -> Event:
        voices = self._origins.voices(label.speakers)
        speakers, remote = voices.renamed(self.timeline.resolve)
        self._note_speech(speakers, at)
        self._origins.heard(label.speakers)
        confidence = round(label.confidence, 3)
        event = self._event(
            SpeakerLabel, at, start=start, speakers=speakers, remote=remote, confidence=confidence
        )
        if self._undo:
            self._undo.follow(start, None, voices)
        self._floor.plan(at)
        return event

    def _relabelled(self, at: float) -> list[Event]:
        """The engine's latest label again, if an undo has changed what its ids mean."""
        timeline, label = self.timeline, self._label
        now = Voices(timeline.speakers, timeline.remote)
        if label is None or self._origins.voices(label.speakers).renamed(timeline.resolve) == now:
            return []
        return [self._labelled(at, at, label)]

    def _revised(self, at: float, start: float, end: float, voices: Voices) -> Event:
        self._note_speech(voices.speakers, end)
        return self._event(SpeakerRevise, at, start=start, end=end, **voices._asdict())

    def _repainted(self, turns: Iterable[Turn]) -> list[Event]:
        at = self.timeline.at
        events = [self._revised(at, turn.start, turn.end, voices_of(turn)) for turn in turns]
        self._floor.plan(at)
        return events

    def _merged(self, at: float, source: str, into: str) -> list[Event]:
        self._names.merge(source, into)
        events = [self._event(SpeakerMerge, at, source=source, into=into), *self._renamed(at)]
        self._origins.follow_turns(into)
        self._floor.plan(at)
        return events

    def _renamed(self, at: float) -> list[Event]:
        news = self._names.news()
        events: list[Event] = [self._event(SpeakerName, at, speaker=each, name=name) for each, name in news]
        self._update_constraints()
        return events

    def _update_constraints(self) -> None:
        """The engine may still know a speaker by an id that has been merged away here."""
        aliases = cache(self.timeline.aliases)
        refused = (*self._names.differing(), *self._corrections.kept_apart())
        pairs = {
            (min(ids), max(ids)) for one, other in refused for ids in product(aliases(one), aliases(other))
        }
        if pairs != self._apart:
            self._apart = pairs
            self._keep_apart(sorted(pairs))
        if (
            named := {each for speaker in self._names.typed() for each in aliases(speaker)}
        ) != self._protected:
            self._protected = named
            self._protect(sorted(named))

    def _teach_turns(self, turns: Iterable[Turn]) -> None:
        origin = self.origin
        for turn in turns:
            self._teach(
                Revise(origin + self.timeline.at, origin + turn.start, origin + turn.end, turn.speakers)
            )

    def _teach_merge(self) -> None:
        merge, self._untaught = self._untaught, None
        if merge:
            self._teach(
                Merge(self.origin + self.timeline.at, merge.source, self.timeline.resolve(merge.into))
            )

    def _hand_over(self, before: float) -> list[Event]:
        events: list[Event] = []
        while due := self._floor.due(before):
            azimuth = self.timeline.entry(due.speaker).azimuth if due.speaker else None
            events.append(
                self._event(SpeakerFloor, due.at, speaker=due.speaker, start=due.start, azimuth=azimuth)
            )
            self._floor.plan(due.at)
        return events

    def _note_speech(self, speakers: tuple[str, ...], until: float) -> None:
        if speakers:
            self._last_voice = max(self._last_voice, until)
        if any(speaker != UNKNOWN for speaker in speakers):
            self._last_speech = max(self._last_speech, until)

    def _clock(self, engine_seconds: float) -> float:
        return max(0.0, round(engine_seconds - self.origin, TIME_DIGITS))

    def _event(self, kind: type[E], at: float, **fields: object) -> E:
        event = self._stamp(kind, self.id, at, **fields)
        self.timeline.apply(event)  # type: ignore[arg-type]
        return event
