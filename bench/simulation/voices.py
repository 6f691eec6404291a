"""People's speech with the long pauses taken out, so that any cut of it can be marked as one turn."""

import csv
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import binary_closing, binary_opening, maximum_filter1d

from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Doubles, Floats
from talkstick.errors import FileError

HELD_OUT_EVERY = 8
FRAME_SAMPLES = SAMPLE_RATE // 100
# Speech lies within this range below the loud frames, and this far above the recording's own noise.
SPEECH_RANGE_DB = 28.0
ABOVE_NOISE_DB = 10.0
SHORTEST_SOUND_FRAMES = 8
WORD_GAP_FRAMES = 10
KEPT_PAUSE_FRAMES = 25
CUT_SEARCH_FRAMES = 25
FADE_SAMPLES = 80


def frame_levels(samples: Floats) -> Doubles:
    """The level of every 10 ms, in dB below full scale."""
    frames = samples[: len(samples) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    return np.asarray(10 * np.log10(frames.var(axis=1, dtype=np.float64) + 1e-12))


@dataclass(frozen=True)
class Speech:
    """Whole frames of one person at unit level, with no pause over `KEPT_PAUSE_FRAMES`."""

    samples: Floats
    voiced: np.ndarray

    @classmethod
    def tighten(cls, samples: Floats) -> "Speech":
        levels = frame_levels(samples)
        noise, loud = np.percentile(levels, [5, 95])
        voiced = levels > max(loud - SPEECH_RANGE_DB, min(noise + ABOVE_NOISE_DB, loud - ABOVE_NOISE_DB))
        voiced = binary_closing(voiced, np.ones(WORD_GAP_FRAMES))
        voiced = binary_opening(voiced, np.ones(SHORTEST_SOUND_FRAMES))
        kept = maximum_filter1d(voiced, KEPT_PAUSE_FRAMES)
        frames = samples[: len(levels) * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
        return cls((frames[kept] / frames[voiced].std()).ravel(), voiced[kept])

    def cut(self, first: int, seconds: float) -> tuple[Floats, int]:
        """About `seconds` from frame `first` on, ending at a quiet spot; and the frame after it."""
        first += int(self.voiced[first:].argmax())
        wanted = round(seconds * SAMPLE_RATE / FRAME_SAMPLES)
        search = min(CUT_SEARCH_FRAMES, wanted // 2)
        end = len(self.voiced)
        if (latest := first + wanted + search) < end:
            earliest = first + wanted - search
            nearby = frame_levels(self.samples[earliest * FRAME_SAMPLES : latest * FRAME_SAMPLES])
            end = earliest + int(nearby.argmin())
        last = end - int(self.voiced[first:end][::-1].argmax())
        samples = self.samples[first * FRAME_SAMPLES : last * FRAME_SAMPLES].copy()
        fade = np.linspace(0, 1, FADE_SAMPLES, dtype=np.float32)
        samples[:FADE_SAMPLES] *= fade
        samples[-FADE_SAMPLES:] *= fade[::-1]
        return samples, end

    def seconds_from(self, first: int) -> float:
        spoken = np.flatnonzero(self.voiced[first:])
        return float(spoken[-1] - spoken[0] + 1) * FRAME_SAMPLES / SAMPLE_RATE if len(spoken) else 0.0


@dataclass(frozen=True)
class Voice:
    """A row of `index.tsv`. The file is decoded when it is first spoken."""

    path: Path
    sex: str
    recorded_seconds: float

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def speech(self) -> Speech:
        return Speech.tighten(read_all(self.path))


def held_out_voices(folder: Path) -> list[Voice]:
    """Every eighth row of `folder/index.tsv`, from the first: those that training leaves out."""
    return _every(HELD_OUT_EVERY, folder)


def strangers(folder: Path) -> list[Voice]:
    """Every second row of the crowd's index, from the first, longest first. Calibration has the others."""
    return sorted(_every(2, folder), key=lambda voice: -voice.recorded_seconds)


def _every(step: int, folder: Path) -> list[Voice]:
    index = folder / "index.tsv"
    try:
        with index.open(encoding="utf-8-sig", newline="") as lines:
            rows = list(csv.DictReader(lines, delimiter="\t"))[::step]
        return [Voice(folder / row["file"], row["sex"], float(row["seconds"])) for row in rows]
    except OSError as error:
        raise FileError(f"{index}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise FileError(f"{index}: needs the tab-separated columns file, sex and seconds") from error
