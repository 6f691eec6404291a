"""The segmentation network's first layer, computed once for sound that several windows share.

The layer normalises the window, convolves it, and pools the magnitudes. Convolution is linear, so the raw
samples can be convolved instead, and the window's own mean and deviation applied to the result.
"""

from functools import lru_cache

import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.kernels import kernel

STRIDE = 10
POOL = 3

_BLOCK_SAMPLES = SAMPLE_RATE // 10  # Windows share their blocks if they start a multiple of this apart.
_KEPT_BLOCKS = 140  # two streams' windows, and two steps of each


class SincLayer:
    """From samples to [frames, filters]. What it remembers changes the time taken, and never the result."""

    def __init__(self, filters: Floats, norm: Floats) -> None:
        """`filters` are [filters, taps], and `norm` the normalisation's gain, bias and epsilon."""
        self._filters, self._sums = filters, filters.sum(axis=1)
        self._gain, self._bias, self._epsilon = norm.tolist()
        self._block = lru_cache(_KEPT_BLOCKS)(self._convolve)

    def __call__(self, samples: Floats, mean: float, variance: float) -> Floats:
        """`mean` and `variance` are those of the window."""
        samples = np.asarray(samples, np.float32)
        count, taps = self._filters.shape
        scale = self._gain / (variance + self._epsilon) ** 0.5
        offsets = (self._bias - scale * mean) * self._sums
        pooled = np.zeros((((len(samples) - taps) // STRIDE + 1) // POOL, count), np.float32)
        for start in range(0, len(samples) - taps + 1, _BLOCK_SAMPLES):
            block = self._block(samples[start : start + _BLOCK_SAMPLES + taps - STRIDE].tobytes())
            _pool(block, start // STRIDE, np.float32(scale), offsets, pooled)
        return pooled

    def _convolve(self, block: bytes) -> Floats:
        windows = np.lib.stride_tricks.sliding_window_view(
            np.frombuffer(block, np.float32), self._filters.shape[1]
        )
        return np.ascontiguousarray(windows[::STRIDE]) @ self._filters.T


@kernel
def _pool(block: Floats, first: int, scale: np.float32, offsets: Floats, pooled: Floats) -> None:
    """Raise `pooled` to the magnitudes of `block`, whose rows are the frames from `first` on."""
    for row in range(min(len(block), POOL * len(pooled) - first)):
        frame, highest = block[row], pooled[(first + row) // POOL]
        for channel in range(len(offsets)):
            highest[channel] = max(highest[channel], abs(scale * frame[channel] + offsets[channel]))
