"""The commands about meetings. They treat the one in progress and those that are kept alike."""

from collections.abc import Callable
from dataclasses import dataclass

from talkstick.errors import SettingsError, TalkstickError
from talkstick.meetings.meeting import Meeting
from talkstick.service.worker import Worker
from talkstick.storage.records import Records
from talkstick.storage.shelf import summary
from talkstick_protocol import Event, SpeakerRevise, Summary, Timeline, commands
from talkstick_protocol.commands import SHORT_ID_CHARACTERS, Done, Exported

# With less, it is taken for the small talk of people who are leaving.
REAL_MEETING_SPEECH_SECONDS = 60.0


@dataclass(frozen=True)
class Meetings:
    """This runs on a client's thread, and leaves the room to the worker."""

    worker: Worker
    records: Records

    def summaries(
        self, *, prefix: str = "", least_speech: float = 0, limit: int | None = None
    ) -> list[Summary]:
        """Newest first. The running one is asked for first, so it is not missed if it ends meanwhile."""
        current = self.worker.call(self._current)
        kept = self.records.summaries(prefix=prefix, least_speech=least_speech, limit=limit)
        if not current or not current.meeting.startswith(prefix) or current.speech_seconds < least_speech:
            return kept
        return [current, *(line for line in kept if line.meeting != current.meeting)][:limit]

    def export(self, asked: str | None) -> Exported:
        meeting, message = (self._find(asked).meeting, "") if asked else self._default()
        if timeline := self.worker.call(
            lambda: (running := self._running(meeting)) and running.timeline.copy()
        ):
            return Exported(record=timeline.record(), message=message)
        return Exported(record=self.records.record(meeting), message=message)

    def end(self, asked: str | None) -> Done:
        def end() -> str:
            meeting = self.worker.room.meeting
            if asked and not (meeting and meeting.id.startswith(asked.lower())):
                return "That meeting is not in progress. Nothing was ended."
            events = self.worker.room.end_meeting("command")
            self.worker.publish(events)
            return (
                "The meeting is over, and its voices are forgotten."
                if events
                else "No meeting is in progress."
            )

        message = self.worker.call(end)
        self.records.tend()
        return Done(message=message)

    def delete(self, asked: str) -> Done:
        if not (line := self._find(asked)).ended:
            raise TalkstickError("That meeting is in progress. End it first.")
        self.records.delete(line.meeting)
        return Done(message=f"The record of {_described(line)} is deleted.")

    def name(self, command: commands.NameSpeaker) -> Done:
        speaker, name = command.speaker, command.name
        timeline = self._correct(command.meeting, lambda meeting: meeting.name(speaker, name))
        namesakes = tuple(
            entry.speaker
            for entry in timeline.roster()
            if name and (entry.name or "").casefold() == name.casefold()
            if entry.speaker != timeline.resolve(speaker)
        )
        return Done(
            message=f"Speaker {speaker} is {name or 'unnamed'} for this meeting.", namesakes=namesakes
        )

    def merge(self, command: commands.MergeSpeakers) -> Done:
        source, into = command.source, command.into
        name = self._correct(command.meeting, lambda meeting: meeting.merge(source, into)).name(into)
        return Done(message=f"Speaker {source} is now part of speaker {into}{f', {name}' if name else ''}.")

    def assign(self, command: commands.AssignStretch) -> Done:
        events: list[Event] = []
        known: set[str] = set()

        def assign(meeting: Meeting) -> list[Event]:
            known.update(entry.speaker for entry in meeting.timeline.roster())
            events.extend(meeting.assign(command.start, command.end, command.speaker, command.source))
            return events

        roster = self._correct(command.meeting, assign).roster()
        speaker = next((entry.speaker for entry in roster if entry.speaker not in known), command.speaker)
        seconds = sum(event.end - event.start for event in events if isinstance(event, SpeakerRevise))
        return Done(message=f"Speaker {speaker} has the {seconds:.1f} s of speech in that stretch.")

    def forget(self, name: str) -> bool:
        """True if a record had the name."""

        def forget() -> bool:
            self.worker.publish(events := self.worker.room.forget(name))
            return bool(events)

        return self.worker.call(forget) | self.records.forget(name)

    def _correct(self, asked: str | None, change: Callable[[Meeting], list[Event]]) -> Timeline:
        """Ids mean nothing outside their meeting, so no kept one is changed unless it is asked for."""
        meeting = self._find(asked).meeting if asked else None

        def correct() -> Timeline | None:
            if running := self._running(meeting):
                self.worker.publish(self.worker.room.correct(change))
                self.worker.announce_soon()
            return running.timeline.copy() if running else None

        if timeline := self.worker.call(correct):
            self.records.tend(at_once=True)
            return timeline
        if meeting is None:
            raise TalkstickError("No meeting is in progress. To correct one that is over, give its id.")
        return self.records.correct(meeting, change)

    def _find(self, asked: str) -> Summary:
        match self.summaries(prefix=asked.lower(), limit=2):
            case [line]:
                return line
            case []:
                raise SettingsError(f"No meeting's id starts with {asked!r}. {self.records.policy}")
        raise SettingsError(f"Several meetings' ids start with {asked!r}. Give more of it.")

    def _default(self) -> tuple[str, str]:
        """The meeting that someone most likely wants, and a word on it if that is not the latest."""
        if not (lines := self.summaries(limit=2)):
            raise TalkstickError(f"There is no meeting to export. {self.records.policy}")
        latest = next((line for line in lines if line.speakers), lines[0])
        if latest.speech_seconds >= REAL_MEETING_SPEECH_SECONDS:
            return latest.meeting, ""
        for least in (REAL_MEETING_SPEECH_SECONDS, latest.speech_seconds):
            for line in self.records.summaries(least_speech=least, limit=2):
                if line.meeting != latest.meeting:
                    return line.meeting, (
                        f"This is the earlier meeting {_described(line)}, since the latest, "
                        f"{_described(latest)}, has only {latest.speech_seconds:.0f} s of speech."
                    )
        return latest.meeting, ""

    def _current(self) -> Summary | None:
        meeting = self.worker.room.meeting
        return summary(meeting.id, meeting.timeline.record(turns=False)) if meeting else None

    def _running(self, meeting: str | None) -> Meeting | None:
        running = self.worker.room.meeting
        return running if running and meeting in (None, running.id) else None


def _described(line: Summary) -> str:
    return f"{line.meeting[:SHORT_ID_CHARACTERS]} of {line.started.astimezone():%Y-%m-%d %H:%M}"
