"""Kwon and Narayanan, "A Method For On-Line Speaker Indexing Using Generic Reference Models" (figure 1)."""

from collections.abc import Mapping

import numpy as np

from talkstick.baselines.audio_classification import AudioClassifier
from talkstick.baselines.framing import FRAMES_PER_SECOND
from talkstick.baselines.live_labels import LiveLabels
from talkstick.baselines.localized_search import SHIFT_FRAMES, ChangeDetector, SpeechRun
from talkstick.baselines.mel_cepstra import Frames, MelCepstra
from talkstick.baselines.reference_set import ReferenceSet
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.frontend.steps import Steps
from talkstick.engine.interface import SAMPLE_RATE, Change, Decision, Floats, Voiceprint

STEP_FRAMES = 10
STEP_SAMPLES = STEP_FRAMES * SAMPLE_RATE // FRAMES_PER_SECOND
# After this much silence every filter is empty and the last label has ended, so more changes only the clock.
SETTLING_SAMPLES = SAMPLE_RATE


class KwonEngine:
    """Audio classification, speaker change detection, clustering and adaptation, in steps of 100 ms."""

    def __init__(self, references: tuple[Gmm, ...], max_speakers: int | None = None) -> None:
        self._features = MelCepstra()
        self._classifier = AudioClassifier()
        self._detector = ChangeDetector()
        self._references = ReferenceSet(references, max_speakers)
        self._labels = LiveLabels()
        self._steps = Steps(STEP_SAMPLES)
        self._samples = 0
        self._frames_since_guess = 0

    def feed(self, samples: Floats) -> list[Decision]:
        decisions = []
        for step in self._steps(samples):
            self._samples += STEP_SAMPLES
            decisions += self._step(self._features(step))
        return decisions

    def skip(self, samples: int) -> list[Decision]:
        steps = max(samples - SETTLING_SAMPLES, 0) // STEP_SAMPLES
        decisions = self.feed(np.zeros(samples - steps * STEP_SAMPLES, np.float32))
        self._samples += steps * STEP_SAMPLES
        self._classifier.position += steps * STEP_FRAMES
        return decisions

    def finish(self) -> list[Decision]:
        self._samples += len(self._steps.waiting)
        decisions = self._step(self._features(self._steps.waiting, last=True))
        return decisions + self._labels.fall_silent(self._at) + self._index(self._detector.finish())

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """The published method knows nobody by name."""

    @property
    def _at(self) -> float:
        return self._samples / SAMPLE_RATE

    def _step(self, frames: Frames) -> list[Decision]:
        numbers, speech = self._classifier(frames)
        decisions = self._labels.hear(self._at, numbers, self._classifier.position)
        if not len(speech):
            return decisions
        segments = self._detector(numbers, speech)
        decisions += self._index(segments)
        self._frames_since_guess += len(speech)
        if segments or self._frames_since_guess >= SHIFT_FRAMES:
            self._frames_since_guess = 0
            decisions += self._labels.guess(self._at, *self._references.guess(self._detector.open))
        return decisions

    def _index(self, segments: list[SpeechRun]) -> list[Decision]:
        decisions = []
        for segment in segments:
            decisions += self._labels.settle(self._at, segment.end, self._references.cluster(segment.cepstra))
            if segment.changed:
                decisions.append(Change(self._at, segment.end / FRAMES_PER_SECOND))
        return decisions
