"""Likelihoods and MAP statistics of Gaussian mixtures with diagonal covariances.

A mixture arrives as `constants` [K] (log weight plus log normaliser), `means` [K, D] and `precisions` [K, D].
"""

import numpy as np

from talkstick.engine.arrays import Doubles, Floats
from talkstick.engine.kernels import kernel

# A component this many nats below the best adds less than float32 can hold.
_NEGLIGIBLE_NATS = 17.0


@kernel
def _posterior(frame: Floats, constants: Floats, means: Floats, precisions: Floats, out: Floats) -> float:
    """Fill `out` [K] with Pr(i | frame), and return the frame's log-likelihood."""
    components, dimensions = means.shape
    for k in range(components):
        distance = np.float32(0.0)
        for d in range(dimensions):
            offset = frame[d] - means[k, d]
            distance += offset * offset * precisions[k, d]
        out[k] = constants[k] - np.float32(0.5) * distance
    best = out.max()
    total = 0.0
    for k in range(components):
        out[k] = np.exp(out[k] - best) if out[k] > best - _NEGLIGIBLE_NATS else 0.0
        total += out[k]
    out /= np.float32(total)
    return float(best + np.log(total))


@kernel
def log_likelihoods(frames: Floats, constants: Floats, means: Floats, precisions: Floats) -> Doubles:
    """log Σ_i w_i N(x_t; μ_i, Σ_i) for each of `frames` [T, D]."""
    result = np.empty(len(frames))
    posterior = np.empty(len(constants), np.float32)
    for t in range(len(frames)):
        result[t] = _posterior(frames[t], constants, means, precisions, posterior)
    return result


@kernel
def statistics(frames: Floats, constants: Floats, means: Floats, precisions: Floats) -> Floats:
    """MAP statistics [K, 1 + D] of `frames` [T, D]: Σ_t Pr(i | x_t), then Σ_t Pr(i | x_t) x_t."""
    components, dimensions = means.shape
    result = np.zeros((components, 1 + dimensions), np.float32)
    posterior = np.empty(components, np.float32)
    for t in range(len(frames)):
        _posterior(frames[t], constants, means, precisions, posterior)
        for k in range(components):
            if posterior[k] > 0.0:
                result[k, 0] += posterior[k]
                for d in range(dimensions):
                    result[k, 1 + d] += posterior[k] * frames[t, d]
    return result
