"""What is known of a voice from some speech, and how likely two such bodies of evidence are one person."""

from dataclasses import dataclass

import numpy as np

from talkstick.engine.hearing.features import TICKS_PER_SECOND
from talkstick.engine.hearing.front import DIMENSIONS, EMBEDDING_DIMENSIONS
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.agreement import products

Evidence = Floats
"""Sums over ticks [..., SIZE], laid out as below. The evidence of two stretches adds and subtracts."""

VOICE_DIMENSIONS = 192
VECTOR = slice(0, DIMENSIONS)
VOICE = slice(DIMENSIONS, DIMENSIONS + VOICE_DIMENSIONS)  # the voice network's unit vectors, or zeros
NARROW = VOICE.stop  # ticks of narrow-band sound
TICKS = NARROW + 1
SIZE = TICKS + 1

_NARROW_TREBLE_DB = 6
# The built-in embedding, the projected statistics and the voice network's embedding.
_EDGES = np.array([0, EMBEDDING_DIMENSIONS, VECTOR.stop, VOICE.stop])
# From this much speech, each of them is half voice and half noise.
_NOISE_TICKS = np.array([16, 0, 4], np.float32)[:, None, None]
# Noise alone puts this much distance, times the scarcity, between two means. The floor keeps the logarithm
# of what is left finite.
_NOISE_DISTANCE = 0.66
_DISTANCE_FLOOR = 0.4


@dataclass(frozen=True, slots=True)
class Calibration:
    """Weights that turn an `Agreement` into nats, by logistic regression."""

    voice: float
    embedding: float
    distance: float
    threshold: float
    narrow: float  # A telephone line makes everyone sound more alike.
    nats: float
    caution: float  # how fast scarce speech takes those nats away


BUILT_IN = Calibration(0, 1, distance=0.21, threshold=0.74, narrow=0.14, nats=29, caution=3.9)
WITH_VOICE = Calibration(1, 0.1, distance=0.07, threshold=0.66, narrow=0.24, nats=80, caution=6)


@dataclass(frozen=True, slots=True)
class Agreement:
    """How bodies of evidence compare, pair by pair [N, K].

    Little speech gives a noisy vector and so a low cosine. Both cosines are corrected for that: they estimate
    what endless speech on both sides would give, which is near 1 for one person.
    """

    embedding: Floats  # cosine
    voice: Floats  # cosine, or 0 without the voice network
    distance: Floats  # mean square between the mean vectors
    scarcity: Floats  # 1 / seconds, of both sides added: the variance of any comparison grows with it
    narrow: Floats  # the share of narrow-band sound on the side that has less of it

    def nats(self, noise: float) -> Floats:
        """The log-likelihood ratio that each pair is one person. `noise` is a block's variance here."""
        weights = WITH_VOICE if self.voice.any() else BUILT_IN
        excess = np.maximum(self.distance / noise - _NOISE_DISTANCE * self.scarcity, -_DISTANCE_FLOOR / 2)
        alike = weights.voice * self.voice + weights.embedding * self.embedding
        apart = weights.distance * np.log(excess + _DISTANCE_FLOOR) + weights.narrow * self.narrow
        result: Floats = (
            (alike - apart - weights.threshold) * weights.nats / (1 + weights.caution * self.scarcity)
        )
        return result


def gather(vectors: Floats, treble: Floats, voice: Floats | None) -> Evidence:
    """The evidence of some ticks of speech, with the voice network's embedding of them all."""
    evidence = np.zeros(SIZE, np.float32)
    evidence[VECTOR] = vectors.sum(axis=0)
    evidence[TICKS] = len(vectors)
    evidence[NARROW] = len(vectors) * (treble.max() < _NARROW_TREBLE_DB)
    if voice is not None:
        evidence[VOICE] = voice * (len(vectors) / np.linalg.norm(voice))
    return evidence


def unembedded(vectors: Floats) -> Evidence:
    """One row of evidence from the vectors alone. It counts as narrow-band wherever the other side is."""
    return gather(vectors, np.zeros(1, np.float32), None)[None]


def agreement(first: Evidence, second: Evidence, inside: np.ndarray | None = None) -> Agreement:
    """Compare `first` [N, SIZE] with `second` [K, SIZE]. Row n is left out of the row `inside[n]`."""
    ticks, others = first[:, TICKS, None], second[:, TICKS]
    narrow = np.minimum(first[:, NARROW, None] / ticks, second[:, NARROW] / others)
    if inside is None:
        inside = np.full(len(first), -1)
    else:
        others = np.maximum(others - (inside[:, None] == np.arange(len(second))) * ticks, 0.01)
    aa, ab, bb = products(first, second, inside, _EDGES)
    a, b = 1 / ticks, 1 / others
    cosines = ab * np.sqrt((1 + _NOISE_TICKS * a) * (1 + _NOISE_TICKS * b) / (aa * bb + 1e-6))
    squares = (aa * (a * a) - ab * (2 * a * b) + bb * (b * b))[:2].sum(axis=0)
    scarcity = np.asarray(TICKS_PER_SECOND * (a + b), np.float32)
    return Agreement(cosines[0], cosines[2], squares / DIMENSIONS, scarcity, narrow)
