"""What each control command does. This runs on a client's thread, and leaves the room to the worker."""

import threading
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

from talkstick.meetings.corrections import CorrectionError
from talkstick.people.forgetting import forget, rename_in_records
from talkstick.service.enrolling import Enrolling
from talkstick.service.meetings import Meetings
from talkstick.service.pause import Pause
from talkstick.service.worker import Worker
from talkstick.transport.keys import KeyFolder
from talkstick_protocol import commands
from talkstick_protocol.commands import Command, Done, Reply


@dataclass(frozen=True)
class Commands:
    """The control socket's handler."""

    worker: Worker
    pause: Pause
    meetings: Meetings
    enrolling: Enrolling
    keys: KeyFolder
    _pausing: threading.Lock = field(default_factory=threading.Lock, init=False)

    def __call__(self, command: Command, still_wanted: Callable[[], bool]) -> Reply:
        try:
            return self._carry_out(command, still_wanted)
        except CorrectionError as error:
            return commands.Refusal(message=str(error), exit_code=error.exit_code, reason=error.reason)

    def _pause(self) -> Done:
        with self._pausing:
            self.worker.room.pause = uuid.uuid4().hex
            self.pause.begin()
        self.worker.post(self.worker.announce_soon)
        return Done(message="Paused. The microphone stays closed until listening is resumed.")

    def _resume(self, seen: str | None) -> Done:
        with self._pausing:
            if seen not in (None, self.worker.room.pause):
                raise CorrectionError(
                    "Listening was paused again after that, so it was not resumed.", "stale"
                )
            self.pause.end()
        return Done(message="Resumed.")

    def _carry_out(self, command: Command, still_wanted: Callable[[], bool]) -> Reply:
        worker, meetings, enrolled = self.worker, self.meetings, self.enrolling.enrolled
        match command:
            case commands.GetStatus():
                return commands.Status(state=worker.call(lambda: worker.state(published=False)))
            case commands.Pause():
                return self._pause()
            case commands.Resume():
                return self._resume(command.pause)
            case commands.EndMeeting():
                return meetings.end(command.meeting)
            case (
                commands.NameSpeaker()
                | commands.MergeSpeakers()
                | commands.DistinguishSpeakers()
                | commands.AssignStretch()
                | commands.Undo()
            ):
                return meetings.correct(command)
            case commands.ListMeetings():
                return meetings.listing(command.limit)
            case commands.Export():
                return meetings.export(command.meeting)
            case commands.DeleteMeeting():
                return meetings.delete(command.meeting)
            case commands.EnrollFromMicrophone():
                return self.enrolling.from_microphone(command, still_wanted)
            case commands.EnrollFromSample():
                return self.enrolling.from_sample(command, still_wanted)
            case commands.AnnounceSample():
                return self.enrolling.announce(command, still_wanted)
            case commands.StopSample():
                return self.enrolling.stop()
            case commands.ListPeople():
                stored = enrolled.store.people()
                people = (commands.Person.model_validate(each, from_attributes=True) for each in stored)
                return commands.People(people=tuple(people))
            case commands.RenamePerson():
                enrolled.store.rename(command.name, command.new_name)
                enrolled.look_now()
                rename_in_records(command.name, command.new_name, meetings.records)
                return Done(message=f"{command.name} is now {command.new_name}.")
            case commands.ForgetPerson():
                try:
                    forget(command.name, enrolled.store, meetings.forget, meetings.records.rooms)
                finally:
                    enrolled.look_now()
                return Done(message=f"{command.name} is forgotten.")
            case commands.ForgetInRecords():
                found = meetings.forget(command.name)
                enrolled.look_now()
                return Done(message=f"{command.name} is taken out of the records." if found else "")
            case commands.AddKey():
                self.keys.add(command.name, command.public_key)
                return Done()
            case commands.RemoveKey():
                self.keys.remove(command.name)
                return Done()
            case commands.ListKeys():
                return self.keys.listing()
