"""The commands about meetings. They treat the one in progress and those that are kept alike."""

from dataclasses import dataclass, field
from functools import partial

from talkstick.errors import SettingsError, TalkstickError
from talkstick.meetings.commands import Edit, carry_out
from talkstick.meetings.meeting import Meeting
from talkstick.service.worker import Worker
from talkstick.storage.record_store import summary
from talkstick.storage.records import Records
from talkstick_protocol import Summary, Timeline, Undoable, commands
from talkstick_protocol.commands import SHORT_ID_CHARACTERS, Done, Exported

# With less speech, and this soon after another meeting, it is the small talk of people who are leaving.
REAL_MEETING_SPEECH_SECONDS = 60.0
SMALL_TALK_WITHIN_SECONDS = 3600.0


@dataclass
class Meetings:
    """This runs on a client's thread, and leaves the room to the worker."""

    worker: Worker
    records: Records
    _last_corrected: str | None = field(default=None, init=False)  # by a merge or an assignment

    def listing(self, limit: int | None) -> commands.Meetings:
        lines = self.summaries(limit=limit)
        last = self._meant(self.records.summaries(limit=2))
        return commands.Meetings(meetings=tuple(lines), problems=self.records.problems, last=last)

    def summaries(self, *, prefix: str = "", limit: int | None = None) -> list[Summary]:
        """Newest first. The running one is asked for first, so it is not missed if it ends meanwhile."""
        current = self.worker.call(self._current)
        kept = self.records.summaries(prefix=prefix, limit=limit)
        if not current or not current.meeting.startswith(prefix):
            return kept
        return [current, *(line for line in kept if line.meeting != current.meeting)][:limit]

    def export(self, asked: str | None) -> Exported:
        meeting, message = (self._find(asked).meeting, "") if asked else self._default()

        def copy() -> tuple[Timeline, Undoable | None] | None:
            running = self._running(meeting)
            return (running.timeline.copy(), running.undoable) if running else None

        if live := self.worker.call(copy):
            return Exported(record=live[0].record(), message=message, undo=live[1])
        stored = self.records.read(meeting)
        undo = stored.edits.undo
        return Exported(record=stored.record, message=message, undo=undo.offer() if undo else None)

    def end(self, asked: str | None) -> Done:
        self.worker.await_last_words((asked or "").lower())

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
        try:
            self.records.delete(line.meeting)
        finally:
            self.worker.call(self._edited)
        return Done(message=f"The record of the meeting of {_date(line)} is deleted.")

    def correct(self, command: Edit) -> Done:
        """Ids mean nothing outside their meeting, so no kept one is changed unless it is asked for."""
        asked = command.meeting
        if isinstance(command, commands.Undo) and not asked and self._last_corrected:
            asked = next((line.meeting for line in self.summaries(prefix=self._last_corrected)), None)
        line = self._find(asked) if asked else None

        def correct_running() -> tuple[str, Done] | None:
            if not (running := self._running(line.meeting if line else None)):
                return None
            events, done = carry_out(command, running)
            self.worker.publish(self.worker.room.correct(lambda _: events))
            self._edited()
            return running.id, done

        if outcome := self.worker.call(correct_running):
            meeting, done = outcome
            self.records.tend(at_once=True)
        elif line:
            meeting, (_, done) = line.meeting, self.records.correct(line.meeting, partial(carry_out, command))
            self.worker.call(self._edited)
            if not command.meeting:
                done = done.model_copy(update={"message": f"{done.message} That was on {_date(line)}."})
        else:
            raise TalkstickError("No meeting is in progress. To correct one that is over, give its id.")
        if isinstance(command, commands.MergeSpeakers | commands.AssignStretch):
            self._last_corrected = meeting
        return done

    def forget(self, name: str) -> bool:
        """True if a record had the name."""

        def forget() -> bool:
            self.worker.publish(events := self.worker.room.forget(name))
            return bool(events)

        try:
            return self.worker.call(forget) | self.records.forget(name)
        finally:
            self.worker.call(self._edited)

    def _edited(self) -> None:
        self.worker.room.edits += 1
        self.worker.announce_soon()

    def _find(self, asked: str) -> Summary:
        match self.summaries(prefix=asked.lower(), limit=2):
            case [line]:
                return line
            case []:
                raise self.records.not_kept()
        raise SettingsError(f"Several meetings' ids start with {asked!r}. Give more of it.")

    def _default(self) -> tuple[str, str]:
        """The meeting that someone most likely wants, and a word on it if that is not the latest."""
        if not (meant := self._meant(lines := self.summaries(limit=2))):
            raise TalkstickError(f"There is no meeting to export. {self.records.policy}")
        if meant.meeting == (latest := _latest(lines)).meeting:
            return meant.meeting, ""
        return meant.meeting, (
            f"This is the earlier meeting {_described(meant)}, since the latest, "
            f"{_described(latest)}, has only {latest.speech_seconds:.0f} s of speech."
        )

    def _meant(self, newest: list[Summary]) -> Summary | None:
        """The latest meeting or, if that is only small talk, the one that it followed."""
        if not newest:
            return None
        if (latest := _latest(newest)).speech_seconds < REAL_MEETING_SPEECH_SECONDS:
            for least in (REAL_MEETING_SPEECH_SECONDS, latest.speech_seconds):
                for line in self.records.summaries(least_speech=least, limit=2):
                    between = (latest.started - line.started).total_seconds() - line.seconds
                    if line.meeting != latest.meeting and between < SMALL_TALK_WITHIN_SECONDS:
                        return line
        return latest

    def _current(self) -> Summary | None:
        if not (meeting := self.worker.room.meeting):
            return None
        return summary(meeting.id, meeting.timeline.record(turns=False), words=meeting.timeline.has_words)

    def _running(self, meeting: str | None) -> Meeting | None:
        running = self.worker.room.meeting
        return running if running and meeting in (None, running.id) else None


def _latest(newest: list[Summary]) -> Summary:
    """A meeting in which nobody has been placed yet may be a noise."""
    return next((line for line in newest if line.speakers), newest[0])


def _date(line: Summary) -> str:
    return f"{line.started.astimezone():%Y-%m-%d %H:%M}"


def _described(line: Summary) -> str:
    return f"{line.meeting[:SHORT_ID_CHARACTERS]} of {_date(line)}"
