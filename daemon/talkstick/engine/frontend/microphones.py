"""Turns a tick of all the room's channels into one channel, and into the signature of its place."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import HOP_SAMPLES, TICK_SAMPLES, WINDOW, WINDOW_SAMPLES
from talkstick.engine.frontend.lateness import Lateness
from talkstick.engine.frontend.mixer import Mixer
from talkstick.engine.frontend.recent import Tick
from talkstick.engine.frontend.selection import ChannelSelection
from talkstick.engine.kernels.place import BAND_BINS, BANDS, signature

BINS = slice(8, 8 + BANDS * BAND_BINS)  # 250 to 6250 Hz


class Microphones:
    """Leaves out the channels that hold only noise or a late copy, mixes the rest, and compares them."""

    def __init__(self, channels: int, front: FrontEndModels) -> None:
        self.channels = channels
        self._selection, self._lateness = ChannelSelection(channels, front), Lateness(channels)
        self._mixer, self._pairs = Mixer(channels), channel_pairs(channels)
        self._tail = np.zeros((channels, WINDOW_SAMPLES - HOP_SAMPLES), np.float32)
        self._past_power = np.zeros(BANDS * BAND_BINS, np.float32)
        self._diffuse = np.zeros((channels + 2 * len(self._pairs) + 1, BANDS), np.float32)
        self._known = np.zeros(channels, bool)  # the channels that have been live
        self._only: int | None = None  # the one that has carried all sound, as long as there is one
        self._differ = False

    def __call__(self, tick: Floats, *, steady: bool = False) -> Tick:
        """The mix of `tick` [samples, channels], and its signature unless all channels carry the same.

        An echo canceller needs a path that does not change, and asks for a `steady` mix.
        """
        if self.channels == 1:
            return Tick(tick[:, 0])
        if not self._differ:
            if self._only is None and tick.any():
                self._only = int(tick.any(axis=0).argmax())
            if _copies(tick, only := np.ascontiguousarray(tick[:, self._only or 0])):
                return Tick(only)
            self._differ = True
        joined = np.concatenate((self._tail, tick.T), axis=1)
        self._tail = joined[:, TICK_SAMPLES:]
        windows = sliding_window_view(joined, WINDOW_SAMPLES, axis=1)[:, ::HOP_SAMPLES]
        spectra = fft.rfft(windows * WINDOW)[..., BINS]
        powers = spectra.real**2 + spectra.imag**2
        power, followed = powers.sum(axis=(1, 2)), self._lateness.follows
        self._lateness.observe(powers)
        wanted = self._selection(joined[:, -TICK_SAMPLES:], power)
        # A late channel is still heard while the early one is quiet, since it may have a speaker of its own.
        prompt = wanted & ~(self._lateness.follows @ (wanted & self._mixer.active))
        wanted = prompt if prompt.any() else wanted
        mix = self._mixer(joined, power, wanted, steady=steady)
        # A channel that comes on alone is a track of its own, and changes nothing for the others.
        joined_in = self._mixer.live & ~self._known & (power < power.sum() / 2)
        self._known |= self._mixer.live
        if rewired := bool(joined_in.any() or (followed != self._lateness.follows).any()):
            self._diffuse[:] = 0
        spectra[~wanted] = 0
        by_frame = np.ascontiguousarray(spectra.transpose(1, 0, 2))
        return Tick(mix, signature(by_frame, self._pairs, self._past_power, self._diffuse).ravel(), rewired)


def channel_pairs(channels: int) -> Integers:
    """Pairs each channel with its neighbour and its opposite [pairs, 2], which keeps the cost linear."""
    pairs = {
        tuple(sorted((c, (c + step) % channels))) for c in range(channels) for step in (1, channels // 2)
    }
    return np.array(sorted(pair for pair in pairs if pair[0] != pair[1]), np.int64).reshape(-1, 2)


def _copies(tick: Floats, only: Floats) -> bool:
    """Whether every channel is silent, a copy of `only`, or its inverse."""
    return all(not each.any() or (each == only).all() or (each == -only).all() for each in tick.T)
