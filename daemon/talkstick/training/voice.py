"""Trains the built-in voice network to tell people apart, whatever the room, microphone and noise."""

import jax
import jax.numpy as jnp
import numpy as np
import optax

from talkstick.audio import augmentation
from talkstick.audio.augmentation import Rng
from talkstick.engine.frontend.convnet import ConvNet
from talkstick.engine.frontend.extractor import VOICE_SHAPE
from talkstick.engine.frontend.features import MEL_CHANNELS, Frames, Leveller
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import EMBEDDING_DIMENSIONS
from talkstick.training import descent
from talkstick.training.batches import batches
from talkstick.training.material import Material, Progress, Take, counted, spoken_frames

_BATCH = 96
_CROP_FRAMES = 116
_LEAD_FRAMES = 30  # heard only by the leveller
_SCALE = 24.0
_MARGIN = 0.15
_NARROW_SHARE = 0.25


def heard(material: Material, take: Take, frames: np.ndarray, rng: Rng, *, narrow: bool) -> Frames:
    """Some `frames` of a take, as a random microphone in a noisy room hears them."""
    power = take.power(frames) + material.noise(rng, len(frames), -rng.uniform(8, 40))
    return Leveller()(
        power * (augmentation.colouring(rng, 2.5) * augmentation.band_limit(rng, narrow=narrow))
    )


def train_voice(material: Material, steps: int, rng: Rng, progress: Progress) -> ConvNet:
    """Classify people from the sum of the network's outputs over a second, with an additive cosine margin."""
    network = descent.initial(MEL_CHANNELS, VOICE_SHAPE, rng)
    people = rng.normal(0, 0.1, (material.takes[-1].person + 1, EMBEDDING_DIMENSIONS)).astype(np.float32)
    spoken = [spoken_frames(take, 20) for take in material.takes]
    crops = batches(lambda: _example(material, spoken, rng), _BATCH)
    margins = (_MARGIN * min(1.0, 3 * step / steps) for step in counted("Voice network", steps, progress))
    return descent.minimise(_loss, (network, people), ((*next(crops), each) for each in margins), steps)[0]


def _example(material: Material, spoken: list[np.ndarray], rng: Rng) -> tuple[Floats, np.ndarray]:
    """The spectrum [T, MEL_CHANNELS] of some `spoken` frames of a random take, and whose it is."""
    index = rng.integers(len(material.takes))
    take, span = material.takes[index], np.arange(_LEAD_FRAMES + _CROP_FRAMES)
    frames = spoken[index].take(span + rng.integers(len(spoken[index])), mode="wrap")
    crop = heard(material, take, frames, rng, narrow=rng.random() < _NARROW_SHARE)
    return crop.spectrum[_LEAD_FRAMES:], np.array(take.person)


def _loss(model: tuple[ConvNet, jax.Array], crops: jax.Array, truth: jax.Array, margin: float) -> jax.Array:
    network, people = model
    cosines = _unit(descent.forward(network, crops).sum(axis=1)) @ _unit(people).T
    logits = _SCALE * (cosines - margin * jax.nn.one_hot(truth, len(people)))
    losses: jax.Array = optax.softmax_cross_entropy_with_integer_labels(logits, truth)
    return losses.mean()


def _unit(vectors: jax.Array) -> jax.Array:
    return vectors * jax.lax.rsqrt(jnp.sum(vectors**2, axis=1, keepdims=True))
