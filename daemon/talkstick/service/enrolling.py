"""The commands that take a sample. It is stored only if its sender has stayed, and nobody has stopped it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from talkstick.engine.interface import Floats
from talkstick.errors import DeviceError, FileError, SettingsError, TalkstickError
from talkstick.people.voices import enrol
from talkstick.service.enrolled import Enrolled
from talkstick.service.recording import PAUSED, STOPPED, Recording
from talkstick.service.worker import TASK_SECONDS, Worker
from talkstick_protocol.commands import AnnounceSample, Done, EnrollFromMicrophone, EnrollFromSample, Refusal

# How soon a recording stops when the one who asked for it has gone.
HANG_UP_SECONDS = 0.1
BUSY = Refusal(message="Someone else is being recorded. Try again in a moment.", reason="busy")

Wanted = Callable[[], bool]


@dataclass(frozen=True)
class Enrolling:
    """This runs on a client's thread."""

    worker: Worker
    enrolled: Enrolled

    def from_microphone(self, command: EnrollFromMicrophone, still_wanted: Wanted) -> Done | Refusal:
        if taken := self._taken(command):
            return taken
        with self._shown(Recording(command.name, command.seconds)) as recording:
            if not _wait(recording, command.seconds + TASK_SECONDS, still_wanted):
                raise DeviceError("Nothing was recorded. The microphone lost too much sound.")
            try:
                return recording.refusal or self._enrol(
                    command, recording.samples, lambda: still_wanted() and not recording.refusal
                )
            except TalkstickError:
                if recording.refusal:
                    return recording.refusal
                raise

    def from_sample(self, command: EnrollFromSample, still_wanted: Wanted) -> Done | Refusal:
        if len(command.audio) % 2:
            raise FileError("The sample is not 16-bit audio.")
        samples = np.frombuffer(command.audio, "<i2").astype(np.float32) / np.float32(2**15)
        return self._taken(command) or self._enrol(command, samples, still_wanted)

    def announce(self, command: AnnounceSample, still_wanted: Wanted) -> Done | Refusal:
        with self._shown(Recording(command.name, command.seconds, elsewhere=True)) as recording:
            _wait(recording, command.seconds, still_wanted)
            return recording.refusal or Done()

    def stop(self) -> Done:
        if (recording := self.worker.recording) is None:
            return Done(message="No sample is being recorded.")
        recording.break_off(STOPPED)
        return Done(message=STOPPED.message)

    @contextmanager
    def _shown(self, recording: Recording) -> Iterator[Recording]:
        """The worker has it meanwhile, unless it is refused from the start."""

        def begin() -> None:
            if self.worker.recording or not self.worker.listening:
                recording.break_off(BUSY if self.worker.listening else PAUSED)
            else:
                self.worker.recording = recording

        def end() -> None:
            if self.worker.recording is recording:
                self.worker.recording = None

        try:
            self.worker.call(begin)
            yield recording
        finally:
            self.worker.post(end)

    def _taken(self, command: EnrollFromMicrophone | EnrollFromSample) -> Refusal | None:
        for person in [] if command.replace else self.enrolled.store.people():
            if person.name.casefold() == command.name.casefold():
                message = (
                    f"{person.name!r} is already enrolled. Choose another name, or replace their sample."
                )
                return Refusal(message=message, exit_code=SettingsError.exit_code, reason="name_taken")
        return None

    def _enrol(
        self, command: EnrollFromMicrophone | EnrollFromSample, samples: Floats, wanted: Wanted
    ) -> Done:
        store, models = self.enrolled.store, self.enrolled.models
        done = enrol(store, models, command.name, samples, replace=command.replace, wanted=wanted)
        self.enrolled.look_now()
        return done


def _wait(recording: Recording, seconds: float, still_wanted: Wanted) -> bool:
    """Whether it was over in time."""
    deadline = time.monotonic() + seconds
    while not recording.over.wait(HANG_UP_SECONDS):
        if not still_wanted():
            recording.break_off(STOPPED)
        elif time.monotonic() > deadline:
            return False
    return True
