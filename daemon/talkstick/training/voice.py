"""Trains the built-in voice network to tell people apart, whatever the room, microphone and noise."""

import numpy as np
from scipy.special import softmax

from talkstick.engine.hearing.convnet import ConvNet
from talkstick.engine.hearing.features import MEL_CHANNELS, Frames, Leveller
from talkstick.engine.hearing.front import EMBEDDING_DIMENSIONS, VOICE_SHAPE
from talkstick.engine.interface import Floats
from talkstick.training import acoustics, descent
from talkstick.training.acoustics import Rng
from talkstick.training.material import Material, Progress, Take, spoken_frames

_BATCH = 96
_CROP_FRAMES = 116
_LEAD_FRAMES = 30  # heard only by the leveller
_RATE = 3e-3
_SCALE = 24.0
_MARGIN = 0.15
_NARROW_SHARE = 0.25


def heard(material: Material, take: Take, frames: np.ndarray, rng: Rng, *, narrow: bool) -> Frames:
    """Some `frames` of a take, as a random microphone in a noisy room hears them."""
    power = take.power(frames) + material.noise(rng, len(frames), -rng.uniform(8, 40))
    return Leveller()(power * (acoustics.colouring(rng, 2.5) * acoustics.band_limit(rng, narrow=narrow)))


def train_voice(material: Material, steps: int, rng: Rng, progress: Progress) -> ConvNet:
    """Classify people from the sum of the network's outputs over a second, with an additive cosine margin."""
    network = descent.initial(MEL_CHANNELS, VOICE_SHAPE, rng)
    people = rng.normal(0, 0.1, (material.takes[-1].person + 1, EMBEDDING_DIMENSIONS)).astype(np.float32)
    optimiser = descent.Optimiser([*descent.parameters(network), people], rate=_RATE, steps=steps)
    spoken = [spoken_frames(take, 20) for take in material.takes]
    rows = np.arange(_BATCH)
    for step in range(steps):
        chosen = rng.integers(len(material.takes), size=_BATCH)
        crops = []
        for index in chosen:
            span = np.arange(_LEAD_FRAMES + _CROP_FRAMES) + rng.integers(len(spoken[index]))
            frames = spoken[index].take(span, mode="wrap")
            crop = heard(material, material.takes[index], frames, rng, narrow=rng.random() < _NARROW_SHARE)
            crops.append(crop.spectrum[_LEAD_FRAMES:])
        truth = [material.takes[index].person for index in chosen]
        outputs, backward = descent.forward(network, np.stack(crops))
        summed = outputs.sum(axis=1)
        voices, centres = _unit(summed), _unit(people)
        cosines = voices @ centres.T
        cosines[rows, truth] -= _MARGIN * min(1, 3 * step / steps)
        error = softmax(_SCALE * cosines, axis=1)
        error[rows, truth] -= 1
        to_outputs = np.repeat(_through_unit(error @ centres, summed)[:, None], outputs.shape[1], axis=1)
        optimiser.step([*backward(to_outputs), _through_unit(error.T @ voices, people)])
        progress("Voice network", step + 1, steps)
    return network


def _unit(vectors: Floats) -> Floats:
    result: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return result


def _through_unit(gradient: Floats, vectors: Floats) -> Floats:
    """The gradient at `vectors`, given the one at their unit vectors."""
    units = _unit(vectors)
    across = gradient - units * (gradient * units).sum(axis=1, keepdims=True)
    result: Floats = across / np.linalg.norm(vectors, axis=1, keepdims=True)
    return result
