"""Trains the two published systems' models: Kwon and Narayanan's reference set, TNO's speech detector."""

from collections.abc import Sequence

import numpy as np

from talkstick.audio import augmentation
from talkstick.baselines.audio_classification import AudioClassifier
from talkstick.baselines.framing import FRAMES_PER_SECOND, Framer
from talkstick.baselines.kwon import STEP_SAMPLES
from talkstick.baselines.mel_cepstra import MelCepstra
from talkstick.baselines.plp import WINDOW_SECONDS, plp_and_energy
from talkstick.baselines.speech_activity import decoder_features, is_digital_zero
from talkstick.engine.frontend.features import narrow_band
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError
from talkstick.training.material import Voices
from talkstick.training.mixtures import fit_gmm

# Published.
REFERENCE_SPEAKERS = 16
REFERENCE_SECONDS = 60
REFERENCE_MIXTURES = 8
DECODER_MIXTURES = 16

_LEAST_REFERENCE_SPEECH_SECONDS = 2

# TNO trained on labelled meetings. Here they are made: a voice in a room, between two stretches of noise.
SCENES = 200
_SCENE_VOICE_SECONDS = 6
_SCENE_PAUSE_SECONDS = 2
_SCENE_SNR_DB = (10.0, 40.0)
_RECORDED_NOISE_SHARE = 0.3
_TELEPHONE_SHARE = 0.25


def train_kwon(voices: Voices, seed: int) -> tuple[Gmm, ...]:
    """One model each for 8 women and 8 men, drawn at random from those who speak for a minute.

    Where there are too few, shorter recordings fill the places, and then people of any sex.
    """
    limit = REFERENCE_SECONDS * SAMPLE_RATE
    shuffled = [voices[index] for index in np.random.default_rng(seed).permutation(len(voices))]
    ranked = sorted(shuffled, key=lambda voice: -min(len(voice[1]), limit))
    balanced = [
        index
        for wanted in ("F", "M")
        for index in [index for index, (sex, _) in enumerate(ranked) if sex == wanted][
            : REFERENCE_SPEAKERS // 2
        ]
    ]
    models: list[Gmm] = []
    for index in dict.fromkeys([*balanced, *range(len(ranked))]):
        speech = _speech_cepstra(ranked[index][1], REFERENCE_SECONDS * FRAMES_PER_SECOND)
        if len(speech) >= _LEAST_REFERENCE_SPEECH_SECONDS * FRAMES_PER_SECOND:
            models.append(fit_gmm(speech, REFERENCE_MIXTURES, seed))
        if len(models) == REFERENCE_SPEAKERS:
            break
    if len(models) < 2:
        raise FileError(
            f"Training needs at least 2 recordings with {_LEAST_REFERENCE_SPEECH_SECONDS} s of speech each, "
            f"and found {len(models)}."
        )
    return tuple(models)


def train_tno(voices: Voices, nonspeech: Sequence[Floats], seed: int, count: int = SCENES) -> tuple[Gmm, Gmm]:
    """The decoder's models of speech and of non-speech, from `count` scenes. `nonspeech` may be empty."""
    rng = np.random.default_rng(seed)
    usable = [samples for _, samples in voices if len(samples) >= SAMPLE_RATE]
    scenes = [
        _scene(usable[rng.integers(len(usable))], nonspeech, rng) for _ in range(count if usable else 0)
    ]
    if sum(speech.sum() for _, speech in scenes) < count * FRAMES_PER_SECOND // 10:
        raise FileError("Training needs recordings of speech, and these hold next to none.")
    frames, speech = (np.concatenate(part) for part in zip(*scenes, strict=True))
    # Neighbouring frames overlap by two thirds, so every third tells as much as all.
    return fit_gmm(frames[speech][::3], DECODER_MIXTURES, seed), fit_gmm(
        frames[~speech][::3], DECODER_MIXTURES, seed
    )


def _speech_cepstra(samples: Floats, limit: int) -> Floats:
    """The first `limit` frames of speech, found as the engine finds them."""
    features, classifier = MelCepstra(), AudioClassifier()
    parts, count = [], 0
    for start in range(0, len(samples) + 1, STEP_SAMPLES):
        parts.append(classifier(features(samples[start : start + STEP_SAMPLES]))[1])
        count += len(parts[-1])
        if count >= limit:
            break
    return np.concatenate(parts)[:limit]


def _scene(voice: Floats, nonspeech: Sequence[Floats], rng: np.random.Generator) -> tuple[Floats, np.ndarray]:
    """Decoder features [T, 26] of a made-up piece of a meeting, and which frames [T] are speech."""
    start = rng.integers(max(len(voice) - _SCENE_VOICE_SECONDS * SAMPLE_RATE, 0) + 1)
    spoken = voice[start:][: _SCENE_VOICE_SECONDS * SAMPLE_RATE]
    heard = augmentation.reverberate(np.pad(spoken, _SCENE_PAUSE_SECONDS * SAMPLE_RATE), rng)
    if nonspeech and rng.random() < _RECORDED_NOISE_SHARE:
        recording = nonspeech[int(rng.integers(len(nonspeech)))]
        noise = recording.take(np.arange(len(heard)) + rng.integers(len(recording)), mode="wrap")
    else:
        noise = np.resize(augmentation.noise(rng, len(heard) / SAMPLE_RATE), len(heard))
    gain = spoken.std() / (noise.std() + 1e-9) * 10 ** (-rng.uniform(*_SCENE_SNR_DB) / 20)
    heard = (heard + gain * noise).astype(np.float32)
    if rng.random() < _TELEPHONE_SHARE:
        heard = narrow_band(heard)

    features = plp_and_energy(Framer(SAMPLE_RATE, WINDOW_SECONDS)(heard))
    speech = np.zeros(len(features), bool)
    labels = augmentation.speech_frames(spoken)
    speech[_SCENE_PAUSE_SECONDS * FRAMES_PER_SECOND + 1 :][: len(labels)] = labels
    sound = ~is_digital_zero(features)
    return decoder_features(features)[sound], speech[sound]
