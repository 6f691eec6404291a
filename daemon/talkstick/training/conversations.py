"""Made-up conversations for calibration, in which a person's sound varies as it does in real ones."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import soxr
from scipy import ndimage, signal

from talkstick.audio.augmentation import Rng, reverberate, speech_frames
from talkstick.engine.frontend.features import HOP_SAMPLES, WINDOW_SAMPLES, narrow_band
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.formats.rttm import Turn
from talkstick.training.material import Voices

_MOST_VOICES = 140
_LEAST_SECONDS = 8  # of a recording, for its person to take part
_PEOPLE = 5
_SECONDS_EACH = 20
_TELEPHONE = signal.butter(4, (300, 3400), "band", fs=SAMPLE_RATE, output="sos")
_STFT = signal.ShortTimeFFT.from_window("hann", SAMPLE_RATE, WINDOW_SAMPLES, WINDOW_SAMPLES * 3 // 4)


@dataclass(frozen=True, eq=False)
class Conversation:
    name: str
    samples: Floats
    turns: Sequence[Turn]


def simulated(voices: Voices, rng: Rng) -> Iterator[Conversation]:
    """The longest `voices` take part in one each, with others of their sex, who sound most alike."""
    able = [each for each in voices if len(each[1]) >= _LEAST_SECONDS * SAMPLE_RATE]
    able = sorted(able, key=lambda each: -len(each[1]))[:_MOST_VOICES]
    able = sorted((able[row] for row in rng.permutation(len(able))), key=lambda each: each[0] or "")
    for first in range(0, len(able) - 1, _PEOPLE):
        yield _converse(f"simulated-{first // _PEOPLE}", [v for _, v in able[first : first + _PEOPLE]], rng)


def variants(real: Conversation, rng: Rng) -> Iterator[tuple[Conversation, float]]:
    """A real conversation in several kinds of sound, and how much each counts.

    They are: as it is, over the telephone, across a room, and in a room whose sound changes half-way.
    """
    yield real, 2
    yield replace(real, samples=_telephoned(real.samples)), 1
    yield replace(real, samples=_with_air(reverberate(real.samples, rng), rng)), 1
    sound = _with_air(reverberate(real.samples, rng), rng)
    half = len(sound) // 2
    for change in (_suppressed, _telephoned)[:: rng.random() < 0.5 or -1]:
        yield (
            replace(real, samples=np.concatenate((sound[:half], change(sound)[half:]), dtype=np.float32)),
            0.5,
        )


def _converse(name: str, people: Sequence[Floats], rng: Rng) -> Conversation:
    unsaid = {who: _without_pauses(samples) for who, samples in enumerate(people)}
    seats = rng.integers(2**32, size=len(people))
    parts, turns, now = [], [], 0
    while able := [who for who in unsaid if len(unsaid[who]) > SAMPLE_RATE // 2]:
        who = int(rng.choice(able))
        said, unsaid[who] = np.split(unsaid[who], [int(np.exp(rng.uniform(-0.7, 2.1)) * SAMPLE_RATE)])
        said = _in_another_tone(said, rng)
        if rng.random() < 0.02:  # They move.
            seats[who] = rng.integers(2**32)
        heard = np.pad(said, (0, int(rng.uniform(0.1, 0.8) * SAMPLE_RATE)))
        heard = reverberate(heard, np.random.default_rng(seats[who]))
        parts.append(heard)
        turns.append(Turn(now / SAMPLE_RATE, (now + len(said)) / SAMPLE_RATE, str(who)))
        now += len(parts[-1])
    sound = _with_air(np.concatenate(parts), rng)
    if rng.random() < 0.1:
        sound[len(sound) // 2 :] = _suppressed(sound)[len(sound) // 2 :]
    return Conversation(name, _telephoned(sound) if rng.random() < 0.25 else sound, turns)


def _without_pauses(samples: Floats) -> Floats:
    kept = np.repeat(ndimage.maximum_filter1d(speech_frames(samples), 20), HOP_SAMPLES)
    spoken = samples[: len(kept)][kept][: _SECONDS_EACH * SAMPLE_RATE]
    return np.asarray(spoken / spoken.std() if len(spoken) else spoken)


def _in_another_tone(said: Floats, rng: Rng) -> Floats:
    """With more or less effort: higher, louder and brighter, or the reverse. The formants stay."""
    effort = np.clip(rng.laplace(0, 0.3), -2, 3)
    pitch = np.exp(0.1 * effort)
    spectrum = _STFT.stft(soxr.resample(said, SAMPLE_RATE * pitch, SAMPLE_RATE))
    envelope = ndimage.gaussian_filter1d(np.log(abs(spectrum) + 1e-6), 7, axis=0)
    bins = np.arange(len(spectrum))
    restored = envelope[np.minimum(np.rint(bins * pitch).astype(int), bins[-1])]
    gain_db = effort * (2 + 2 * np.minimum(_STFT.f / 2000, 1))
    spectrum *= np.exp(restored - envelope) * 10 ** (gain_db[:, None] / 20)
    return np.asarray(_STFT.istft(spectrum, k1=int(len(said) / pitch)), np.float32)


def _with_air(sound: Floats, rng: Rng) -> Floats:
    air = signal.lfilter([1], [1, -rng.uniform(0.3, 0.99)], rng.normal(size=len(sound)))
    return np.asarray(
        0.03 * (sound / sound.std() + air / air.std() * 10 ** (-rng.uniform(12, 35) / 20)), np.float32
    )


def _telephoned(sound: Floats) -> Floats:
    return narrow_band(np.pad(signal.sosfilt(_TELEPHONE, sound), (0, 2)).astype(np.float32))[: len(sound)]


def _suppressed(sound: np.ndarray) -> np.ndarray:
    """Through a noise suppressor that subtracts too much."""
    spectrum = _STFT.stft(sound)
    power = ndimage.uniform_filter(abs(spectrum) ** 2, 3) + 1e-12
    gain = (1 - 6 * np.percentile(power, 20, axis=1, keepdims=True) / power).clip(0.03)
    return np.asarray(_STFT.istft(spectrum * gain, k1=len(sound)))
