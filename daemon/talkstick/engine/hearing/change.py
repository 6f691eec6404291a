"""Speaker change detection: the GLR's localized search (Kwon and Narayanan), with the BIC penalty (TNO)."""

import numpy as np

from talkstick.engine.interface import Doubles
from talkstick.engine.kernels.glr import bic_penalty, gish_distance

_SIDE_TICKS = 5  # Fewer frames than this on a side do not pin down a covariance.
_PENALTY_WEIGHT = 1.5


def find_change(moments: Doubles, earliest: int) -> int | None:
    """The tick, from `earliest` on, at which another voice starts, given each tick's `moments`."""
    running = np.cumsum(moments, axis=0)
    candidates = range(max(earliest, _SIDE_TICKS), len(moments) - _SIDE_TICKS + 1)
    distances = [gish_distance(running[tick - 1], running[-1] - running[tick - 1]) for tick in candidates]
    penalty = _PENALTY_WEIGHT * bic_penalty(moments.shape[1] - 1, running[-1, 0, 0])
    return candidates[int(np.argmax(distances))] if distances and max(distances) > penalty else None
