"""Finds channels that carry another one's sound too late to be mixed with it, as over a wireless link."""

import numpy as np

from talkstick.engine.arrays import Floats
from talkstick.engine.frontend.features import TICK_FRAMES

ONSET_BANDS = 6
# A delay from 40 ms on is more than a room explains. Up to 0.75 s is looked for.
LEAST_LATE_FRAMES, MOST_LATE_FRAMES = 4, 75
# A channel is late if its onsets correlate with another's by this much more at such a delay than without.
# It stays so until half of that is left.
LATE_CORRELATION = 0.3
# A change of level counts up to this much, so that no single onset decides.
MOST_ONSET_NATS = 1.5
# Unrelated channels correlate by chance while there are few onsets, so this much more is assumed of each.
PRIOR_SQUARED_NATS = 500.0
RETENTION = 0.99  # of the correlations, from one tick to the next


class Lateness:
    """`follows[c, e]` says that channel c repeats channel e."""

    def __init__(self, channels: int) -> None:
        self._levels: Floats | None = None  # of the last two frames
        self._onsets = np.zeros((channels, MOST_LATE_FRAMES + TICK_FRAMES, ONSET_BANDS), np.float32)
        self._products = np.zeros((channels, channels, MOST_LATE_FRAMES + 1), np.float32)
        self.follows = np.zeros((channels, channels), bool)

    def observe(self, powers: Floats) -> None:
        """Learns from a tick's power spectra [channels, frames, bins]."""
        channels = len(powers)
        bands = powers.reshape(channels, TICK_FRAMES, ONSET_BANDS, -1).sum(axis=3)
        levels = np.log(bands + np.float32(1e-6))
        joined = np.concatenate((levels[:, :2] if self._levels is None else self._levels, levels), axis=1)
        self._levels = levels[:, -2:]
        onsets = (levels - joined[:, :-2]).clip(-MOST_ONSET_NATS, MOST_ONSET_NATS)
        self._onsets = np.concatenate((self._onsets[:, TICK_FRAMES:], onsets), axis=1)
        flat = self._onsets.reshape(channels, -1)
        # Each channel's tick at every delay [channels, delays, values], the shortest delay first.
        past = np.lib.stride_tricks.sliding_window_view(flat, TICK_FRAMES * ONSET_BANDS, axis=1)
        past = past[:, ::-ONSET_BANDS]
        self._products *= np.float32(RETENTION)
        self._products += (past[:, 0] @ past.reshape(-1, past.shape[2]).T).reshape(self._products.shape)
        norms = np.sqrt(self._products[..., 0].diagonal() + PRIOR_SQUARED_NATS)
        prompt, late = np.split(self._products, [LEAST_LATE_FRAMES], axis=2)
        excess = (late.max(axis=2) - prompt.max(axis=2).clip(0)) / np.outer(norms, norms)
        self.follows = excess > np.where(self.follows, LATE_CORRELATION / 2, LATE_CORRELATION)
