"""The ring buffer between the audio callback and the worker."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from talkstick.engine.interface import Floats

# The engine's step, and what the device hands over at a time. Each wake-up costs about as much as a step.
BLOCK_SECONDS = 0.1
CAPACITY_BLOCKS = 30
# A reader that was overrun goes on this near the present, so that lag does not stay at its worst.
KEPT_AFTER_OVERRUN_BLOCKS = 2
FIRST_BLOCK_GRACE_SECONDS = 2.0


def now() -> float:
    """Seconds on a clock that never steps and, unlike `time.monotonic`, runs while the machine sleeps."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass(frozen=True, slots=True)
class Block:
    """One callback's [frames, channels], and what was lost just before them."""

    frames: Floats
    arrived: float
    overrun_seconds: float
    overflowed: bool
    late_seconds: float = 0.0
    """How long a network or a sender's buffer is known to have held it up."""
    concealed_seconds: float = 0.0
    """How much of it stands in for lost packets."""

    @property
    def captured(self) -> float:
        """When its last sample was heard, at the latest."""
        return self.arrived - self.late_seconds


class Ring:
    """Preallocated blocks of one stream. When it is full, the oldest give way.

    After `stall_seconds` without a block it takes no more: what a sound server sends when it
    wakes up again is old, and of unknown age.
    """

    def __init__(
        self, rate: int, channels: int, wake: Callable[[], None], *, stall_seconds: float = math.inf
    ) -> None:
        self.rate, self.channels = rate, channels
        self.block_frames = round(BLOCK_SECONDS * rate)
        self.block_seconds = self.block_frames / rate
        self.written = 0
        self._read = 0
        self._closed = False
        self._slots = np.zeros((CAPACITY_BLOCKS, self.block_frames, channels), np.float32)
        self._bytes = [slot.data.cast("B") for slot in self._slots]
        self.block_bytes = self._slots[0].nbytes
        self._notes = [(0.0, False, 0.0, 0.0)] * CAPACITY_BLOCKS
        self._wake = wake
        self._stall_seconds = stall_seconds
        self._lock = threading.Lock()
        self._due = now() + stall_seconds + FIRST_BLOCK_GRACE_SECONDS

    @property
    def stalled(self) -> bool:
        return now() > self._due

    @property
    def waiting_seconds(self) -> float:
        """How much has been put and not yet got."""
        return min(self.written - self._read, CAPACITY_BLOCKS) * self.block_seconds

    def put(
        self,
        block: bytes,
        overflowed: bool = False,
        *,
        captured: float | None = None,
        concealed_seconds: float = 0.0,
    ) -> None:
        """Copy in `block_frames` interleaved float32 frames. `overflowed`: the device lost some before."""
        arrived = now()
        if arrived > self._due or self._closed:
            return
        self._due = arrived + self._stall_seconds
        with self._lock:
            slot = self.written % CAPACITY_BLOCKS
            self._bytes[slot][:] = block
            late = 0.0 if captured is None else arrived - captured
            self._notes[slot] = (arrived, overflowed, late, concealed_seconds)
            self.written += 1
        self._wake()

    def close(self) -> None:
        """Take no more, whatever the stream still sends."""
        self._closed = True

    def get(self) -> Block | None:
        """The oldest block, if there is one."""
        with self._lock:
            waiting = self.written - self._read
            if not waiting:
                return None
            overrun = waiting - KEPT_AFTER_OVERRUN_BLOCKS if waiting > CAPACITY_BLOCKS else 0
            slot = (self._read + overrun) % CAPACITY_BLOCKS
            self._read += overrun + 1
            arrived, overflowed, late, concealed = self._notes[slot]
            return Block(
                self._slots[slot].copy(), arrived, overrun * self.block_seconds, overflowed, late, concealed
            )
