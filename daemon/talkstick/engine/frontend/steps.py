"""Cuts a stream into equal steps, so that nothing depends on the blocks that it came in."""

from collections.abc import Iterator

import numpy as np

from talkstick.engine.interface import Floats


class Steps:
    """`waiting` holds the samples that do not fill a step yet."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.waiting: Floats = np.empty(0, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """The steps [N, size] that `samples` complete."""
        stream = np.concatenate((self.waiting, samples), dtype=np.float32)
        whole = len(stream) - len(stream) % self._size
        self.waiting = stream[whole:].copy()
        return stream[:whole].reshape(-1, self._size)


class Ticks:
    """The same for the room's channels, whose number may change, and the far end beside them."""

    def __init__(self, size: int) -> None:
        self._room, self._far = np.zeros((size, 1), np.float32), np.zeros(size, np.float32)
        self.waiting = 0  # samples that do not fill a step yet

    @property
    def channels(self) -> int:
        return self._room.shape[1]

    def __call__(self, room: Floats, far: Floats | None) -> Iterator[tuple[Floats, Floats]]:
        """The steps that `room` [frames, channels] completes. Each holds until the next."""
        if len(room) and room.shape[1] != self.channels:
            self._room = np.repeat(self._room[:, :1], room.shape[1], axis=1)
        done = 0
        while count := min(len(room) - done, len(self._far) - self.waiting):
            part, free = slice(done, done + count), slice(self.waiting, self.waiting + count)
            self._room[free], self._far[free] = room[part], 0 if far is None else far[part]
            done, self.waiting = part.stop, free.stop % len(self._far)
            if not self.waiting:
                yield self._room, self._far

    def skip(self, samples: int) -> int:
        """Let `samples` pass after silence. Returns the number of steps that they complete."""
        steps, self.waiting = divmod(self.waiting + samples, len(self._far))
        return steps
