"""From samples to what the models read: a mel spectrum, levelled, every 10 ms."""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft

from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.kernels.evidence import TICKS_PER_SECOND as TICKS_PER_SECOND
from talkstick.engine.kernels.levels import above_floor, decaying_peak

HOP_SAMPLES = 160
WINDOW_SAMPLES = 512
TICK_SAMPLES = SAMPLE_RATE // TICKS_PER_SECOND
TICK_FRAMES = TICK_SAMPLES // HOP_SAMPLES
MEL_CHANNELS = 64
NOISE_BANDS = 16
CEPSTRA = 30

DB = float(np.log(10) / 10)  # nats of power
_PEAK_FALL_DB = 0.06  # a frame
_FLOOR_RISE_DB = 0.04  # a frame
_RANGE_DB = 60  # Whatever lies further under the peak is cut off, so empty bands always look the same.
_EMPTY_DB = 6  # over the bottom of that range
_NOTHING = 1e-12  # Power far under that of 16-bit rounding.
_TELEPHONE_RATE = 8_000
_TELEPHONE_CHANNELS = slice(5, 45)  # 300 to 3400 Hz
_TREBLE_CHANNELS = slice(53, None)  # from 4700 Hz
_UNIT_DB = 15
_MIDDLE = 2  # units under the peak

WINDOW = np.hanning(WINDOW_SAMPLES + 1)[:-1].astype(np.float32)
_DCT = np.ascontiguousarray(fft.dct(np.eye(MEL_CHANNELS, dtype=np.float32), norm="ortho")[:, 1 : CEPSTRA + 1])
_BANDS = np.repeat(np.eye(NOISE_BANDS, dtype=np.float32), MEL_CHANNELS // NOISE_BANDS, axis=0)


def narrow_band(samples: Floats) -> Floats:
    """What is left of `samples` after a telephone's sample rate."""
    slow = soxr.resample(samples, SAMPLE_RATE, _TELEPHONE_RATE)
    return np.asarray(soxr.resample(slow, _TELEPHONE_RATE, SAMPLE_RATE))


def mel_filters() -> Floats:
    """The filter bank [bins, MEL_CHANNELS]. It starts above the bins that a DC offset reaches."""
    import librosa  # Slow to load, so the bank travels in the model file and only training comes here.

    bank = librosa.filters.mel(
        sr=SAMPLE_RATE, n_fft=WINDOW_SAMPLES, n_mels=MEL_CHANNELS, fmin=50, fmax=7600, htk=True, norm=None
    )
    return np.ascontiguousarray(bank.T, dtype=np.float32)


def mel_power(samples: Floats, filters: Floats) -> Floats:
    """The mel power spectrum [T, MEL_CHANNELS] of every whole window in `samples`."""
    count = (len(samples) - WINDOW_SAMPLES) // HOP_SAMPLES + 1
    samples = np.ascontiguousarray(samples, np.float32)
    windows = np.ndarray((count, WINDOW_SAMPLES), np.float32, samples, strides=(4 * HOP_SAMPLES, 4))
    spectrum = fft.rfft(windows * WINDOW)
    power: Floats = (spectrum.real**2 + spectrum.imag**2) @ filters
    return power


@dataclass(frozen=True, slots=True)
class Frames:
    """`spectrum` [T, MEL_CHANNELS] against the recent peak and `contrast` [T, NOISE_BANDS] against the noise.

    Both are logarithmic and scaled to about ±1.
    """

    spectrum: Floats
    contrast: Floats

    @property
    def stacked(self) -> Floats:
        """Both side by side, as the speech detector reads them."""
        return np.concatenate((self.spectrum, self.contrast), axis=1)

    @property
    def cepstra(self) -> Floats:
        """Mel cepstra [T, CEPSTRA], without the loudness term."""
        return np.asarray(self.spectrum @ _DCT)

    @property
    def bandwidth(self) -> tuple[bool, float]:
        """Whether all that a telephone line cuts off is empty, and the share of the whole spectrum that is.

        A noise suppressor, a gate or a codec empties more of it.
        """
        empty = self.spectrum < _MIDDLE + (_EMPTY_DB - _RANGE_DB) / _UNIT_DB
        return bool(empty[:, _TREBLE_CHANNELS].all()), np.count_nonzero(empty) / empty.size


class Leveller:
    """Takes the gain out of a stream of mel power spectra."""

    def __init__(self) -> None:
        self._peak = float(np.log(_NOTHING))
        self._smooth = np.zeros(NOISE_BANDS, np.float32)
        self._floor = np.full(NOISE_BANDS, np.inf, np.float32)

    def __call__(self, power: Floats) -> Frames:
        loudness = np.log(power[:, _TELEPHONE_CHANNELS].sum(axis=1) + np.float32(_NOTHING))
        peak = decaying_peak(loudness, self._peak, _PEAK_FALL_DB * DB)
        self._peak = float(peak[-1])
        relative = power * np.exp(-peak)[:, None] + np.float32(np.exp(-_RANGE_DB * DB))
        bands = np.log(relative @ _BANDS) + peak[:, None]
        contrast = above_floor(
            bands, loudness > np.log(100 * _NOTHING), self._smooth, self._floor, _FLOOR_RISE_DB * DB
        )
        scale = np.float32(1 / (_UNIT_DB * DB))
        return Frames(np.log(relative) * scale + np.float32(_MIDDLE), contrast * scale)
