"""A room over months: meetings begin with speech and end with silence.

Like the engine it has no thread or socket and keeps time by counting samples, so it can be run at any speed.
"""

from collections.abc import Callable, Mapping

from talkstick.engine.interface import SAMPLE_RATE, Decision, Engine, Floats, Label, Revise, Voiceprint
from talkstick.errors import TalkstickError
from talkstick.meetings.meeting import Meeting, Stamper
from talkstick.settings import Settings
from talkstick_protocol import Event, Record, State, Timeline

# A voice that has not been placed for this long is taken for noise, which keeps no meeting going.
UNPLACED_SECONDS = 60.0


class Room:
    """Each call returns the events to publish. `new_engine` is called again after every meeting."""

    def __init__(self, new_engine: Callable[[], Engine], settings: Settings) -> None:
        self.meeting: Meeting | None = None
        self._new_engine = new_engine
        self._settings = settings
        self._stamp = Stamper(settings.room)
        self._people: Mapping[str, Voiceprint] = {}
        self._engine = new_engine()
        self._engine_samples = 0
        self._last_record: Record | None = None
        self._record_age_samples = 0

    def feed(self, samples: Floats) -> list[Event]:
        """Hear 16 kHz mono samples."""
        return self._advance(self._engine.feed(samples), len(samples))

    def skip(self, samples: int) -> list[Event]:
        """Let a drop, outage or pause pass, as silence."""
        return self._advance(self._engine.skip(samples), samples)

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """Replace the enrolled people, for this meeting and those to come."""
        self._people = people
        self._engine.recognise(people)

    def name(self, speaker: str, name: str | None, meeting: str | None = None) -> list[Event]:
        """Name a speaker of the current meeting, provided that it is `meeting`."""
        if self.meeting is None:
            raise TalkstickError("No meeting is in progress.")
        if meeting not in (None, self.meeting.id):
            raise TalkstickError("That meeting is over.")
        return self.meeting.name(speaker, name)

    def end_meeting(self, reason: str) -> list[Event]:
        """End the meeting, if there is one, and forget its voices along with the engine that knew them."""
        events = self._hear(self._engine.finish())
        if meeting := self.meeting:
            events += meeting.end(reason)
            if meeting.has_speakers:
                self._last_record, self._record_age_samples = meeting.timeline.record(), 0
        self.meeting = None
        self._engine, self._engine_samples = self._new_engine(), 0
        self._engine.recognise(self._people)
        self._age_record(0)
        return events

    def record(self) -> Record:
        """The current meeting once someone has spoken in it, or else the last."""
        if self.meeting and (self.meeting.has_speakers or not self._last_record):
            return self.meeting.timeline.record()
        if self._last_record:
            return self._last_record
        raise TalkstickError(
            "There is no meeting to export. The last one is kept for "
            f"{self._settings.keep_record_seconds / 60:g} minutes, and not across a restart."
        )

    def state(self, *, published: bool = True, **fields: object) -> State:
        """A `state` event with these further fields. One that is not `published` takes no `seq`."""
        seqs = dict(self._stamp.seqs)
        meeting, at = None, 0.0
        if self.meeting:
            timeline = self.meeting.timeline
            meeting, at = self.meeting.id, timeline.at
            fields |= {"speakers": timeline.speakers, "roster": timeline.roster()}
        state = self._stamp(State, meeting, at, seqs=seqs, **fields)
        if not published:
            self._stamp.seqs = seqs
        return state

    def history(self) -> list[Event]:
        """Nothing between meetings."""
        return [self.meeting.history()] if self.meeting else []

    def _advance(self, decisions: list[Decision], samples: int) -> list[Event]:
        self._engine_samples += samples
        self._age_record(samples)
        events = self._hear(decisions)
        if self.meeting and self._is_over(self.meeting):
            events += self.end_meeting("silence")
        return events

    def _hear(self, decisions: list[Decision]) -> list[Event]:
        events: list[Event] = []
        if self.meeting is None:
            speech = next((d for d in decisions if isinstance(d, Label | Revise) and d.speakers), None)
            if speech is None:
                return events
            self.meeting = Meeting(self._stamp, Timeline(), origin=speech.start)
            events.append(self.meeting.start(speech.at))
            decisions = [decision for decision in decisions if decision.at >= speech.at]
        return events + self.meeting.hear(decisions, self._engine_samples / SAMPLE_RATE)

    def _is_over(self, meeting: Meeting) -> bool:
        silence = self._settings.meeting_silence_seconds
        patience = max(silence, UNPLACED_SECONDS) if meeting.has_speakers else UNPLACED_SECONDS
        return meeting.quiet_seconds >= silence or meeting.unplaced_seconds >= patience

    def _age_record(self, samples: int) -> None:
        self._record_age_samples += samples
        if self._record_age_samples >= self._settings.keep_record_seconds * SAMPLE_RATE:
            self._last_record = None
