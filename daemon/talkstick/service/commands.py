"""What each control command does. This runs on a client's thread, and leaves the room to the worker."""

import time
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass

import numpy as np

from talkstick.engine.interface import Floats
from talkstick.errors import DeviceError, FileError, TalkstickError
from talkstick.people.voices import enrol
from talkstick.service.enrolled import Enrolled
from talkstick.service.pause import Pause
from talkstick.service.recording import Recording
from talkstick.service.worker import TASK_SECONDS, Worker
from talkstick.transport.keys import KeyFolder
from talkstick_protocol import commands
from talkstick_protocol.commands import Command, Done, Reply

# How soon a recording stops when the one who asked for it has gone.
HANG_UP_SECONDS = 0.1


@dataclass(frozen=True)
class Commands:
    """The control socket's handler."""

    worker: Worker
    pause: Pause
    enrolled: Enrolled
    keys: KeyFolder

    def __call__(self, command: Command, still_wanted: Callable[[], bool]) -> Reply:
        worker, room, store = self.worker, self.worker.room, self.enrolled.store
        match command:
            case commands.GetStatus():
                return commands.Status(state=worker.call(lambda: worker.state(published=False)))
            case commands.EndMeeting():
                return Done(message=worker.call(self._end_meeting))
            case commands.Pause():
                self.pause.begin()
                return Done(message="Paused. The microphone stays closed until `talkstick meeting resume`.")
            case commands.Resume():
                self.pause.end()
                return Done(message="Resumed.")
            case commands.NameSpeaker(speaker=speaker, name=name, meeting=meeting):
                worker.call(lambda: worker.publish(room.name(speaker, name, meeting)))
                return Done(message=f"Speaker {speaker} is {name or 'unnamed'} for this meeting.")
            case commands.Export():
                return commands.Exported(record=worker.call(room.record))
            case commands.EnrollFromMicrophone():
                if not command.replace:
                    store.check_free(command.name)
                samples = self._record(command.seconds, still_wanted)
                return self._enrol(command.name, samples, command.replace)
            case commands.EnrollFromSample():
                if len(command.audio) % 2:
                    raise FileError("The sample is not 16-bit audio.")
                samples = np.frombuffer(command.audio, "<i2").astype(np.float32) / np.float32(2**15)
                return self._enrol(command.name, samples, command.replace)
            case commands.ListPeople():
                people = (commands.Person.model_validate(p, from_attributes=True) for p in store.people())
                return commands.People(people=tuple(people))
            case commands.RenamePerson():
                store.rename(command.name, command.new_name)
                return self._people_changed(f"{command.name} is now {command.new_name}.")
            case commands.ForgetPerson():
                store.forget(command.name)
                return self._people_changed(f"{command.name} is forgotten.")
            case commands.AddKey():
                self.keys.add(command.name, command.public_key)
                return Done()
            case commands.RemoveKey():
                self.keys.remove(command.name)
                return Done()
            case commands.ListKeys():
                return self.keys.listing()
        raise TalkstickError(f"This daemon does not know the command {command.command}.")

    def _end_meeting(self) -> str:
        events = self.worker.room.end_meeting("command")
        self.worker.publish(events)
        return (
            "The meeting is over, and its voices are forgotten." if events else "No meeting is in progress."
        )

    def _record(self, seconds: float, still_wanted: Callable[[], bool]) -> Floats:
        recording = Recording(seconds)

        def begin() -> None:
            if self.worker.recording:
                raise TalkstickError("Someone else is being recorded. Try again in a moment.")
            self.worker.recording = recording

        def end() -> None:
            if self.worker.recording is recording:
                self.worker.recording = None

        self.worker.call(begin)
        deadline = time.monotonic() + seconds + TASK_SECONDS
        try:
            while time.monotonic() < deadline:
                over = futures.wait([recording.result], HANG_UP_SECONDS).done
                if not still_wanted():
                    raise TalkstickError("The enrolment was broken off.")
                if over:
                    return recording.result.result()
            raise DeviceError("Nothing was recorded. The microphone lost too much sound.")
        finally:
            self.worker.post(end)

    def _enrol(self, name: str, samples: Floats, replace: bool) -> Done:
        person = enrol(self.enrolled.store, self.enrolled.models, name, samples, replace=replace)
        return self._people_changed(f"{person.name} is enrolled, from {person.seconds:.0f} s of sound.")

    def _people_changed(self, message: str) -> Done:
        self.enrolled.look_now()
        return Done(message=message)
