"""Speech or not, by short-time energy and zero crossings (Kwon and Narayanan, sections 2.1 and 3)."""

import numpy as np

from talkstick.baselines.framing import SILENCE_DB, Indices
from talkstick.baselines.mel_cepstra import DIMENSIONS, Frames
from talkstick.engine.interface import Floats

# Published: silence is "longer than 100 msec and lower than -40 dB".
SILENCE_BELOW_PEAK_DB = 40.0
LONGEST_KEPT_SILENCE_FRAMES = 10

# Left open by the paper; see docs/baselines.md.
LEVEL_MEMORY_FRAMES = 500
ABOVE_NOISE_DB = 8.0
CROSSING_MEMORY_FRAMES = 100
LEAST_CROSSING_DEVIATION = 0.02


class AudioClassifier:
    """Passes speech frames on and drops the rest. Give it about 100 ms at a time."""

    def __init__(self) -> None:
        self.position = 0
        """The number of the next frame. Raise it to let time pass."""
        self._levels = np.empty(0, np.float32)
        self._crossings = np.empty(0, np.float32)
        self._last_speech: int | None = None
        self._pause: list[tuple[int, Floats]] = []

    def __call__(self, frames: Frames) -> tuple[Indices, Floats]:
        """The numbers [S] and cepstra [S, 32] of speech. A short pause follows once it has proved short."""
        kept: list[tuple[int, Floats]] = []
        for speech, cepstrum in zip(self._is_speech(frames), frames.cepstra, strict=True):
            if speech:
                kept += [*self._pause, (self.position, cepstrum)]
                self._pause, self._last_speech = [], self.position
            elif self._last_speech is not None and (
                self.position - self._last_speech <= LONGEST_KEPT_SILENCE_FRAMES
            ):
                self._pause.append((self.position, cepstrum))
            else:
                self._pause = []
            self.position += 1
        numbers = np.array([number for number, _ in kept], np.int64)
        return numbers, np.array([cepstrum for _, cepstrum in kept], np.float32).reshape(-1, DIMENSIONS)

    def _is_speech(self, frames: Frames) -> list[bool]:
        heard = frames.energy_db > SILENCE_DB + 1  # Digital zero says nothing about the room's noise.
        if not heard.any():
            return [False] * len(heard)
        self._levels = np.concatenate([self._levels, frames.energy_db[heard]])[-LEVEL_MEMORY_FRAMES:]
        self._crossings = np.concatenate([self._crossings, frames.zero_crossings[heard]])[
            -CROSSING_MEMORY_FRAMES:
        ]
        threshold = max(self._levels.max() - SILENCE_BELOW_PEAK_DB, self._levels.min() + ABOVE_NOISE_DB)
        varied = self._crossings.std() >= LEAST_CROSSING_DEVIATION
        return list((frames.energy_db > threshold) & varied)
