"""A room over months: meetings begin with speech and end with silence.

Like the engine it has no thread or socket and keeps time by counting samples, so it can be run at any speed.
"""

import time
import uuid
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta

from talkstick.engine.interface import SAMPLE_RATE, Engine, Floats, Voiceprint
from talkstick.library.diarizer import Diarizer
from talkstick.meetings.meeting import Meeting, Stamper
from talkstick.settings import Settings
from talkstick.storage.journal import Journal, Update
from talkstick.words.interface import Words
from talkstick.words.recognition import Recognition
from talkstick_protocol import Event, State

# A voice that has not been placed for this long is taken for noise, which keeps no meeting going.
UNPLACED_SECONDS = 60.0
LONGEST_PAUSE_SECONDS = 2 * 3600.0
SAVE_SECONDS = 2.0
# Blocks come late by a varying time. The one that came soonest of so many dates the sound.
DATING_BLOCKS = 100


class Room:
    """Each call returns the events to publish. `new_engine` is called again after every meeting.

    `keep` is handed the meeting's record in updates, from when someone has been placed.
    """

    def __init__(
        self,
        new_engine: Callable[[], Engine],
        settings: Settings,
        keep: Callable[[Update], None] = lambda _: None,
        captions: Recognition | None = None,
    ) -> None:
        self._new_engine, self._keep, self._captions = new_engine, keep, captions
        self._hold_seconds = settings.floor_hold_seconds
        self._silence_seconds = settings.meeting_silence_seconds
        self._stamp = Stamper(settings.room)
        self.edits = 0
        self.pause = uuid.uuid4().hex  # Both are for `state`, and the commands change them.
        self._people: Mapping[str, Voiceprint] = {}
        self._first_sample: deque[float] = deque(maxlen=DATING_BLOCKS)  # by time.monotonic
        self._begin()

    def _begin(self) -> None:
        self._live = Diarizer(
            engine=self._new_engine(),
            people=self._people,
            floor_hold_seconds=self._hold_seconds,
            captions=self._captions or False,
            stamp=self._stamp,
            started=self._dated,
            wait_for_speech=True,
            endless=True,
        )
        self._journal: Journal | None = None
        self._first_sample.clear()
        self._paused_seconds = self._save_due = 0.0

    @property
    def meeting(self) -> Meeting | None:
        return self._live.meeting

    def feed(
        self,
        samples: Floats,
        far: Floats | None = None,
        channels: Sequence[int] = (),
        age: float = 0.0,
        *,
        off_record: bool = False,
    ) -> list[Event]:
        """Hear samples at 16 kHz, of which the last was captured `age` seconds ago."""
        live = self._live
        if live.meeting is None:
            self._first_sample.append(time.monotonic() - age - live.seconds - len(samples) / SAMPLE_RATE)
        self._paused_seconds = 0.0
        events = live.use_channels(channels or (1 if samples.ndim == 1 else samples.shape[1]))
        return self._advance(events + live.feed(samples, far, off_record=off_record))

    def skip(self, samples: int, *, paused: bool = False) -> list[Event]:
        """Let a drop or an outage pass, as silence, or a pause, which is not taken for the meeting's end."""
        events = self._live.skip(samples)
        self._first_sample.clear()
        if paused and self.meeting and self.meeting.has_speakers:
            self._paused_seconds += samples / SAMPLE_RATE
            if self._paused_seconds >= max(LONGEST_PAUSE_SECONDS, self._silence_seconds):
                return events + self.end_meeting("silence")
            self.meeting.excuse_silence()
        return self._advance(events)

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """Replace the enrolled people, for this meeting and those to come."""
        self._people = people
        self._live.recognise(people)

    def correct(self, change: Callable[[Meeting], list[Event]]) -> list[Event]:
        """Change the meeting in progress, if there is one, and save it at once."""
        return self._note(change(self.meeting), save=True, corrected=True) if self.meeting else []

    def forget(self, name: str) -> list[Event]:
        """Stop recognising this person, and take the name out of the meeting."""
        self.recognise(
            {each: voice for each, voice in self._people.items() if each.casefold() != name.casefold()}
        )
        return self.correct(lambda meeting: meeting.forget(name))

    def close_captions(self) -> list[Future[Words]]:
        """The meeting is about to be ended. Returns its last words, for another thread to wait for."""
        return self._live.close_captions()

    def end_meeting(self, reason: str) -> list[Event]:
        """End the meeting, if there is one, and forget its voices along with the engine that knew them."""
        events = self._note(self._live.finish(reason), save=True)
        self._begin()
        return events

    def state(self, *, published: bool = True, **fields: object) -> State:
        """A `state` event with these further fields. One that is not `published` takes no `seq`."""
        seqs = dict(self._stamp.seqs)
        meeting, at = None, 0.0
        if self.meeting:
            timeline = self.meeting.timeline
            meeting, at = self.meeting.id, timeline.at
            fields |= {"speakers": timeline.speakers, "remote": timeline.remote, "roster": timeline.roster()}
            fields |= {"floor": timeline.floor, "started": timeline.started, "undo": self.meeting.undoable}
        fields |= {"edits": self.edits, "pause": self.pause if fields.get("audio") == "paused" else None}
        state = self._stamp(State, meeting, at, seqs=seqs, place_in_use=self._live.place_in_use, **fields)
        if not published:
            self._stamp.seqs = seqs
        return state

    def history(self) -> list[Event]:
        """Nothing between meetings."""
        return [self.meeting.history()] if self.meeting else []

    def _dated(self) -> datetime:
        """The time of the engine's first sample."""
        now = time.monotonic()
        return datetime.now(UTC) - timedelta(
            seconds=now - min(self._first_sample, default=now - self._live.seconds)
        )

    def _advance(self, events: list[Event]) -> list[Event]:
        if (meeting := self.meeting) is None:
            return events
        self._note(events, save=meeting.timeline.at >= self._save_due)
        return events + self.end_meeting("silence") if self._is_over(meeting) else events

    def _note(self, events: list[Event], *, save: bool, corrected: bool = False) -> list[Event]:
        if meeting := self.meeting:
            self._journal = self._journal or Journal(meeting)
            self._journal.note(events)
            if save and meeting.has_speakers:
                self._save_due = meeting.timeline.at + SAVE_SECONDS
                self._keep(self._journal.update(corrected=corrected))
        return events

    def _is_over(self, meeting: Meeting) -> bool:
        silence = self._silence_seconds
        patience = max(silence, UNPLACED_SECONDS) if meeting.has_speakers else UNPLACED_SECONDS
        return meeting.quiet_seconds >= silence or meeting.unplaced_seconds >= patience
