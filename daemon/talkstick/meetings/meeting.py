"""One meeting: the engine's decisions become the protocol's events, on the meeting's clock."""

import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeVar

from talkstick.engine.interface import UNKNOWN, Change, Decision, Label, Merge, Name, Revise
from talkstick.errors import SettingsError
from talkstick_protocol import (
    Event,
    History,
    MeetingEnd,
    MeetingStart,
    SpeakerChange,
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
    """`origin` is the engine's time at which the meeting's clock is zero."""

    def __init__(self, stamp: Stamper, timeline: Timeline, origin: float = 0.0) -> None:
        self.id = str(uuid.uuid4())
        self.timeline = timeline
        self._stamp = stamp
        self._origin = origin
        self._last_voice = self._last_speech = 0.0
        self._given: dict[str, str | None] = {}
        self._recognised: dict[str, str | None] = {}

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

    def start(self, position: float) -> MeetingStart:
        """The first event. `position`, here and below, is the engine's."""
        return self._event(MeetingStart, self._clock(position))

    def hear(self, decisions: Iterable[Decision], position: float) -> list[Event]:
        """The events for what the engine has decided on its way to `position`."""
        events = [event for decision in decisions for event in self._translate(decision)]
        self.timeline.advance(self._clock(position))
        self._note_speech(self.timeline.speakers, self.timeline.at)
        return events

    def name(self, speaker: str, name: str | None) -> list[Event]:
        """Name a speaker by hand, or with None take their name away. Recognition does not undo either."""
        present = [entry.speaker for entry in self.timeline.roster()]
        if (resolved := self.timeline.resolve(speaker)) not in present:
            raise SettingsError(
                f"This meeting has no speaker {speaker!r}. It has: {', '.join(present) or 'none'}."
            )
        self._given[resolved] = name
        return self._renamed(self.timeline.at)

    def history(self) -> History:
        return self._stamp(History, self.id, self.timeline.at, **self.timeline.history())

    def end(self, reason: str) -> MeetingEnd:
        """The last event."""
        at = self.timeline.at
        return self._event(MeetingEnd, at, reason=reason, seconds=at, roster=self.timeline.roster())

    def _translate(self, decision: Decision) -> list[Event]:
        at = self._clock(decision.at)
        match decision:
            case Change(start=start):
                return [self._event(SpeakerChange, at, start=self._clock(start))]
            case Label(start=start, speakers=speakers, confidence=confidence):
                start, confidence = self._clock(start), round(confidence, 3)
                self._note_speech(self.timeline.speakers, start)
                self._note_speech(speakers, at)
                return [self._event(SpeakerLabel, at, start=start, speakers=speakers, confidence=confidence)]
            case Revise(start=start, end=end, speakers=speakers):
                start, end = self._clock(start), self._clock(end)
                if end <= start:  # before the meeting began
                    return []
                self._note_speech(speakers, end)
                return [self._event(SpeakerRevise, at, start=start, end=end, speakers=speakers)]
            case Merge(source=source, into=into):
                for names in (self._given, self._recognised):
                    if source in names:
                        name = names.pop(source)
                        names[into] = names.get(into) or name
                return [self._event(SpeakerMerge, at, source=source, into=into), *self._renamed(at)]
            case Name(speaker=speaker, name=name):
                self._recognised[self.timeline.resolve(speaker)] = name
                return self._renamed(at)
        return []

    def _renamed(self, at: float) -> list[Event]:
        """An event for each speaker whose name is not what subscribers were last told."""
        # Whoever was told that someone else is Maria should not go on calling this one Maria.
        taken = {name.casefold() for name in self._given.values() if name}
        names = {
            speaker: None if name and name.casefold() in taken else name
            for speaker, name in self._recognised.items()
        }
        return [
            self._event(SpeakerName, at, speaker=speaker, name=name)
            for speaker, name in (names | self._given).items()
            if name != self.timeline.name(speaker)
        ]

    def _note_speech(self, speakers: tuple[str, ...], until: float) -> None:
        if speakers:
            self._last_voice = max(self._last_voice, until)
        if any(speaker != UNKNOWN for speaker in speakers):
            self._last_speech = max(self._last_speech, until)

    def _clock(self, engine_seconds: float) -> float:
        return max(0.0, round(engine_seconds - self._origin, TIME_DIGITS))

    def _event(self, kind: type[E], at: float, **fields: object) -> E:
        event = self._stamp(kind, self.id, at, **fields)
        self.timeline.apply(event)  # type: ignore[arg-type]
        return event
