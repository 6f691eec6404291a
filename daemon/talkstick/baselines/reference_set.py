"""Clustering and model adaptation (Kwon and Narayanan, sections 2.3 and 2.4)."""

import numpy as np

from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import UNKNOWN, Floats

# Left open by the paper; see docs/baselines.md.
RELEVANCE_FRAMES = 16.0


class ReferenceSet:
    """Generic models, each of which becomes a speaker's once it has been selected."""

    def __init__(self, references: tuple[Gmm, ...], max_speakers: int | None) -> None:
        self._models = list(references)
        self._max_speakers = max_speakers
        self._speakers: dict[int, str] = {}

    def cluster(self, cepstra: Floats) -> str:
        """Select the model with maximum likelihood, and put its MAP adaptation in its place."""
        index, _ = self._select(cepstra)
        model = self._models[index]
        self._models[index] = model.adapted(model.statistics(cepstra), relevance=RELEVANCE_FRAMES)
        return self._speakers.setdefault(index, str(len(self._speakers) + 1))

    def guess(self, cepstra: Floats) -> tuple[str, float]:
        """What `cluster` would say of an unfinished segment, and how surely. It changes nothing."""
        index, confidence = self._select(cepstra)
        return (self._speakers[index], confidence) if index in self._speakers else (UNKNOWN, 0.0)

    def _select(self, cepstra: Floats) -> tuple[int, float]:
        """The likeliest model, and its share of the models' likelihoods for an average frame."""
        full = len(self._speakers) == self._max_speakers
        candidates = list(self._speakers if full else range(len(self._models)))
        scores = np.array([self._models[index].log_likelihoods(cepstra).mean() for index in candidates])
        return candidates[scores.argmax()], float(1 / np.exp(scores - scores.max()).sum())
