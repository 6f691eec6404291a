"""A recording in place of the microphone."""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from talkstick.audio import recording
from talkstick.audio.channels import Wiring
from talkstick.audio.ring import Ring
from talkstick.audio.sound import Sound
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.service.sources import CLOSED, Condition, Source
from talkstick.settings import Settings


class Playback(Source):
    """A file at real speed. Like a room, it goes on while nobody listens."""

    def __init__(self, path: Path, settings: Settings, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self.far_end = settings.far_end and _valid(settings.far_end)
        self._name = _valid(path.name)
        sounds = recording.read(path, channels=settings.channels, far_end=settings.far_end)
        first = next(sounds)  # so that a wrong file is refused at once
        self._sounds = chain([first], sounds)
        self._wiring = Wiring(first.channels, None if first.far is None else max(first.channels) + 1)

    def run(self) -> None:
        columns = self._wiring.columns
        ring = Ring(SAMPLE_RATE, max(columns) + 1, self._wake)
        playing = Condition("ok", device=self._name, ring=ring, wiring=self._wiring)
        frames = np.zeros((ring.block_frames, ring.channels), np.float32)
        due = time.monotonic()
        for block in _cut(_wired(self._sounds), ring.block_frames):
            due += ring.block_seconds
            time.sleep(max(0.0, due - time.monotonic()))
            with self._changed:
                if self._condition is not (condition := playing if self._wanted else CLOSED):
                    self._report(condition)
            if condition is playing:
                frames[:, columns] = block
                ring.put(frames.tobytes())
        while self._wanted and ring.waiting_seconds:
            time.sleep(ring.block_seconds)

    def close(self, wait_seconds: float) -> None:
        """There is no device to wait for."""
        super().close(0)


def _valid(name: str) -> str:
    return name.encode(errors="replace").decode()


def _wired(sounds: Iterable[Sound]) -> Iterator[Floats]:
    """The room's channels and then the far end's, with holes as silence."""
    for sound in sounds:
        block = sound.samples if sound.far is None else np.column_stack([sound.samples, sound.far])
        for start in range(0, sound.gap, SAMPLE_RATE):
            yield np.zeros((min(SAMPLE_RATE, sound.gap - start), block.shape[1]), np.float32)
        yield block


def _cut(blocks: Iterable[Floats], size: int) -> Iterator[Floats]:
    rest: Floats | None = None
    for block in blocks:
        rest = block if rest is None else np.concatenate([rest, block])
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if rest is not None and len(rest):
        yield np.pad(rest, ((0, size - len(rest)), (0, 0)))
