"""Audio files, and the sound tracks of videos, as 16 kHz mono samples."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from talkstick.audio import containers
from talkstick.audio.recording import BLOCK_SAMPLES, read_everything
from talkstick.audio.sound import RoomAlone
from talkstick.engine.interface import SAMPLE_RATE, Floats


def read_blocks(path: Path) -> Iterator[Floats]:
    """Yield the file about a second at a time. Raises FileError, at the latest when it holds no sound."""
    mix = RoomAlone()
    for sound in read_everything(path):
        for start in range(0, sound.gap, BLOCK_SAMPLES):
            yield np.zeros(min(BLOCK_SAMPLES, sound.gap - start), np.float32)
        yield mix(sound)


def read_all(path: Path, *, max_seconds: float | None = None) -> Floats:
    """The whole file, or its first `max_seconds`; the rest is not decoded."""
    limit = None if max_seconds is None else round(max_seconds * SAMPLE_RATE)
    blocks, length = [], 0
    for block in read_blocks(path):
        blocks.append(block)
        length += len(block)
        if limit is not None and length >= limit:
            break
    return np.concatenate(blocks)[:limit]


def stated_seconds(path: Path) -> float | None:
    """The length that the file's header claims. A pipe has none, and is left unread."""
    if not containers.is_file(path):
        return None
    with containers.opened(path) as container:
        return containers.stated_seconds(container)
