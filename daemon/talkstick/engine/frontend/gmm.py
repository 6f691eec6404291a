"""A Gaussian mixture with diagonal covariances, and its MAP adaptation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from talkstick.engine.interface import Doubles, Floats
from talkstick.engine.kernels import gmm as kernels


@dataclass(frozen=True, eq=False)
class Gmm:
    """`weights` [K], `means` [K, D] and `variances` [K, D], all float32."""

    weights: Floats
    means: Floats
    variances: Floats

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        constants = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=1)
        return _plain(constants), _plain(self.means), _plain(1 / self.variances)

    def log_likelihoods(self, frames: Floats) -> Doubles:
        """The log-likelihood [T] of each of `frames` [T, D]."""
        return kernels.log_likelihoods(_plain(frames), *self._terms)

    def statistics(self, frames: Floats) -> Floats:
        """MAP statistics [K, 1 + D]: each component's count n_i, then its sum n_i E_i(x). They add up."""
        return kernels.statistics(_plain(frames), *self._terms)

    def adapted(self, statistics: Floats, *, relevance: float) -> "Gmm":
        """MAP of means and weights, with alpha_i = n_i / (n_i + relevance) (Kwon and Narayanan, 3 to 7)."""
        counts = statistics[:, 0]
        alpha = counts / (counts + relevance)
        means = (statistics[:, 1:] + relevance * self.means) / (counts + relevance)[:, None]
        weights = alpha * counts / max(float(counts.sum()), 1.0) + (1 - alpha) * self.weights
        # A component that is never visited fades, but its logarithm stays finite.
        weights = np.maximum(weights, np.finfo(np.float32).tiny)
        return Gmm(_plain(weights / weights.sum()), _plain(means), self.variances)


def _plain(array: np.ndarray) -> Floats:
    """One layout and type, so that each kernel is compiled once."""
    return np.ascontiguousarray(array, dtype=np.float32)
