"""From a tick of all the room's channels to one that is best to listen to, and where its sound comes from."""

import numpy as np
from scipy import fft

from talkstick.engine.frontend.audit import Audit
from talkstick.engine.frontend.downmix import Downmix
from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import HOP_SAMPLES, TICK_SAMPLES, WINDOW, WINDOW_SAMPLES
from talkstick.engine.frontend.recent import Tick
from talkstick.engine.interface import SAMPLE_RATE, Floats, Integers
from talkstick.engine.kernels.place import BAND_BINS, BANDS, signature

BINS = slice(8, 8 + BANDS * BAND_BINS)  # 250 to 6250 Hz
_RELEASE = 0.6  # of a channel's level, from one tick to the next
_FLOOR_RISE = 1.02  # a tick
_RAMP = np.minimum(np.arange(TICK_SAMPLES, dtype=np.float32) / HOP_SAMPLES, 1)


class Microphones:
    """An automatic mixer that shares the gain by level: equal channels give their mean, a seat's its own."""

    def __init__(self, channels: int, front: FrontEndModels) -> None:
        self.channels = channels
        self._wiring, self._audit = Downmix(SAMPLE_RATE, channels), Audit(channels, front)
        self._tail = np.zeros((channels, WINDOW_SAMPLES - HOP_SAMPLES), np.float32)
        self._pairs = channel_pairs(channels)
        self._past = np.zeros(BANDS * BAND_BINS, np.float32)
        self._diffuse = np.zeros((channels + 2 * len(self._pairs) + 1, BANDS), np.float32)
        self._levels, self._floors = np.zeros(channels, np.float32), np.full(channels, np.inf, np.float32)
        self._gains = np.full(channels, 1 / channels, np.float32)
        self._known = np.zeros(channels, bool)  # the channels that have been live
        self._only: int | None = None  # the one that has carried all sound, as long as there is one
        self._differ = False

    def __call__(self, tick: Floats, *, steady: bool = False) -> Tick:
        """The mix of `tick` [samples, channels], and its signature unless all channels carry the same.

        An echo canceller needs a path that stays, so while it is `steady` the mix is the plain mean.
        """
        if self.channels == 1:
            return Tick(tick[:, 0])
        if not self._differ:
            if self._only is None and tick.any():
                self._only = int(tick.any(axis=0).argmax())
            if _copies(tick, only := np.ascontiguousarray(tick[:, self._only or 0])):
                return Tick(only)
            self._differ = True
        sound = np.ascontiguousarray(tick.T)
        joined = np.concatenate((self._tail, sound), axis=1)
        self._tail = joined[:, TICK_SAMPLES:]
        windows = np.lib.stride_tricks.sliding_window_view(joined, WINDOW_SAMPLES, axis=1)[:, ::HOP_SAMPLES]
        spectra = np.ascontiguousarray(fft.rfft(windows * WINDOW)[..., BINS].transpose(1, 0, 2))
        parts = spectra.view(np.float32)
        power = np.einsum("tcf,tcf->c", parts, parts)
        wanted = self._audit(sound, power)
        spectra[:, ~wanted] = 0
        self._wiring.observe(sound)
        shares = self._share(power, wanted)
        before, self._gains = (
            self._gains,
            self._wiring.signs * (np.float32(wanted / wanted.sum()) if steady else shares),
        )
        mix = before @ sound + _RAMP * ((self._gains - before) @ sound)
        # One that comes on alone is a track of its own, and changes nothing for the others.
        joined_in = self._wiring.live & ~self._known & (power < power.sum() / 2)
        self._known |= self._wiring.live
        if joined_in.any():
            self._diffuse[:] = 0
        return Tick(
            mix, signature(spectra, self._pairs, self._past, self._diffuse).ravel(), bool(joined_in.any())
        )

    def _share(self, power: Floats, wanted: np.ndarray) -> Floats:
        """Each channel's gain, by its level over its own steady noise."""
        self._floors = np.where(
            power > 0, np.minimum(power, self._floors * np.float32(_FLOOR_RISE)), self._floors
        )
        self._levels = np.maximum((power - 2 * self._floors).clip(0), _RELEASE * self._levels) * wanted
        # Between words the mixer rests where it was, so that the room's noise does not change.
        resting = abs(self._gains) * wanted
        levels = self._levels + resting * np.where(resting > 0, np.minimum(self._floors, power), 0).sum()
        levels = levels if levels.any() else wanted
        return np.asarray(levels / levels.sum(), np.float32)


def channel_pairs(channels: int) -> Integers:
    """Pairs each channel with its neighbour and its opposite [pairs, 2], which keeps the cost linear."""
    pairs = {
        tuple(sorted((c, (c + step) % channels))) for c in range(channels) for step in (1, channels // 2)
    }
    return np.array(sorted(pair for pair in pairs if pair[0] != pair[1]), np.int64).reshape(-1, 2)


def _copies(tick: Floats, only: Floats) -> bool:
    """Whether every channel is silent, a copy of `only`, or its inverse."""
    return all(not each.any() or (each == only).all() or (each == -only).all() for each in tick.T)
