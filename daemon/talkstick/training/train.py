"""From recordings of people and noises to a whole set of reference models."""

import math
from collections.abc import Sequence

from numpy.random import default_rng

from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import mel_filters
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError
from talkstick.models.reference import Reference
from talkstick.training import projection
from talkstick.training.activity import train_activity
from talkstick.training.baselines import SCENES, train_kwon, train_tno
from talkstick.training.material import Material, Progress, Voices, make_noises, make_takes
from talkstick.training.voice import train_voice

# At an effort of 1.
_NOISES = 480
_SPEECH_STEPS = 5000
_VOICE_STEPS = 6000
_RECORDINGS = 3000

_LEAST_SCENES = 20
_LEAST_NOISES = 12
_LEAST_RECORDINGS = 40
_LEAST_SECONDS = 2


def train(
    voices: Voices, nonspeech: Sequence[Floats], *, seed: int, effort: float = 1.0, progress: Progress
) -> Reference:
    """`effort` scales the number of training steps and examples."""
    progress("Baselines", 0, 1)
    kwon = train_kwon(voices, seed)
    tno = train_tno(voices, nonspeech, seed, max(round(effort * SCENES), _LEAST_SCENES))
    progress("Baselines", 1, 1)

    filters = mel_filters()
    shortest = _LEAST_SECONDS * SAMPLE_RATE
    people = [samples for _, samples in voices if len(samples) >= shortest]
    takes = make_takes(people, filters, default_rng(seed), progress)
    if not takes:
        raise FileError(f"Training needs recordings with {_LEAST_SECONDS} s of speech each, and found none.")
    sounds = [samples for samples in nonspeech if len(samples) >= shortest]
    noises = make_noises(sounds, max(round(effort * _NOISES), _LEAST_NOISES), filters, default_rng(seed))
    material = Material(takes, noises)

    speech = train_activity(material, math.ceil(effort * _SPEECH_STEPS), default_rng(seed + 1), progress)
    voice = train_voice(material, math.ceil(effort * _VOICE_STEPS), default_rng(seed + 1), progress)

    progress("Background model", 0, 1)
    count = max(round(effort * _RECORDINGS), _LEAST_RECORDINGS)
    heard = projection.recordings(material, count, default_rng(seed))
    background = projection.train_background(heard, seed)
    voice = projection.standardised(voice, heard)
    front = FrontEndModels(filters, speech, voice, background, projection.train_projection(heard, background))
    progress("Background model", 1, 1)
    return Reference(front, kwon, tno)
