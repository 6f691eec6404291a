"""What the small simulated cases are made with: reading, levelling, noise, turn-taking and ffmpeg."""

import subprocess
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import soundfile
import soxr
from numpy.random import default_rng
from scipy import signal

from bench.simulation.acoustics import SPEECH_RMS
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import FileError

Sound = np.ndarray
Who = TypeVar("Who")


@cache
def load(path: Path) -> Sound:
    """A file of the corpus at the engine's rate: [frames], or [frames, channels] if it has several."""
    if not path.is_file():
        raise FileError(f"{path}: there is no such file; the simulated cases are made from it")
    sound, rate = soundfile.read(path, dtype="float32")
    return np.asarray(soxr.resample(sound, rate, SAMPLE_RATE))


def level(sound: Sound, gain_db: float = 0) -> Sound:
    """The sound at the level of ordinary speech, plus `gain_db`."""
    return np.asarray(sound / sound.std() * SPEECH_RMS * 10 ** (gain_db / 20))


def noisy(sound: Sound) -> Sound:
    """Adds a rumble 30 dB under speech, a different one on each channel."""
    rumble = signal.lfilter([1], [1, -0.9], default_rng(1).normal(size=sound.shape), axis=0)
    return np.asarray(sound + level(rumble, -30))


def rounds(
    people: Sequence[Who], count: int, shortest: float = 3.5, longest: float = 6.5
) -> list[tuple[Who, float]]:
    """Everyone speaks in turn, `count` times. Gives each turn's speaker and seconds."""
    seconds = default_rng(0).uniform(shortest, longest, len(people) * count)
    return list(zip(list(people) * count, seconds, strict=True))


def ffmpeg(*arguments: str, data: bytes = b"") -> bytes:
    """Runs ffmpeg with `data` as its standard input, and returns its standard output."""
    try:
        done = subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], input=data, capture_output=True)
    except FileNotFoundError as error:
        raise FileError("the simulated cases need the program ffmpeg; install the package ffmpeg") from error
    if done.returncode:
        raise FileError(f"ffmpeg failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
