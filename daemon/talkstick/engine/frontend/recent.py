"""What has been heard in the last five minutes, tick by tick. Ticks count from the engine's first sample."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from talkstick.engine.frontend.features import TICK_FRAMES, TICK_SAMPLES
from talkstick.engine.interface import Floats

KEPT_TICKS = 3000
SOUND_TICKS = 80  # Sound itself is held no longer than the networks need it.
GLR_CEPSTRA = 12

SPEECH = 0.5  # the probability from which a tick counts as speech, or as overlap
SURE_SPEECH = 0.8  # A voice with a lower probability of speech may be noise.

# What the echo of a call does to a tick. With some, a voice in it is followed but not learned from.
NO_ECHO, SOME_ECHO, ONLY_ECHO = range(3)


class Tick(NamedTuple):
    """A tick of one channel and, with several microphones, the signature of the place that it came from."""

    samples: Floats
    signature: Floats | None = None
    rewired: bool = False  # A microphone has joined, so signatures no longer fit the earlier ones.
    echo: int = NO_ECHO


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

    def rows(self, ticks: np.ndarray) -> np.ndarray:
        """A copy of the rows of some `ticks`, which ascend."""
        return np.asarray(self.span(ticks[0])[ticks - ticks[0]])


class Recent:
    """The engine's short-term memory. Voice activity and local speakers are corrected as more is heard."""

    def __init__(self, dimensions: int) -> None:
        self.now = 0
        self.samples = Track(TICK_SAMPLES, kept=SOUND_TICKS)
        self.cepstra = Track(TICK_FRAMES, GLR_CEPSTRA, kept=SOUND_TICKS)
        self.bandwidth = Track(2)  # see `Frames`
        self.vectors = Track(dimensions)
        self.speech = Track()  # the probability that anyone speaks
        # The main local speaker, also through pauses, and a second who talks over them or 0. A number holds
        # for as long as that speaker stays in the segmentation network's window.
        self.local_speakers = Track(2, dtype=np.int64)
        self.segmented = Track(dtype=bool)  # whether that network has heard the tick
        self.changes = Track(dtype=bool)  # where a change was found that the network missed
        self.echo = Track(dtype=np.int8, kept=SOUND_TICKS)
        self.places = Track(0)  # signatures; with one channel they have no length
        self._tracks = [track for track in vars(self).values() if isinstance(track, Track)]

    def locate(self, signature: Floats) -> None:
        """Note where the latest tick came from. One of another length is from other microphones."""
        if len(signature) != self.places.span(self.now).shape[1]:
            self.places = self._tracks[-1] = Track(len(signature))
            self.places.end = self.now
        self.places.span(self.now - 1)[0] = signature

    def advance(self, ticks: int) -> None:
        self.now += ticks
        for track in self._tracks:
            track.advance(ticks)
