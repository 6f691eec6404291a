"""The speaker models that the reviewer teaches and the tracker asks: Gaussians that share one covariance.

The covariance is learned from this meeting. It takes out whatever varies within a person here, such as what
they say, and that leaves the small steady differences between people in the same room.
"""

import numpy as np
from scipy import linalg

from talkstick.engine.hearing.front import BLOCK_TICKS, DIMENSIONS
from talkstick.engine.interface import Floats
from talkstick.engine.speakers.evidence import SIZE, TICKS, VECTOR, Evidence, agreement

_PRIOR_BLOCKS = 150.0  # the weight of the unit covariance from training
_PRIOR_NOISE_BLOCKS = 10.0
_LEAST_NOISE = 0.1  # A looped or synthetic sound may not vary at all.
_REMEMBERED_BLOCKS = 2000.0
_REFRESH_BLOCKS = 30
# A mean from little speech lies further from everything than the true one does. This share is allowed for.
_ALLOWANCE = 0.6


class Speakers:
    """`ids` and `totals` [K, SIZE] say who exists. `noise` is a block's variance within one segment."""

    def __init__(self) -> None:
        self.noise = 1.0
        self.whitening = np.eye(DIMENSIONS, dtype=np.float32)
        self._noise_blocks = _PRIOR_NOISE_BLOCKS
        self._deviations: list[Floats] = []
        self._scatter: np.ndarray = np.zeros((DIMENSIONS, DIMENSIONS), np.float32)
        self._blocks = 0.0
        self.teach([], np.zeros((0, SIZE), np.float32))

    @property
    def trust(self) -> float:
        """The share of the covariance that comes from this meeting."""
        return self._blocks / (self._blocks + _PRIOR_BLOCKS)

    def teach(self, ids: list[int], totals: Evidence) -> None:
        self.ids, self.totals = list(ids), totals
        ticks = totals[:, TICKS]
        self.prior: Floats = np.sqrt(ticks) / np.sqrt(ticks).sum()
        self._means = totals[:, VECTOR] @ self.whitening / ticks[:, None]
        self._weights = self.whitening @ self._means.T / BLOCK_TICKS
        self._offsets = 0.5 * (_ALLOWANCE * DIMENSIONS / ticks - _squares(self._means) / BLOCK_TICKS)

    def same_voice(self, first: Evidence, second: Evidence, inside: np.ndarray | None = None) -> Floats:
        """In nats, whether each pair [N, K] is one person; see `agreement`. This also knows a stranger."""
        return agreement(first, second, inside).nats(self.noise)

    def log_likelihoods(self, vectors: Floats) -> Floats:
        """For `vectors` [T, DIMENSIONS], under each speaker [T, K], up to a constant in each row."""
        return np.asarray(vectors @ self._weights + self._offsets)

    def left_out(self, evidence: Evidence, owners: np.ndarray) -> Floats:
        """The same for whole segments [N, K], each as if its owner had not learned from it."""
        ticks, known = evidence[:, TICKS, None], self.totals[:, TICKS]
        points = evidence[:, VECTOR] @ self.whitening / ticks
        rest = np.maximum(known - (owners[:, None] == np.arange(len(known))) * ticks, 0.1)
        squares = _squares(points)[:, None] - 2 * points @ self._means.T + _squares(self._means)
        result: Floats = 0.5 * ticks * (DIMENSIONS / rest - squares * (known / rest) ** 2 / BLOCK_TICKS)
        return result

    def observe(self, vectors: Floats) -> None:
        """Learn how a voice varies here from one segment's `vectors`, whoever's they are."""
        count = len(vectors) // BLOCK_TICKS
        if count > 1:
            blocks = vectors[: count * BLOCK_TICKS].reshape(count, BLOCK_TICKS, -1).mean(axis=1)
            deviations = linalg.helmert(count).astype(np.float32) @ blocks
            self._deviations.extend(deviations)
            self._noise_blocks = min(self._noise_blocks + len(deviations), _REMEMBERED_BLOCKS)
            self.noise += float((_squares(deviations) / DIMENSIONS - self.noise).sum()) / self._noise_blocks
            self.noise = max(self.noise, _LEAST_NOISE)

    def refresh(self) -> None:
        """Bring the covariance up to date, if enough has been observed since. `teach` must follow."""
        if len(self._deviations) < _REFRESH_BLOCKS:
            return
        deviations, self._deviations = np.array(self._deviations), []
        fading = min(1.0, _REMEMBERED_BLOCKS / (self._blocks + len(deviations)))
        self._scatter = fading * (self._scatter + deviations.T @ deviations)
        self._blocks = fading * (self._blocks + len(deviations))
        prior = _PRIOR_BLOCKS * self.noise * np.eye(DIMENSIONS, dtype=np.float32)
        factor = linalg.cholesky((self._scatter + prior) / (self._blocks + _PRIOR_BLOCKS))
        self.whitening = linalg.lapack.strtri(factor)[0]


def _squares(rows: Floats) -> Floats:
    result: Floats = np.vecdot(rows, rows)
    return result
