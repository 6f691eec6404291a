"""The generalized likelihood ratio of full-covariance Gaussians, from sufficient statistics.

The statistics of frames x_t in D dimensions are one matrix, Σ_t [1, x_t] [1, x_t]ᵀ: the count in its corner,
the sums along its edge and the scatter in the rest. Those of two stretches add and subtract.
"""

import numpy as np

from talkstick.engine.arrays import Doubles, Floats
from talkstick.engine.kernels import kernel

# Keeps the determinant finite for constant input or fewer frames than dimensions.
VARIANCE_FLOOR = 1e-4


@kernel
def moments(frames: Floats) -> Doubles:
    """The sufficient statistics [1 + D, 1 + D] of `frames` [T, D]."""
    size = frames.shape[1] + 1
    result = np.zeros((size, size))
    row = np.ones(size)
    for t in range(len(frames)):
        row[1:] = frames[t]
        for i in range(size):
            for j in range(size):
                result[i, j] += row[i] * row[j]
    return result


@kernel
def log_determinant(statistics: Doubles) -> float:
    """log |Σ| of the maximum-likelihood covariance, by a Cholesky factorisation with floored pivots."""
    size = len(statistics)
    count = statistics[0, 0]
    if count < 0.5:
        return 0.0
    # Eliminating the first row and column is what takes the mean out.
    factor = np.empty((size, size))
    result = 0.0
    for i in range(size):
        for j in range(i + 1):
            value = statistics[i, j] / count
            for k in range(j):
                value -= factor[i, k] * factor[j, k]
            if j < i:
                factor[i, j] = value / factor[j, j]
            else:
                value = max(value, 0.0) + VARIANCE_FLOOR if i else 1.0
                factor[i, i] = np.sqrt(value)
                result += np.log(value)
    return result


@kernel
def gish_distance(first: Doubles, second: Doubles) -> float:
    """-log GLR = ½ (N log |Σ| - N₁ log |Σ₁| - N₂ log |Σ₂|): near 0 for one voice, large for two."""
    both = first + second
    return float(
        0.5
        * (
            both[0, 0] * log_determinant(both)
            - first[0, 0] * log_determinant(first)
            - second[0, 0] * log_determinant(second)
        )
    )


def bic_penalty(dimensions: int, frames: float) -> float:
    """½ N_M log N_x, with N_M the parameters of one more full-covariance Gaussian."""
    return 0.5 * (dimensions + dimensions * (dimensions + 1) / 2) * float(np.log(frames))
