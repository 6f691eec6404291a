"""Trains the built-in speech detector on made-up scenes of people and noise."""

import jax
import numpy as np
import optax
from scipy import ndimage

from talkstick.audio import augmentation
from talkstick.audio.augmentation import Rng
from talkstick.engine.frontend.convnet import ConvNet
from talkstick.engine.frontend.extractor import HINDSIGHT_TICKS, SPEECH_SHAPE
from talkstick.engine.frontend.features import DB, MEL_CHANNELS, NOISE_BANDS, TICK_FRAMES, Leveller
from talkstick.engine.interface import Floats
from talkstick.training import descent
from talkstick.training.batches import batches
from talkstick.training.material import Material, Progress, counted, spoken_frames

_BATCH = 16
_SCENE_FRAMES = 802
_PAUSE_FRAMES = 31  # A shorter pause is part of the turn.
_TAIL_FRAMES = 40


def scene(material: Material, rng: Rng) -> tuple[Floats, np.ndarray]:
    """The mel power [T, channels] of a random scene, and how many people speak in each frame."""
    power = material.noise(rng, _SCENE_FRAMES, -rng.uniform(0, 45))
    if rng.random() < 0.5:  # It is switched on or off.
        power[slice(*np.sort(rng.integers(-200, _SCENE_FRAMES, 2).clip(0)))] *= np.exp(
            -rng.uniform(5, 40) * DB
        )
    power += material.noise(rng, _SCENE_FRAMES, -rng.uniform(10, 50))
    if rng.random() < 0.3:  # The noise floor is left over from a quieter time.
        power[:10] *= np.exp(-rng.uniform(0, 40) * DB)
    talkers = np.zeros(_SCENE_FRAMES, int)
    start = int(rng.uniform(-300, 400)) if rng.random() < 0.7 else _SCENE_FRAMES
    while start < _SCENE_FRAMES:
        take = material.takes[rng.integers(len(material.takes))]
        usable = spoken_frames(take, int(rng.uniform(15, 120)))
        frames = usable[rng.integers(len(usable)) :][: int(np.exp(rng.uniform(3.3, 6.3)))]
        turn = (
            take.power(frames) * augmentation.colouring(rng, 1.5) * np.float32(np.exp(rng.normal(0, 4) * DB))
        )
        # Cut off in mid-word, a turn still rings on in the room.
        fade = np.exp(-DB * (4 + rng.uniform(0.8, 4) * np.arange(_TAIL_FRAMES, dtype=np.float32)))
        turn = np.concatenate((turn, fade[:, None] * turn[-3:].mean(axis=0)))
        speech = np.pad(take.speech[frames], _TAIL_FRAMES)
        speech = ndimage.minimum_filter1d(ndimage.maximum_filter1d(speech, _PAUSE_FRAMES), _PAUSE_FRAMES)
        skipped = max(-start, 0)
        part = turn[skipped : _SCENE_FRAMES - start]
        power[start + skipped :][: len(part)] += part
        talkers[start + skipped :][: len(part)] += speech[_TAIL_FRAMES + skipped :][: len(part)]
        gap = -rng.uniform(0, min(len(frames), 200)) if rng.random() < 0.2 else rng.exponential(120)
        start += len(frames) + int(gap)
    if rng.random() < 0.08:  # a noise gate
        power[~ndimage.maximum_filter1d(talkers > 0, int(rng.uniform(5, 50)))] = 0
    microphone = augmentation.colouring(rng, 4) * augmentation.band_limit(rng, narrow=rng.random() < 0.2)
    return power * microphone, talkers


def train_activity(material: Material, steps: int, rng: Rng, progress: Progress) -> ConvNet:
    """At each tick, learn for each of the last ticks whether anyone speaks."""
    network = descent.initial(MEL_CHANNELS + NOISE_BANDS, SPEECH_SHAPE, rng)
    scenes = batches(lambda: _example(material, rng), _BATCH)
    return descent.minimise(
        _loss, network, (next(scenes) for _ in counted("Speech detector", steps, progress)), steps
    )


def _example(material: Material, rng: Rng) -> tuple[Floats, np.ndarray]:
    """A scene [T, inputs], and whether anyone speaks in each tick's hindsight [ticks, HINDSIGHT_TICKS]."""
    power, talkers = scene(material, rng)
    speech = talkers[_SCENE_FRAMES % TICK_FRAMES + TICK_FRAMES // 2 :: TICK_FRAMES] > 0
    return Leveller()(power).stacked, np.lib.stride_tricks.sliding_window_view(speech, HINDSIGHT_TICKS)


def _loss(network: ConvNet, scenes: jax.Array, speech: jax.Array) -> jax.Array:
    logits = descent.forward(network, scenes)
    # The last output is for the tick that ends with the scene.
    losses: jax.Array = optax.sigmoid_binary_cross_entropy(logits, speech[:, -logits.shape[1] :])
    return losses.mean()
