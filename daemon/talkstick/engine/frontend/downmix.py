"""Many channels to one, where a plain mean would fail: a channel may be dead or wired the wrong way round."""

import numpy as np

from talkstick.engine.interface import Floats

UPDATE_SECONDS = 0.1
MEMORY_SECONDS = 30.0
# A channel that correlates with the loudest one below this cancels it, and is turned over.
INVERTED_CORRELATION = -0.5
# A channel 40 dB below the loudest one is left out, so that it does not lower the level.
DEAD_POWER_RATIO = 1e-4


class Downmix:
    """The mean of the live channels, in phase.

    The weights change at fixed sample counts and come from the past alone, so there is no delay
    and the output does not depend on how the input is cut.
    """

    def __init__(self, rate: int, channels: int) -> None:
        self._stretch = np.empty((max(2, round(UPDATE_SECONDS * rate)), channels), np.float32)
        self._filled = 0
        self._scatter = np.zeros((channels, channels))
        self.signs = np.ones(channels, np.float32)
        self.live = np.zeros(channels, bool)
        self._weights = self.signs / channels

    def __call__(self, frames: Floats) -> Floats:
        """Mix [frames, channels] to [frames]."""
        if frames.shape[1] == 1:
            return frames[:, 0]
        mono = np.zeros(len(frames), np.float32)
        done = 0
        while done < len(frames):
            piece = frames[done : done + len(self._stretch) - self._filled]
            # Not a matrix product, whose rounding depends on the number of rows.
            for channel, weight in zip(piece.T, self._weights, strict=True):
                mono[done : done + len(piece)] += channel * weight
            self._stretch[self._filled : self._filled + len(piece)] = piece
            self._filled += len(piece)
            done += len(piece)
            if self._filled == len(self._stretch):
                self._filled = 0
                self.observe(self._stretch.T)
        return mono

    def observe(self, stretch: Floats) -> None:
        """Learn the wiring from `UPDATE_SECONDS` of sound [channels, frames]."""
        channels = np.array(stretch, np.float64, order="C")
        channels -= channels.mean(axis=1, keepdims=True)
        if not channels.any():
            return
        self._scatter = self._scatter * (1 - UPDATE_SECONDS / MEMORY_SECONDS) + channels @ channels.T
        power = self._scatter.diagonal()
        loudest = power.argmax()
        agreement = self._scatter[loudest] * self.signs * self.signs[loudest]
        self.signs[agreement < INVERTED_CORRELATION * np.sqrt(power * power[loudest])] *= -1
        self.live = live = power > DEAD_POWER_RATIO * power[loudest]
        self._weights = (self.signs * live / live.sum()).astype(np.float32)
