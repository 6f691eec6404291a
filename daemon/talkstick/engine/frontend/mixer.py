"""An automatic mixer: a delay-and-sum beamformer whose channels share the gain by their levels."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.frontend.alignment import MOST_LAG_SAMPLES, Alignment
from talkstick.engine.frontend.features import HOP_SAMPLES, TICK_SAMPLES

# From one tick to the next, the beam keeps this share of the past, and a channel's level at least this share.
BEAM_RETENTION = 0.7
LEVEL_RETENTION = 0.6
# A channel's noise floor is the least power that it has had, raised by this factor at every tick.
FLOOR_RISE = 1.02
# Its level is its power over this many times that floor.
FLOOR_MARGIN = 2.0
# A channel counts as active for this long after its power was this many times its floor.
ACTIVE_TICKS, ACTIVE_POWER_RATIO = 15, 8.0
# A steady mix cannot follow a voice. So it leaves out the channels that have mostly been a close copy of
# the reference, by their GCC's peak, at a longer lag than this. They would cancel its higher frequencies.
COPY_PEAK, STEADY_LAG_SAMPLES = 0.5, 3

_CROSSFADE = np.minimum(np.arange(TICK_SAMPLES, dtype=np.float32) / HOP_SAMPLES, 1)


class Mixer:
    """An array's channels are added in step for whoever speaks, and a seat's microphone gets most gain.

    The mix is `MOST_LAG_SAMPLES` late.
    """

    def __init__(self, channels: int) -> None:
        self._alignment = Alignment(channels, TICK_SAMPLES, BEAM_RETENTION)
        self._levels, self._floors = np.zeros(channels, np.float32), np.full(channels, np.inf, np.float32)
        self._gains, self._lags = np.full(channels, 1 / channels, np.float32), np.zeros(channels, np.int64)
        self._quiet_ticks = np.full(channels, ACTIVE_TICKS)
        self._apart_ticks = np.zeros(channels, np.int64)  # those as such a copy, less the others

    @property
    def live(self) -> np.ndarray:
        """Which channels are connected."""
        return self._alignment.live

    @property
    def active(self) -> np.ndarray:
        """Which channels have just carried more than their noise."""
        return self._quiet_ticks < ACTIVE_TICKS

    def __call__(self, sound: Floats, power: Floats, wanted: np.ndarray, *, steady: bool) -> Floats:
        """Mixes the last tick of `sound` [channels, samples], in which each channel has this `power`."""
        alignment = self._alignment
        alignment.observe(sound[:, -TICK_SAMPLES:], wanted)
        apart = (alignment.peaks > COPY_PEAK) & (abs(alignment.lags) > STEADY_LAG_SAMPLES)
        self._apart_ticks += np.where(apart, 1, -1) * (self._quiet_ticks == 0)
        shares, lags = self._share(power, wanted), alignment.lags.copy()
        if steady:
            close = wanted & (self._apart_ticks <= 0)
            mixed = close if close.any() else wanted
            shares, lags = (mixed / mixed.sum()).astype(np.float32), 0 * lags
        before = _sum(sound, self._gains, self._lags)
        self._gains, self._lags = alignment.signs * shares, lags
        return np.asarray(before + _CROSSFADE * (_sum(sound, self._gains, self._lags) - before))

    def _share(self, power: Floats, wanted: np.ndarray) -> Floats:
        """Each channel's gain, by its level over its own steady noise."""
        risen = self._floors * np.float32(FLOOR_RISE)
        self._floors = np.where(power > 0, np.minimum(power, risen), self._floors)
        self._quiet_ticks = np.where(power > ACTIVE_POWER_RATIO * self._floors, 0, self._quiet_ticks + 1)
        above = (power - FLOOR_MARGIN * self._floors).clip(0)
        self._levels = np.maximum(above, LEVEL_RETENTION * self._levels) * wanted
        # Between words the mixer rests where it was, so that the room's noise does not change.
        resting = abs(self._gains) * wanted
        levels = self._levels + resting * np.where(resting > 0, np.minimum(self._floors, power), 0).sum()
        levels = levels if levels.any() else wanted
        return np.asarray(levels / levels.sum(), np.float32)


def _sum(sound: Floats, gains: Floats, lags: Integers) -> Floats:
    """The last tick's weighted sum, with each channel moved forward by its lag."""
    starts = sound.shape[1] - TICK_SAMPLES - MOST_LAG_SAMPLES + lags
    return np.asarray(gains @ sliding_window_view(sound, TICK_SAMPLES, axis=1)[np.arange(len(lags)), starts])
