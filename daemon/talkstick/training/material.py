"""Training material: every voice at several speeds in many rooms, and noises, as mel spectra."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import ndimage

from talkstick.audio import augmentation
from talkstick.audio.augmentation import Rng
from talkstick.engine.frontend.features import DB, mel_power
from talkstick.engine.interface import SAMPLE_RATE, Floats

Progress = Callable[[str, int, int], None]
Voices = Sequence[tuple[str | None, Floats]]
"""Each person's sex, if it is known, and recording."""

# Played faster or slower, a voice is someone else's: each speed counts as another person.
SPEEDS = (0.84, 0.92, 1.0, 1.09, 1.19)
_TAKES = 4  # rooms for each person at each speed
_TAKE_SECONDS = 14
_NOISE_SECONDS = 12


@dataclass(frozen=True, slots=True)
class Take:
    """One person in one room: log mel power [T, channels] with speech at unit power, and where it is."""

    person: int
    log_power: np.ndarray
    speech: np.ndarray

    def power(self, frames: slice | np.ndarray) -> Floats:
        return np.exp(self.log_power[frames].astype(np.float32))


@dataclass(frozen=True, slots=True)
class Material:
    """`takes` of people, and mel power spectra of noises at unit power."""

    takes: list[Take]
    noises: list[Floats]

    def noise(self, rng: Rng, frames: int, level_db: float) -> Floats:
        """A random stretch of a random noise, coloured at random."""
        noise = self.noises[rng.integers(len(self.noises))]
        stretch = noise.take(np.arange(frames) + rng.integers(len(noise)), axis=0, mode="wrap")
        return stretch * (augmentation.colouring(rng, 4) * np.float32(np.exp(level_db * DB)))


def counted(stage: str, total: int, progress: Progress) -> Iterator[int]:
    """`range(total)`, which reports each number as it is done."""
    for number in range(total):
        yield number
        progress(stage, number + 1, total)


def make_takes(voices: Sequence[Floats], filters: Floats, rng: Rng, progress: Progress) -> list[Take]:
    """Put each of `voices` through rooms."""
    takes = []
    for index, voice in enumerate(voices):
        for variant, speed in enumerate(SPEEDS):
            samples = soxr.resample(voice, SAMPLE_RATE * speed, SAMPLE_RATE, "MQ")
            length = min(_TAKE_SECONDS * SAMPLE_RATE, len(samples))
            speech = augmentation.speech_frames(samples)
            for start in np.linspace(0, (len(samples) - length) // 160, _TAKES).astype(int):
                power = mel_power(augmentation.reverberate(samples[start * 160 :][:length], rng), filters)
                spoken = speech[start : start + len(power)]
                if spoken.sum() >= 100:
                    power /= power[spoken].sum(axis=1).mean()
                    log_power = np.log(power + 1e-12).astype(np.float16)
                    takes.append(Take(index * len(SPEEDS) + variant, log_power, spoken))
        progress("Rooms", index + 1, len(voices))
    return takes


def make_noises(nonspeech: Sequence[Floats], count: int, filters: Floats, rng: Rng) -> list[Floats]:
    """`count` made-up noises, and stretches of the recorded ones at other speeds."""
    sounds = [augmentation.noise(rng, _NOISE_SECONDS) for _ in range(count)]
    for sound in nonspeech:
        for start in rng.integers(max(len(sound) - _NOISE_SECONDS * SAMPLE_RATE, 1), size=count // 12):
            stretch = sound[start : start + _NOISE_SECONDS * SAMPLE_RATE]
            sounds.append(
                augmentation.reverberate(soxr.resample(stretch, rng.uniform(0.7, 1.4), 1, "MQ"), rng)
            )
    spectra = [mel_power(sound, filters) for sound in sounds]
    return [power / (power.sum(axis=1).mean() + 1e-20) for power in spectra]


def spoken_frames(take: Take, longest_pause: int) -> np.ndarray:
    """The take's frame numbers without the middles of pauses over `longest_pause` frames."""
    return np.flatnonzero(ndimage.maximum_filter1d(take.speech, longest_pause))
