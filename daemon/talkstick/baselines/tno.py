"""Van Leeuwen, "TNO submission NIST RT05s SAD/SPKR". Offline: it decides nothing until the input ends."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from talkstick.baselines import bic
from talkstick.baselines.framing import FRAMES_PER_SECOND, Framer
from talkstick.baselines.plp import WINDOW_SECONDS, plp_and_energy
from talkstick.baselines.speech_activity import speech_regions
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import SAMPLE_RATE, Change, Decision, Floats, Revise, Voiceprint
from talkstick.engine.kernels.glr import moments

# Features are made a second at a time, however the input is cut. One second of silence stands for any gap.
STEP_SAMPLES = SAMPLE_RATE


class TnoEngine:
    """Speech activity detection, speaker segmentation and speaker clustering, over the whole recording."""

    def __init__(self, speech: Gmm, nonspeech: Gmm, max_speakers: int | None = None) -> None:
        self._speech, self._nonspeech = speech, nonspeech
        self._max_speakers = max_speakers
        self._framer = Framer(SAMPLE_RATE, WINDOW_SECONDS)
        self._waiting = np.empty(0, np.float32)
        self._features: list[Floats] = []
        self._frames = 0
        self._samples = 0
        self._gaps: list[tuple[int, int]] = []  # (frames before it, its length in frames)

    def feed(self, samples: Floats) -> list[Decision]:
        self._samples += len(samples)
        self._waiting = np.concatenate([self._waiting, samples], dtype=np.float32)
        while len(self._waiting) >= STEP_SAMPLES:
            self._analyse(STEP_SAMPLES)
        return []

    def skip(self, samples: int) -> list[Decision]:
        # Two steps of silence always bring one whole step of it to the end of the features.
        steps = max(samples // STEP_SAMPLES - 2, 0)
        self.feed(np.zeros(samples - steps * STEP_SAMPLES, np.float32))
        self._samples += steps * STEP_SAMPLES
        self._gaps.append((self._frames, steps * STEP_SAMPLES * FRAMES_PER_SECOND // SAMPLE_RATE))
        return []

    def finish(self) -> list[Decision]:
        self._analyse(len(self._waiting))
        if not self._frames:
            return []
        features = np.concatenate(self._features)
        segments = [
            (start + first, start + last)
            for start, end in speech_regions(features, self._speech, self._nonspeech)
            for first, last in pairwise([0, *bic.segment(features[start:end]), end - start])
        ]
        if not segments:
            return []
        statistics = np.array([moments(features[start:end]) for start, end in segments])
        return self._report(segments, bic.cluster(statistics, len(features), self._max_speakers).tolist())

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """The published method knows nobody by name."""

    def _analyse(self, samples: int) -> None:
        self._features.append(plp_and_energy(self._framer(self._waiting[:samples])))
        self._frames += len(self._features[-1])
        self._waiting = self._waiting[samples:]

    def _report(self, segments: list[tuple[int, int]], clusters: list[int]) -> list[Decision]:
        at = self._samples / SAMPLE_RATE
        speakers = {cluster: str(number) for number, cluster in enumerate(dict.fromkeys(clusters), 1)}
        decisions: list[Decision] = []
        for (first, last), cluster, before in zip(segments, clusters, [clusters[0], *clusters], strict=False):
            skipped = sum(length for position, length in self._gaps if position <= first)
            start, end = (first + skipped) / FRAMES_PER_SECOND, (last + skipped) / FRAMES_PER_SECOND
            if cluster != before:
                decisions.append(Change(at, start))
            decisions.append(Revise(at, start, end, (speakers[cluster],)))
        return decisions
