"""What has been heard in the last five minutes, tick by tick. Ticks count from the engine's first sample."""

import numpy as np
from numpy.typing import DTypeLike

from talkstick.engine.hearing.features import TICK_FRAMES, TICK_SAMPLES

KEPT_TICKS = 3000
SOUND_TICKS = 80  # Sound itself is held no longer than the networks need it.
GLR_CEPSTRA = 12

# What the segmentation network says of a voice, against the one before.
SAME_VOICE, NO_CUE, OTHER_VOICE = -1, 0, 1


class Track:
    """One row for each of the last `kept` ticks. A row is zeros until written, as are those before tick 0."""

    def __init__(self, *shape: int, dtype: DTypeLike = np.float32, kept: int = KEPT_TICKS) -> None:
        self._rows = np.zeros((kept + kept // 4, *shape), dtype)
        self._kept = kept
        self._used = kept
        self.end = 0

    def advance(self, ticks: int) -> None:
        count = min(ticks, self._kept)
        if self._used + count > len(self._rows):
            staying = self._kept - count
            self._rows[:staying] = self._rows[self._used - staying : self._used]
            self._rows[staying:] = 0
            self._used = staying
        self._used += count
        self.end += ticks

    def span(self, start: int, end: int | None = None) -> np.ndarray:
        """A view of the rows from `start` up to `end`, or up to now. It holds until the next `advance`."""
        assert start >= self.end - self._kept
        first = self.end - self._used
        return self._rows[start - first : self._used if end is None else end - first]


class Recent:
    """The engine's short-term memory. The last four tracks are corrected as more is heard."""

    def __init__(self, dimensions: int) -> None:
        self.now = 0
        self.samples = Track(TICK_SAMPLES, kept=SOUND_TICKS)
        self.cepstra = Track(TICK_FRAMES, GLR_CEPSTRA, kept=SOUND_TICKS)
        self.treble = Track(kept=SOUND_TICKS)
        self.vectors = Track(dimensions)
        self.speech = Track()  # the probability that anyone speaks
        self.overlap = Track()  # and that two do
        self.cue = Track(dtype=np.int8)
        self.partner = Track(dtype=np.int8)  # the offset to a tick where the second voice speaks alone, or 0
        self._tracks = [track for track in vars(self).values() if isinstance(track, Track)]

    def advance(self, ticks: int) -> None:
        self.now += ticks
        for track in self._tracks:
            track.advance(ticks)
