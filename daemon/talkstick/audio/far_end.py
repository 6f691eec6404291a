"""The far end of a call, from a stream with a clock of its own, lined up with the room's sound."""

import numpy as np

from talkstick.audio.ring import BLOCK_SECONDS, CAPACITY_BLOCKS, Ring
from talkstick.audio.stream import Stream
from talkstick.engine.interface import SAMPLE_RATE, Floats

# An echo canceller can remove only what it has already been given. The streams' clocks are known to
# about 20 ms, so the far end is put this much before its time.
LEAD_SECONDS = 0.06
# Each jump costs the canceller a moment, so the streams may drift this far before there is one.
TOLERANCE_SECONDS = 0.03
# The room's sound waits for a far end that is no later than this.
PATIENCE_SECONDS = 0.4
KEPT_SAMPLES = round(CAPACITY_BLOCKS * BLOCK_SECONDS * SAMPLE_RATE)


class Follower:
    """Gives, for any stretch of the ring's clock, exactly as many samples of the far end as are asked for."""

    def __init__(self) -> None:
        self._stream: Stream | None = None
        self._kept = np.empty(0, np.float32)
        self._next: int | None = None

    @property
    def arrived(self) -> float:
        return self._stream.arrived if self._stream else 0.0

    def collect(self, ring: Ring | None) -> Floats:
        """Take what has come, and return it. Without a ring, all is forgotten."""
        fresh = np.empty(0, np.float32)
        if ring is None:
            self._stream, self._kept = None, fresh
        while ring and (block := ring.get()):
            if not (self._stream and self._stream.continues_with(ring, block)):
                self._stream, self._kept, self._next = Stream(ring, None), fresh[:0], None
            self._stream.add(block)
            fresh = self._stream.convert()[:, 0]
            self._kept = np.concatenate([self._kept[-KEPT_SAMPLES:], fresh])
        return fresh

    def ready(self, start: float, now: float) -> int | None:
        """How many samples there are for the room's sound from `start` on. None if no more are expected."""
        if not self._stream or self._stream.time_of(self._stream.converted) < now - PATIENCE_SECONDS:
            return None
        return max(0, self._stream.converted - self._position(self._stream, start))

    def take(self, start: float, count: int) -> Floats | None:
        """What goes with `count` samples of the room from `start` on. What has not come is silence."""
        if not self._stream:
            return None
        first = self._position(self._stream, start)
        self._next = first + count
        first -= self._stream.converted - len(self._kept)
        far = np.zeros(count, np.float32)
        known = self._kept[max(first, 0) : max(first + count, 0)]
        far[max(-first, 0) :][: len(known)] = known
        return far

    def _position(self, stream: Stream, start: float) -> int:
        due = round((start + LEAD_SECONDS - stream.time_of(0)) * SAMPLE_RATE)
        if self._next is None or abs(self._next - due) > TOLERANCE_SECONDS * SAMPLE_RATE:
            return due
        return self._next
