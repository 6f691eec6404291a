"""The score: the log-likelihood ratio that two bodies of evidence are one person.

    score = (w · terms) / (1 + caution · scarcity)

`scarcity` is 1 / seconds, added over both sides, and `brevity` its root. `weights` are w, then caution.
"""

import numpy as np

from talkstick.engine.arrays import Floats
from talkstick.engine.kernels import kernel
from talkstick.engine.kernels.evidence import (
    DIMENSIONS,
    EMBEDDING_DIMENSIONS,
    EMPTY,
    NARROW,
    SPREAD,
    STEADY,
    TICKS,
    TICKS_PER_SECOND,
)

TERMS = (
    "offset",
    "voice",
    "embedding",
    "distance",
    "both narrow",
    "one narrow",
    "both empty",
    "one empty",
    "steadiness",
    "brevity",
)
WEIGHTS = (*TERMS, "caution")

NOISE_TICKS = 14  # From this much speech, an embedding is half voice and half noise.
_DRIFT = 0.5  # One person's mean vectors differ by as much as noise does at this scarcity.
_TINY = 1e-6


@kernel
def _products(a: Floats, b: Floats, start: int, stop: int) -> tuple[float, float, float]:
    aa = ab = bb = np.float32(0)
    for d in range(np.uint64(start), np.uint64(stop)):  # Unsigned indices let the loop vectorise.
        aa += a[d] * a[d]
        ab += a[d] * b[d]
        bb += b[d] * b[d]
    return float(aa), float(ab), float(bb)


@kernel
def _both_and_one(first: float, second: float) -> tuple[float, float]:
    return min(first, second), abs(first - second)


@kernel
def terms(a: Floats, b: Floats) -> tuple[float, ...]:
    """The `TERMS` of two bodies of evidence, and their scarcity.

    Little speech gives a noisy embedding and so a low cosine. The cosines are corrected for that, and
    estimate what endless speech would give. The distance is between the mean GMM statistics, against their
    spread within a segment.
    """
    x, y = 1 / a[TICKS], 1 / b[TICKS]
    correction, scarcity = (1 + NOISE_TICKS * x) * (1 + NOISE_TICKS * y), TICKS_PER_SECOND * (x + y)
    aa, ab, bb = _products(a, b, DIMENSIONS, SPREAD) if a[DIMENSIONS] else (0.0, 0.0, 0.0)
    voice = ab * np.sqrt(correction / (aa * bb + _TINY))
    aa, ab, bb = _products(a, b, 0, EMBEDDING_DIMENSIONS)
    embedding = ab * np.sqrt(correction / (aa * bb + _TINY))
    aa, ab, bb = _products(a, b, EMBEDDING_DIMENSIONS, DIMENSIONS)
    square = (aa * x * x - 2 * ab * x * y + bb * y * y) / (DIMENSIONS - EMBEDDING_DIMENSIONS)
    spread = abs(a[SPREAD] + b[SPREAD]) / (a[TICKS] + b[TICKS]) + _TINY
    distance = np.log(max(square / (spread * (scarcity + _DRIFT)), 0.05))
    narrow, empty = _both_and_one(a[NARROW] * x, b[NARROW] * y), _both_and_one(a[EMPTY] * x, b[EMPTY] * y)
    steadiness = (a[STEADY] + b[STEADY]) / (1 / x + 1 / y)
    return (1.0, voice, embedding, distance, *narrow, *empty, steadiness, np.sqrt(scarcity), scarcity)


@kernel
def score(a: Floats, b: Floats, weights: Floats) -> float:
    """In nats."""
    found, total = terms(a, b), 0.0
    for index in range(len(TERMS)):
        total += weights[index] * found[index]
    return float(total / (1 + weights[-1] * found[-1]))


@kernel
def scores(first: Floats, second: Floats, weights: Floats) -> Floats:
    """The score [N, K] of each row of `first` against each of `second`."""
    result = np.empty((len(first), len(second)), np.float32)
    for n in range(len(first)):
        for k in range(len(second)):
            result[n, k] = score(first[n], second[k], weights)
    return result
