"""Overlapping frames, every 10 ms, from a stream of samples."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from talkstick.engine.interface import Floats

Indices = NDArray[np.int64]

FRAMES_PER_SECOND = 100
# Below the rounding noise of 16-bit audio; digital zero gets this level.
SILENCE_DB = -120.0


class Framer:
    """Frame i is centred on the stretch from i to i + 1 hundredths of a second."""

    def __init__(self, rate: int, window_seconds: float) -> None:
        self._hop = rate // FRAMES_PER_SECOND
        self._window = round(rate * window_seconds)
        self._kept = np.zeros((self._window - self._hop) // 2, np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """The frames [T, window] that `samples` complete, each without its DC offset."""
        stream = np.concatenate([self._kept, samples], dtype=np.float32)
        if len(stream) < self._window:
            self._kept = stream
            return np.empty((0, self._window), np.float32)
        frames = sliding_window_view(stream, self._window)[:: self._hop]
        self._kept = stream[len(frames) * self._hop :]
        centred: Floats = frames - frames.mean(axis=1, keepdims=True)
        return centred


def energy_db(frames: Floats) -> Floats:
    """The short-time energy [T] of `frames` [T, window], in dB of full scale."""
    levels: Floats = 10 * np.log10(np.maximum(np.mean(frames**2, axis=1), 10 ** (SILENCE_DB / 10)))
    return levels


def power_spectra(frames: Floats, size: int) -> Floats:
    """Hamming-windowed power spectra [T, size / 2 + 1]."""
    spectra = np.fft.rfft(frames * np.hamming(frames.shape[1]).astype(np.float32), size)
    return np.asarray(spectra.real**2 + spectra.imag**2 + 10 ** (SILENCE_DB / 10), np.float32)
