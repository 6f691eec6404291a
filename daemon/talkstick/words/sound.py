"""The latest sound, held in memory for as long as a turn in it may still go to the recogniser."""

import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Floats

# The streams that someone can be heard from. A seat's own microphone is its channel's number, from 1.
FAR_END, ROOM = -1, 0

_FRAME_SAMPLES = SAMPLE_RATE // 100
# Longer than the closure of a plosive, which is as quiet as a pause but lies inside a word.
_QUIET_FRAMES = 15


class RecentSound:
    """A ring buffer for each stream. Positions are in samples, and whatever is not held reads as silence."""

    def __init__(self, seconds: float) -> None:
        self._size = round(seconds * SAMPLE_RATE)
        self._rings: dict[int, np.ndarray] = {}
        self._ends: dict[int, int] = {}

    def write(self, stream: int, end: int, samples: Floats) -> None:
        """Add the samples that end at the position `end`."""
        if stream not in self._rings:
            # Half precision is ample for speech at any level, and there may be 32 channels.
            self._rings[stream], self._ends[stream] = np.zeros(self._size, np.float16), 0
        ring, start = self._rings[stream], end - len(samples)
        if start > self._ends[stream]:
            ring.put(np.arange(max(self._ends[stream], start - self._size), start) % self._size, 0)
        ring.put(np.arange(start, end) % self._size, samples)
        self._ends[stream] = end

    def drop_stale(self, now: int) -> None:
        """Let go of the streams that have had nothing for as long as a ring holds."""
        for stream in [stream for stream, end in self._ends.items() if end <= now - self._size]:
            del self._rings[stream], self._ends[stream]

    def read(self, stream: int, start: int, end: int) -> Floats:
        samples = np.zeros(end - start, np.float32)
        held_until = self._ends.get(stream, 0)
        first, last = max(start, held_until - self._size, 0), min(end, held_until)
        if first < last:
            samples[first - start : last - start] = self._rings[stream][np.arange(first, last) % self._size]
        return samples

    def quietest(self, stream: int, start: int, end: int) -> int:
        """The position from `start` to `end` around which there is the least energy."""
        margin = _QUIET_FRAMES * _FRAME_SAMPLES // 2
        frames = (end - start) // _FRAME_SAMPLES + _QUIET_FRAMES
        samples = self.read(stream, start - margin, start - margin + frames * _FRAME_SAMPLES)
        energies = np.square(samples).reshape(frames, _FRAME_SAMPLES).sum(axis=1)
        return (
            start + int(np.convolve(energies, np.hanning(_QUIET_FRAMES), "valid").argmin()) * _FRAME_SAMPLES
        )
