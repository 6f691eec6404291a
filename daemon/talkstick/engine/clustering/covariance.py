"""How a voice varies in this meeting, and Gaussian speaker models that share that covariance.

It takes out whatever varies within a person here, such as what they say, and that leaves the small steady
differences between people in the same room.
"""

import numpy as np
from scipy import linalg

from talkstick.engine.frontend.extractor import BLOCK_TICKS
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import DIMENSIONS, TICKS, VECTOR, Evidence

_PRIOR_BLOCKS = 150.0  # the weight of the unit covariance from training
_REMEMBERED_BLOCKS = 2000.0
_REFRESH_BLOCKS = 30
_LEAST_VARIANCE = 0.1  # A looped or synthetic sound may not vary at all.
_TICK_WEIGHT = 0.3  # Ticks are not independent, so each counts for less than one observation.


class Covariance:
    def __init__(self) -> None:
        self._whitening = np.eye(DIMENSIONS, dtype=np.float32)
        self._deviations: list[Floats] = []
        self._scatter: np.ndarray = np.zeros((DIMENSIONS, DIMENSIONS), np.float32)
        self._blocks = 0.0

    def observe(self, vectors: Floats) -> None:
        """Learn from one segment's `vectors`, whoever's they are."""
        count = len(vectors) // BLOCK_TICKS
        if count > 1:
            blocks = vectors[: count * BLOCK_TICKS].reshape(count, BLOCK_TICKS, -1).mean(axis=1)
            self._deviations.extend(linalg.helmert(count).astype(np.float32) @ blocks)
        if len(self._deviations) >= _REFRESH_BLOCKS:
            self._refresh()

    def gaussians(self, totals: Evidence) -> tuple[Floats, Floats]:
        """Slopes [DIMENSIONS, K] and offsets [K], which give a tick's vector its log-likelihoods."""
        means = totals[:, VECTOR] @ self._whitening / totals[:, TICKS, None]
        weight = _TICK_WEIGHT / BLOCK_TICKS
        return weight * self._whitening @ means.T, -0.5 * weight * np.vecdot(means, means)

    def _refresh(self) -> None:
        deviations, self._deviations = np.array(self._deviations), []
        fading = min(1.0, _REMEMBERED_BLOCKS / (self._blocks + len(deviations)))
        self._scatter = fading * (self._scatter + deviations.T @ deviations)
        self._blocks = fading * (self._blocks + len(deviations))
        variance = max(float(self._scatter.trace()) / (DIMENSIONS * self._blocks), _LEAST_VARIANCE)
        prior = _PRIOR_BLOCKS * variance * np.eye(DIMENSIONS, dtype=np.float32)
        factor = linalg.cholesky((self._scatter + prior) / (self._blocks + _PRIOR_BLOCKS))
        self._whitening = linalg.lapack.strtri(factor)[0]
