"""A rendered scene, read back for a run."""

from pathlib import Path

import soundfile

from bench.measures.timelines import Reference
from bench.simulation.arrays import Scene, recording
from talkstick.engine.interface import SAMPLE_RATE, Floats


def read_scene(
    corpus: Path, scene: Scene, seed: int, seconds: float | None = None
) -> tuple[Floats, Reference]:
    """[frames, channels], whole or its first `seconds`, and who speaks in it."""
    made = recording(corpus, scene, seed)
    sound, _ = soundfile.read(made.audio, round(seconds * SAMPLE_RATE) if seconds else -1, dtype="float32")
    return sound, Reference(made.turns, len(sound) / SAMPLE_RATE)
