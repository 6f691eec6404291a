"""Where the daemon's sound comes from. Each source has a thread, so that nothing here holds up the worker."""

import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace

from talkstick.audio.channels import Wiring
from talkstick.audio.ring import Ring
from talkstick_protocol import Audio


@dataclass(frozen=True, slots=True)
class Condition:
    """A source at one moment: a ring that is being filled, or the reason why there is none."""

    audio: Audio
    problem: str | None = None
    device: str | None = None
    ring: Ring | None = None
    wiring: Wiring | None = None
    """Which of the ring's channels are heard; by default all are the room's."""
    full_name: str | None = None
    """Of the open input. `device` is for people to read, and two may have the same."""
    far: "Condition | None" = None
    """Of the far end, if that has a stream of its own."""


CLOSED = Condition("paused")
NO_ANSWER = Condition(
    "stalled", "No sound comes. The sound server is frozen, or another program has the device."
)


class Source(ABC):
    """Closed until `open`. `wake` is called after each block and each change of `condition`."""

    far_end: str | None = None
    """The setting, if this source delivers a far end."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._condition = CLOSED
        self._wake = wake
        self._wanted = False
        self._changed = threading.Condition()

    @property
    def condition(self) -> Condition:
        return self._condition

    @abstractmethod
    def run(self) -> None:
        """The thread's work. It returns only when the sound is over for good."""

    def open(self, wait_seconds: float) -> None:
        """Ask for sound, and wait a while for the first attempt's outcome."""
        with self._changed:
            if not self._wanted:
                self._wanted = True
                self._report(NO_ANSWER if self._condition is CLOSED else self._condition)
            self._changed.wait_for(lambda: self._condition is not NO_ANSWER, wait_seconds)

    def close(self, wait_seconds: float) -> None:
        """Let go of the device, and wait a while for that to happen."""
        with self._changed:
            self._wanted = False
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._condition is CLOSED, wait_seconds)

    def _report(self, condition: Condition) -> None:
        with self._changed:
            self._condition = condition
            self._changed.notify_all()
        self._wake()


class RoomAndCall(Source):
    """Two sources that are opened and closed together. Each goes on whatever happens to the other."""

    def __init__(self, room: Source, call: Source, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self._room, self._call = room, call

    @property
    def condition(self) -> Condition:
        return replace(self._room.condition, far=self._call.condition)

    def run(self) -> None:
        endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

        def run(source: Source) -> None:
            try:
                source.run()
            except BaseException as error:
                endings.put(error)
            endings.put(None)

        for name, source in (("room", self._room), ("far end", self._call)):
            threading.Thread(target=run, args=(source,), name=name, daemon=True).start()
        if failure := endings.get():
            raise failure

    def open(self, wait_seconds: float) -> None:
        self._both(Source.open, wait_seconds)

    def close(self, wait_seconds: float) -> None:
        self._both(Source.close, wait_seconds)

    def _both(self, change: Callable[[Source, float], None], wait_seconds: float) -> None:
        deadline = time.monotonic() + wait_seconds
        change(self._call, 0)
        for source in (self._room, self._call):
            change(source, max(0.0, deadline - time.monotonic()))
