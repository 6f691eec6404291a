"""Speaker change detection: by the GLR with the BIC penalty, by the built-in embedding, and by place."""

import numpy as np

from talkstick.engine.interface import Floats
from talkstick.engine.kernels.glr import bic_penalty, gish_distance, moments
from talkstick.engine.kernels.score import NOISE_TICKS

_SIDE_TICKS = 5  # Fewer frames than this on a side do not pin down a covariance.
# Corrected cosines. One voice falls under the first in about one window of 50, and the second in one of 8.
_NEW_VOICE, _NEW_VOICE_AFTER_PAUSE = 0.35, 0.7
# A move takes this many ticks on each side, with a lower cosine and larger norms than these.
_PLACE_TICKS = 3
_MOVED_COSINE, _CLEAR_NORM = 0.3, 4.0


def find_change(cepstra: Floats, penalty_weight: float) -> int | None:
    """The tick at which another voice starts in `cepstra` [ticks, frames, D]."""
    running = np.cumsum([moments(frames) for frames in cepstra], axis=0)
    candidates = range(_SIDE_TICKS, len(cepstra) - _SIDE_TICKS + 1)
    distances = [gish_distance(running[tick - 1], running[-1] - running[tick - 1]) for tick in candidates]
    penalty = penalty_weight * bic_penalty(cepstra.shape[2], running[-1, 0, 0])
    return candidates[int(np.argmax(distances))] if distances and max(distances) > penalty else None


def find_new_voice(embeddings: Floats, pauses: np.ndarray, first: int, *, closed: bool) -> int | None:
    """The tick, from `first` on, at which the built-in `embeddings` [ticks, D] turn into another voice's.

    `pauses` marks the ticks that follow a pause.
    Unless the ticks are `closed`, a change at the last tick that can be judged waits for more.
    """
    cuts = np.arange(max(first, _SIDE_TICKS), len(embeddings) - _SIDE_TICKS + 1)
    if not len(cuts):
        return None
    running = np.cumsum(embeddings, axis=0)
    before = running[cuts - 1]
    after = running[-1] - before
    correction = (1 + NOISE_TICKS / cuts) * (1 + NOISE_TICKS / (len(embeddings) - cuts))
    squares = np.vecdot(before, before) * np.vecdot(after, after) + 1e-9
    cosines = np.vecdot(before, after) * np.sqrt(correction / squares)
    margins = cosines - np.where(pauses[cuts], _NEW_VOICE_AFTER_PAUSE, _NEW_VOICE)
    best = int(margins.argmin())
    return int(cuts[best]) if margins[best] < 0 and (closed or best < len(cuts) - 1) else None


def find_move(signatures: Floats) -> int | None:
    """The tick from which `signatures` [ticks, D] come from another place."""
    if len(signatures) < 2 * _PLACE_TICKS or not signatures.any():
        return None
    running = np.cumsum(signatures, axis=0)
    before = running[_PLACE_TICKS - 1 : len(running) - _PLACE_TICKS]
    after = running[-1] - before
    first, second = np.sqrt(np.vecdot(before, before)), np.sqrt(np.vecdot(after, after))
    apart = (np.vecdot(before, after) < _MOVED_COSINE * first * second) & (
        np.minimum(first, second) > _CLEAR_NORM
    )
    return _PLACE_TICKS + int(((first + second) * apart).argmax()) if apart.any() else None
