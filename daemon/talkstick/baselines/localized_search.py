"""Speaker change detection: the GLR test and the Localized Search Algorithm (Kwon and Narayanan, 2.2)."""

from dataclasses import dataclass

import numpy as np

from talkstick.baselines.framing import Indices
from talkstick.baselines.mel_cepstra import DIMENSIONS
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.glr import gish_distance, moments

# Published: two segments of 2 s, shifted by 1 s, and then by 0.2 s over ten candidates.
SEGMENT_FRAMES = 200
SHIFT_FRAMES = 100
FINE_SHIFT_FRAMES = 20

# Left open by the paper; see docs/baselines.md.
CHANGE_THRESHOLD_NATS = 1_000.0
LONGEST_SEGMENT_FRAMES = 3_000


@dataclass(frozen=True, slots=True)
class SpeechRun:
    """The speech [T, 32] between two change points. The next segment starts at frame number `end`."""

    cepstra: Floats
    end: int
    changed: bool
    """False where it ended only for its length, or with the input."""


class ChangeDetector:
    """Cuts a stream of speech frames into segments. Positions count speech only, as silence is gone."""

    def __init__(self) -> None:
        self.open = np.empty((0, DIMENSIONS), np.float32)
        """The speech since the last change point."""
        self._numbers = np.empty(0, np.int64)
        self._boundary = SEGMENT_FRAMES
        self._latent = False

    def __call__(self, numbers: Indices, cepstra: Floats) -> list[SpeechRun]:
        """Hear speech, and return the segments that it shows to have ended."""
        self._numbers = np.concatenate([self._numbers, numbers])
        self.open = np.concatenate([self.open, cepstra])
        ended = []
        while len(self.open) >= self._needed():
            if self._latent:
                ended.append(self._cut(self._localized_search(), changed=True))
            elif self._negative_log_glr(self._boundary) > CHANGE_THRESHOLD_NATS:
                self._latent = True
            elif self._boundary >= LONGEST_SEGMENT_FRAMES:
                ended.append(self._cut(self._boundary, changed=False))
            else:
                self._boundary += SHIFT_FRAMES
        return ended

    def finish(self) -> list[SpeechRun]:
        """The segments that are left when the input ends."""
        ended = [self._cut(self._localized_search(), changed=True)] if self._latent else []
        if len(self.open):
            ended.append(SpeechRun(self.open, int(self._numbers[-1]) + 1, changed=False))
        return ended

    def _needed(self) -> int:
        last_boundary = self._boundary + (SEGMENT_FRAMES - FINE_SHIFT_FRAMES if self._latent else 0)
        return last_boundary + SEGMENT_FRAMES

    def _negative_log_glr(self, boundary: int) -> float:
        """Equation 1, for the two segments that meet at `boundary`: 0 where the GLR is 1."""
        before = self.open[boundary - SEGMENT_FRAMES : boundary]
        after = self.open[boundary : boundary + SEGMENT_FRAMES]
        return gish_distance(moments(before), moments(after))

    def _localized_search(self) -> int:
        """The latent change lies in the window's second segment; the candidate with the least GLR is it."""
        candidates = range(self._boundary, self._boundary + SEGMENT_FRAMES, FINE_SHIFT_FRAMES)
        heard = [candidate for candidate in candidates if candidate + SEGMENT_FRAMES <= len(self.open)]
        return max(heard, key=self._negative_log_glr)

    def _cut(self, position: int, *, changed: bool) -> SpeechRun:
        segment = SpeechRun(self.open[:position], int(self._numbers[position]), changed)
        self.open, self._numbers = self.open[position:], self._numbers[position:]
        self._boundary, self._latent = SEGMENT_FRAMES, False
        return segment
