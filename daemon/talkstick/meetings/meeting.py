"""One meeting: the engine's decisions and users' corrections become the protocol's events, on its clock."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Self, TypeVar

from talkstick.engine.interface import UNKNOWN, Change, Decision, Label, Merge, Name, Origin, Revise
from talkstick.meetings.corrections import Corrections
from talkstick.meetings.floor import Floor
from talkstick.meetings.names import Names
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
)
from talkstick_protocol.events import Envelope
from talkstick_protocol.timeline import TIME_DIGITS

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
    """`origin` is the engine's time at which the meeting's clock is zero. `teach` gets each correction."""

    def __init__(
        self,
        stamp: Stamper,
        timeline: Timeline,
        origin: float = 0.0,
        teach: Callable[[Merge | Revise], None] = lambda _: None,
        *,
        keep_apart: Callable[[frozenset[frozenset[str]]], None] = lambda _: None,
        hold_seconds: float = 1.0,
    ) -> None:
        self.id = timeline.meeting or str(uuid.uuid4())
        self.timeline = timeline
        self.origins_heard = 0  # No event tells of one, so `state` is sent when this changes.
        self._stamp = stamp
        self.origin = origin
        self._keep_apart, self._hold_seconds = keep_apart, hold_seconds
        self._teach = teach
        self._last_voice = self._last_speech = 0.0
        self._names, self._corrections, self._floor = Names(timeline), Corrections(timeline), Floor(timeline)

    @classmethod
    def reopen(cls, record: Record) -> Self:
        """A meeting that is over, to be corrected. Its events are for nobody."""
        return cls(Stamper(record.room), Timeline.restore(record.model_copy(update={"ended": False})))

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
        return events

    def excuse_silence(self) -> None:
        """Nobody was being listened to, so silence counts from now."""
        self._last_voice = self._last_speech = self.timeline.at

    def name(self, speaker: str, name: str | None) -> list[Event]:
        """Name a speaker by hand, or with None take their name away. Recognition does not undo either."""
        self._names.give(self._corrections.present(speaker), name)
        return self._renamed(self.timeline.at)

    def forget(self, name: str) -> list[Event]:
        """Take a name from whoever has it."""
        self._names.forget(name)
        return self._renamed(self.timeline.at)

    def merge(self, source: str, into: str) -> list[Event]:
        """A user says that two ids are one person."""
        source, into = self._corrections.merge(source, into)
        self._teach(Merge(self.origin + self.timeline.at, source, into))
        return self._merged(self.timeline.at, source, into)

    def assign(self, start: float, end: float, speaker: str, source: str | None = None) -> list[Event]:
        """A user gives the speech in a stretch, or `source`'s part of it, to `speaker`."""
        at, origin = self.timeline.at, self.origin
        events: list[Event] = []
        for turn in self._corrections.assign(start, end, speaker, source):
            self._teach(Revise(origin + at, origin + turn.start, origin + turn.end, turn.speakers))
            events.append(self._revised(at, turn.start, turn.end, turn.speakers))
        self._floor.plan(at)
        return events

    def caption(
        self, number: int, speaker: str, start: float, end: float, text: str, *, final: bool
    ) -> list[Event]:
        """Words, on the meeting's clock. They replace those of the same number; no text withdraws them."""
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
            case Label(start=start, speakers=speakers, confidence=confidence):
                start = max(self._clock(start), min(at, self._corrections.settled_until))
                speakers, confidence = timeline.resolved(speakers), round(confidence, 3)
                self._note_speech(timeline.speakers, start)
                self._note_speech(speakers, at)
                label = self._event(SpeakerLabel, at, start=start, speakers=speakers, confidence=confidence)
                self._floor.plan(at)
                return [label]
            case Revise(start=start, end=end, speakers=speakers):
                parts = self._corrections.unsettled(self._clock(start), self._clock(end))
                return [self._revised(at, *part, timeline.resolved(speakers)) for part in parts]
            case Merge(source=source, into=into):
                pair = timeline.resolve(source), timeline.resolve(into)
                if self._names.differ(*pair) or self._corrections.kept_apart(*pair):
                    return []
                self._names.merge_recognised(source, into)
                return self._merged(at, *pair) if pair[0] != pair[1] else self._renamed(at)
            case Name(speaker=speaker, name=name):
                self._names.recognise(speaker, name)
                return self._renamed(at)
            case Origin(speaker=speaker, remote=remote, column=column):
                channel = channels[column] if column is not None and column < len(channels) else None
                timeline.locate(speaker, remote=remote, channel=channel)
                self.origins_heard += 1
        return []

    def _revised(self, at: float, start: float, end: float, speakers: tuple[str, ...]) -> Event:
        self._note_speech(speakers, end)
        return self._event(SpeakerRevise, at, start=start, end=end, speakers=speakers)

    def _merged(self, at: float, source: str, into: str) -> list[Event]:
        self._names.merge(source, into)
        events = [self._event(SpeakerMerge, at, source=source, into=into), *self._renamed(at)]
        self._floor.plan(at)
        return events

    def _renamed(self, at: float) -> list[Event]:
        return [self._event(SpeakerName, at, speaker=each, name=name) for each, name in self._names.news()]

    def _hand_over(self, before: float) -> list[Event]:
        events: list[Event] = []
        while due := self._floor.due(before):
            events.append(self._event(SpeakerFloor, due.at, speaker=due.speaker, start=due.start))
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
