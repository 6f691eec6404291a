"""Trains the background GMM, and the projection of its statistics that tells people in one room apart."""

import numpy as np
from scipy import linalg

from talkstick.audio import augmentation
from talkstick.audio.augmentation import Rng
from talkstick.engine.frontend.convnet import ConvNet, Layer, Stream
from talkstick.engine.frontend.extractor import BLOCK_TICKS
from talkstick.engine.frontend.features import TICK_FRAMES, Frames, Leveller
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import PROJECTED_DIMENSIONS
from talkstick.training.material import Material, spoken_frames
from talkstick.training.mixtures import fit_gmm

COMPONENTS = 64
_BLOCK_FRAMES = BLOCK_TICKS * TICK_FRAMES
_FRAME_STEP = 25
_SMOOTHING = 0.3  # of the mean variance, added in every direction
_NARROW_SHARE = 0.25


def recordings(material: Material, count: int, rng: Rng) -> list[Frames]:
    """Up to `count` takes without pauses, in whole blocks, each with its own microphone and noise."""
    result = []
    for index in rng.permutation(len(material.takes))[:count]:
        take = material.takes[index]
        frames = spoken_frames(take, 20)
        frames = frames[: len(frames) // _BLOCK_FRAMES * _BLOCK_FRAMES]
        power = take.power(frames) + material.noise(rng, len(frames), -rng.uniform(12, 35))
        band = augmentation.band_limit(rng, narrow=rng.random() < _NARROW_SHARE)
        result.append(Leveller()(power * augmentation.colouring(rng, 1) * band))
    return result


def train_background(heard: list[Frames], seed: int) -> Gmm:
    return fit_gmm(np.concatenate([frames.cepstra[::_FRAME_STEP] for frames in heard]), COMPONENTS, seed)


def train_projection(heard: list[Frames], background: Gmm) -> Floats:
    """Linear discriminant analysis, with each recording as a class. It ends with the plain mean cepstrum."""
    components, cepstra = background.means.shape
    # From the statistics of a tick to how far they would move each mean, in its standard deviations.
    weights = 1 / np.sqrt(background.variances * background.weights[:, None] * components) / TICK_FRAMES
    shifts = linalg.block_diag(
        *(
            np.vstack((-mean * weight, np.diag(weight)))
            for mean, weight in zip(background.means, weights, strict=True)
        )
    ).astype(np.float32)
    blocks = [
        np.array(
            [background.statistics(b).ravel() for b in frames.cepstra.reshape(-1, _BLOCK_FRAMES, cepstra)]
        )
        / BLOCK_TICKS
        for frames in heard
    ]
    within = _within(blocks)
    shift_within = shifts.T @ within @ shifts
    shift_within += _SMOOTHING * np.diag(shift_within).mean() * np.eye(len(shift_within))
    between = np.cov(np.array([each.mean(axis=0) for each in blocks]) @ shifts, rowvar=False)
    directions = linalg.eigh(between, shift_within)[1][:, cepstra - PROJECTED_DIMENSIONS :]
    mean_cepstrum = np.tile(np.eye(1 + cepstra)[:, 1:], (components, 1)) / TICK_FRAMES
    projection = np.hstack((shifts @ directions, mean_cepstrum))
    variances, axes = linalg.eigh(projection.T @ within @ projection)
    return np.ascontiguousarray(projection @ axes / np.sqrt(variances + 1e-4 * variances.mean()), np.float32)


def standardised(network: ConvNet, heard: list[Frames]) -> ConvNet:
    """The voice network with its output scaled to unit variance within a recording."""
    outputs = [Stream(network)(frames.spectrum) for frames in heard]
    blocks = [each.reshape(-1, BLOCK_TICKS, each.shape[1]).mean(axis=1) for each in outputs]
    scale = np.float32(np.diag(_within(blocks)).mean() ** -0.5)
    last = network[-1]
    return (*network[:-1], Layer(last.weights * scale, last.bias * scale, last.stride))


def _within(classes: list[Floats]) -> Floats:
    """The covariance of rows about the mean of their class."""
    deviations = np.concatenate([rows - rows.mean(axis=0) for rows in classes])
    covariance: Floats = deviations.T @ deviations / (len(deviations) - len(classes))
    return covariance
