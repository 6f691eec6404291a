"""Each channel's delay and polarity against the loudest one, by generalised cross-correlation (GCC)."""

import numpy as np
from scipy import fft

from talkstick.engine.arrays import Floats

# The longest delay that is looked for: 6 ms, or 2 m of sound's way.
MOST_LAG_SAMPLES = 96
# The least peak of the coherence-weighted GCC that gives a delay. Unrelated channels reach about 0.07.
CLEAR_PEAK = 0.15
# Another channel becomes the reference when it has this many times its power.
REFERENCE_POWER_RATIO = 2.0
# A channel is turned over when its negative peaks outweigh its positive ones by this much.
INVERTING_PEAKS = 0.9
# No more than this is held in a polarity's favour, so that a channel that is rewired turns within seconds.
MOST_POLARITY_PEAKS = 10.0
# A channel 40 dB below the loudest one, over about half a minute, is dead.
DEAD_POWER_RATIO = 1e-4
LIVE_RETENTION = 0.997  # from one stretch to the next


class Alignment:
    """Learns from stretches of `samples`, and keeps the share `retention` of the past at each.

    `lags` are the samples by which each channel is later than the reference; each is the last one whose
    GCC had a clear peak, and `peaks` has the latest heights. `signs` is -1 for an inverted channel.
    """

    def __init__(self, channels: int, samples: int, retention: float) -> None:
        self._retention = np.float32(retention)
        self._window = np.hanning(samples).astype(np.float32)
        self._searched = np.arange(-MOST_LAG_SAMPLES, MOST_LAG_SAMPLES + 1)
        self._cross = np.zeros((channels, samples // 2 + 1), np.complex64)
        self._powers = np.zeros(self._cross.shape, np.float32)
        self._lasting_powers, self._polarities = np.zeros((2, channels))
        self._reference = 0
        self.lags = np.zeros(channels, np.int64)
        self.signs = np.ones(channels, np.float32)
        self.peaks, self.live = np.zeros(channels, np.float32), np.zeros(channels, bool)

    def observe(self, stretch: Floats, wanted: np.ndarray | bool = True) -> None:
        """Learns from [channels, samples]. Only a channel that is `wanted` can be the reference."""
        spectra = fft.rfft((stretch - stretch.mean(axis=1, keepdims=True)) * self._window)
        powers = spectra.real**2 + spectra.imag**2
        if not powers.any():
            return
        self._lasting_powers = LIVE_RETENTION * self._lasting_powers + powers.sum(axis=1)
        self.live = self._lasting_powers > DEAD_POWER_RATIO * self._lasting_powers.max()
        self._powers = self._retention * self._powers + powers
        totals = self._powers.sum(axis=1) * wanted
        if totals.max() > REFERENCE_POWER_RATIO * totals[self._reference]:
            self._reference = int(totals.argmax())
            self._cross[:] = self.lags[:] = 0
        self._cross = self._retention * self._cross + spectra * spectra[self._reference].conj()
        magnitudes = np.sqrt(self._powers)
        coherence = self._cross / (magnitudes * magnitudes[self._reference] + np.float32(1e-20))
        correlations = fft.irfft(coherence).take(self._searched, axis=1, mode="wrap")
        best = abs(correlations).argmax(axis=1)
        peaks = correlations[np.arange(len(best)), best] * self.signs * self.signs[self._reference]
        evidence = np.where(abs(peaks) > CLEAR_PEAK, peaks, 0)
        self._polarities = np.minimum(self._polarities + evidence, MOST_POLARITY_PEAKS)
        inverted = self._polarities < -INVERTING_PEAKS
        self.signs[inverted] *= -1
        self._polarities[inverted] *= -1
        self.peaks = np.where(inverted, -peaks, peaks)
        self.lags = np.where(self.peaks > CLEAR_PEAK, self._searched[best], self.lags)
