"""Many channels to one, where a plain mean would fail: a channel may be dead, inverted or late."""

import numpy as np

from talkstick.engine.arrays import Floats
from talkstick.engine.frontend.alignment import CLEAR_PEAK, Alignment

UPDATE_SECONDS = 0.1
MEMORY_SECONDS = 30.0


class Downmix:
    """The mean of the live channels that are in step with the loudest one, in phase.

    The weights change at fixed sample counts and come from the past alone, so there is no delay
    and the output does not depend on how the input is cut.
    """

    def __init__(self, rate: int, channels: int) -> None:
        self._stretch = np.empty((round(UPDATE_SECONDS * rate), channels), np.float32)
        self._filled = 0
        self._alignment = Alignment(channels, len(self._stretch), 1 - UPDATE_SECONDS / MEMORY_SECONDS)
        self._weights = np.full(channels, 1 / channels, np.float32)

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
                self._learn()
        return mono

    def _learn(self) -> None:
        alignment = self._alignment
        alignment.observe(self._stretch.T)
        mixed = alignment.live & (alignment.peaks > CLEAR_PEAK) & (alignment.lags == 0)
        if mixed.any():
            self._weights = (alignment.signs * mixed / mixed.sum()).astype(np.float32)
