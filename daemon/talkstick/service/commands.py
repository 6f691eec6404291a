"""What each control command does. This runs on a client's thread, and leaves the room to the worker."""

from collections.abc import Callable
from dataclasses import dataclass

from talkstick.people.forgetting import forget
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

    def __call__(self, command: Command, still_wanted: Callable[[], bool]) -> Reply:
        worker, meetings, enrolled = self.worker, self.meetings, self.enrolling.enrolled
        match command:
            case commands.GetStatus():
                return commands.Status(state=worker.call(lambda: worker.state(published=False)))
            case commands.Pause():
                self.pause.begin()
                return Done(message="Paused. The microphone stays closed until listening is resumed.")
            case commands.Resume():
                self.pause.end()
                return Done(message="Resumed.")
            case commands.EndMeeting():
                return meetings.end(command.meeting)
            case commands.NameSpeaker():
                return meetings.name(command)
            case commands.MergeSpeakers():
                return meetings.merge(command)
            case commands.AssignStretch():
                return meetings.assign(command)
            case commands.DistinguishSpeakers() | commands.Undo():
                return commands.Refusal(message=f"This daemon does not carry out {command.command} yet.")
            case commands.ListMeetings():
                lines = meetings.summaries(limit=command.limit)
                return commands.Meetings(meetings=tuple(lines), problems=meetings.records.problems)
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
                meetings.records.rename(command.name, command.new_name)
                return Done(message=f"{command.name} is now {command.new_name}.")
            case commands.ForgetPerson():
                try:
                    forget(command.name, enrolled.store, meetings.forget)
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
