"""An unbroken run of a ring's blocks, at the engine's rate and placed on the ring's clock."""

from collections import deque

import numpy as np

from talkstick.audio.convert import Converter
from talkstick.audio.ring import BLOCK_SECONDS, Block, Ring
from talkstick.engine.interface import SAMPLE_RATE, Floats

# Long enough to hold a block that came on time. A stream that has slipped is misplaced for this long.
CLOCK_MEMORY_SECONDS = 1.5


class Stream:
    """Blocks come late by varying amounts and never early, so the earliest of the latest few tell the time.

    That follows a device whose clock drifts, or which loses sound without saying so.
    """

    def __init__(self, ring: Ring, columns: list[int] | None) -> None:
        """Of the ring's channels, it gives these `columns`; for None, the mean of all."""
        self.ring = ring
        self.arrived = 0.0
        self.converted = 0
        """How many samples `convert` has given."""
        self._columns = columns
        self._converter = Converter(ring.rate, len(columns) if columns else 1)
        self._seconds = 0.0
        self._starts: deque[float] = deque(maxlen=round(CLOCK_MEMORY_SECONDS / BLOCK_SECONDS))
        self._held: list[Floats] = []

    @property
    def held_seconds(self) -> float:
        """How much waits for `convert`."""
        return len(self._held) * BLOCK_SECONDS

    def continues_with(self, ring: Ring, block: Block) -> bool:
        return ring is self.ring and not (block.overflowed or block.overrun_seconds)

    def add(self, block: Block) -> Floats:
        """Returns the wanted channels of the block, at its own rate."""
        self.arrived = block.arrived
        self._seconds += self.ring.block_seconds
        self._starts.append(block.captured - self._seconds)
        frames = block.frames
        if self._columns is None:
            frames = frames @ np.full((self.ring.channels, 1), 1 / self.ring.channels, np.float32)
        elif self._columns != list(range(self.ring.channels)):
            frames = frames.take(self._columns, axis=1)
        self._held.append(frames)
        return frames

    def convert(self) -> Floats:
        """All that was added since the last call, which must be something, as [frames, columns]."""
        held, self._held = self._held, []
        samples = self._converter(held[0] if len(held) == 1 else np.concatenate(held))
        self.converted += len(samples)
        return samples

    def time_of(self, position: int) -> float:
        """When the converted sample with this number was heard."""
        return min(self._starts) + position / SAMPLE_RATE
