"""Speaker change detection: the GLR's localized search (Kwon and Narayanan), with the BIC penalty (TNO)."""

import numpy as np

from talkstick.engine.interface import Floats
from talkstick.engine.kernels.glr import bic_penalty, gish_distance, moments

_SIDE_TICKS = 5  # Fewer frames than this on a side do not pin down a covariance.
_PLACE_TICKS = 3
_MOVED = 0.3  # a cosine
_CLEAR = 4.0  # the norm of a signature


def find_change(cepstra: Floats, penalty_weight: float) -> int | None:
    """The tick at which another voice starts in `cepstra` [ticks, frames, D]."""
    running = np.cumsum([moments(frames) for frames in cepstra], axis=0)
    candidates = range(_SIDE_TICKS, len(cepstra) - _SIDE_TICKS + 1)
    distances = [gish_distance(running[tick - 1], running[-1] - running[tick - 1]) for tick in candidates]
    penalty = penalty_weight * bic_penalty(cepstra.shape[2], running[-1, 0, 0])
    return candidates[int(np.argmax(distances))] if distances and max(distances) > penalty else None


def find_move(signatures: Floats) -> int | None:
    """The tick from which `signatures` [ticks, D] come from another place."""
    if len(signatures) < 2 * _PLACE_TICKS or not signatures.any():
        return None
    running = np.cumsum(signatures, axis=0)
    before = running[_PLACE_TICKS - 1 : len(running) - _PLACE_TICKS]
    after = running[-1] - before
    first, second = np.sqrt(np.vecdot(before, before)), np.sqrt(np.vecdot(after, after))
    apart = (np.vecdot(before, after) < _MOVED * first * second) & (np.minimum(first, second) > _CLEAR)
    return _PLACE_TICKS + int(((first + second) * apart).argmax()) if apart.any() else None
