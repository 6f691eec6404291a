"""Kwon and Narayanan's features (section 3): 32 mel cepstra from 33 channels at 8 kHz."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import soxr

from talkstick.baselines.framing import Framer, energy_db, power_spectra
from talkstick.engine.interface import SAMPLE_RATE, Floats

RATE_HZ = 8_000
WINDOW_SECONDS = 0.030
FFT_SIZE = 256
CHANNELS = 33
DIMENSIONS = 32


@dataclass(frozen=True, slots=True)
class Frames:
    """`cepstra` [T, 32], and what audio classification needs: energy and crossings per sample, both [T]."""

    cepstra: Floats
    energy_db: Floats
    zero_crossings: Floats


class MelCepstra:
    """A stream of 16 kHz samples in, frames out."""

    def __init__(self) -> None:
        self._resampler = soxr.ResampleStream(SAMPLE_RATE, RATE_HZ, 1)
        self._framer = Framer(RATE_HZ, WINDOW_SECONDS)
        self._filters, self._cosines = _transforms()

    def __call__(self, samples: Floats, *, last: bool = False) -> Frames:
        frames = self._framer(self._resampler.resample_chunk(samples, last=last))
        return Frames(
            cepstra=np.log(power_spectra(frames, FFT_SIZE) @ self._filters) @ self._cosines,
            energy_db=energy_db(frames),
            zero_crossings=np.diff(np.signbit(frames), axis=1).mean(axis=1, dtype=np.float32),
        )


@cache
def _transforms() -> tuple[Floats, Floats]:
    """The mel filters [bins, 33], and the cosine transform [33, 32] without c0, which is only loudness."""
    import scipy.fft

    corners_hz = np.geomspace(700, 700 + RATE_HZ / 2, CHANNELS + 2) - 700  # evenly spaced in mels
    bins_hz = np.fft.rfftfreq(FFT_SIZE, 1 / RATE_HZ)
    filters = np.array(
        [np.interp(bins_hz, corners_hz, peak) for peak in np.eye(CHANNELS + 2)[1:-1]], np.float32
    )
    cosines = scipy.fft.dct(np.eye(CHANNELS, dtype=np.float32), norm="ortho")[:, 1 : 1 + DIMENSIONS]
    return np.ascontiguousarray(filters.T), np.ascontiguousarray(cosines)
