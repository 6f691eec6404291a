"""A sample that a person asked to give. It begins with the request: the daemon keeps no past audio."""

import threading
import time

import numpy as np

from talkstick.audio.sound import RoomAlone, Sound
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import DeviceError
from talkstick.service.sources import Condition
from talkstick_protocol import Sample
from talkstick_protocol.commands import Refusal

PAUSED = Refusal(
    message="Nothing was recorded: listening is paused.", exit_code=DeviceError.exit_code, reason="paused"
)
STOPPED = Refusal(message="The recording was stopped, and nothing was stored.", reason="stopped")


class Recording:
    """Filled by the worker; another thread waits until it is `over`.

    One that is made `elsewhere`, through a microphone that the daemon does not have, only passes the time.
    """

    def __init__(self, name: str, seconds: float, *, elsewhere: bool = False) -> None:
        self.samples = np.zeros(0 if elsewhere else round(seconds * SAMPLE_RATE), np.float32)
        self.over = threading.Event()
        self.refusal: Refusal | None = None
        self._name, self._seconds, self._elsewhere = name, seconds, elsewhere
        self._began = time.monotonic()
        self._filled = 0
        self._room_alone = RoomAlone()

    @property
    def left_seconds(self) -> float:
        done = time.monotonic() - self._began if self._elsewhere else self._filled / SAMPLE_RATE
        return max(0.0, round(self._seconds - done, 1))

    @property
    def shown(self) -> Sample:
        return Sample(name=self._name, seconds=self._seconds, left_seconds=self.left_seconds)

    def add(self, sound: Sound, condition: Condition) -> None:
        if self._elsewhere or self.over.is_set():
            return
        if condition.ring is None:
            lost = Refusal(
                message=f"Nothing was recorded. {condition.problem}", exit_code=DeviceError.exit_code
            )
            self.break_off(lost if condition.problem else PAUSED)
            return
        samples = self._room_alone(sound)[: len(self.samples) - self._filled]
        self.samples[self._filled : self._filled + len(samples)] = samples
        self._filled += len(samples)
        if self._filled == len(self.samples):
            self.over.set()

    def break_off(self, refusal: Refusal) -> None:
        """It is not to be stored, even if it is whole by now."""
        self.refusal = self.refusal or refusal
        self.over.set()
