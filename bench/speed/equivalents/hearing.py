"""The kernels that hear: features, mixtures, the GLR and the small networks."""

from typing import Any

import numpy as np
from scipy.signal import lfilter
from sklearn.mixture import GaussianMixture

from bench.speed.equivalents.pair import Pair
from talkstick.baselines.speech_activity import viterbi
from talkstick.engine.interface import Doubles, Floats
from talkstick.engine.kernels import convolution, glr, gmm, levels

# One step of the tracker, and a segment for the reviewer.
FRAME_COUNTS = (10, 300)
COMPONENTS = 64
DIMENSIONS = 30
BANDS = 16
SWITCH_COST_NATS = 3.0
LAYER_SHAPE = (5, 128, 320)  # the largest in the built-in networks


def pairs() -> list[Pair]:
    rng = np.random.default_rng(0)
    frames = rng.standard_normal((1000, DIMENSIONS), np.float32)
    mixture = GaussianMixture(COMPONENTS, covariance_type="diag", reg_covar=0.1, random_state=0).fit(frames)
    return [
        *(pair for count in FRAME_COUNTS for pair in _mixture_pairs(mixture, frames[:count])),
        *(pair for count in FRAME_COUNTS for pair in _frame_pairs(frames[:count])),
        *_distance_pairs(glr.moments(frames[:300]), glr.moments(frames[300:600] + np.float32(0.2))),
        _layer_pair(rng),
    ]


def _mixture_pairs(mixture: GaussianMixture, frames: Floats) -> list[Pair]:
    constants = np.log(mixture.weights_) - 0.5 * np.log(2 * np.pi * mixture.covariances_).sum(axis=1)
    terms = [np.asarray(each, np.float32) for each in (constants, mixture.means_, mixture.precisions_)]
    _, means, precisions = terms
    # The square multiplied out: two matrix products, which is the fastest that NumPy has.
    offsets = terms[0] - 0.5 * (means**2 * precisions).sum(axis=1)
    linear, square = (means * precisions).T, -0.5 * precisions.T

    def joint() -> tuple[Any, Any]:
        scores = offsets + frames @ linear + frames**2 @ square
        best = scores.max(axis=1, keepdims=True)
        return np.exp(scores - best), best

    def likelihoods() -> Any:
        weights, best = joint()
        return best[:, 0] + np.log(weights.sum(axis=1))

    def posteriors() -> Any:
        weights, _ = joint()
        return weights / weights.sum(axis=1, keepdims=True)

    def sums(posterior: Any) -> Any:
        return np.column_stack([posterior.sum(axis=0), posterior.T @ frames])

    size = f"{len(frames)} frames, {COMPONENTS} components"
    scoring = "gmm.log_likelihoods", size
    adapting = "gmm.statistics", size
    score, adapt = (lambda: gmm.log_likelihoods(frames, *terms)), (lambda: gmm.statistics(frames, *terms))
    return [
        Pair(*scoring, "scikit-learn", score, lambda: mixture.score_samples(frames)),
        Pair(*scoring, "NumPy", score, likelihoods),
        Pair(*adapting, "scikit-learn", adapt, lambda: sums(mixture.predict_proba(frames))),
        Pair(*adapting, "NumPy", adapt, lambda: sums(posteriors())),
    ]


def _frame_pairs(frames: Floats) -> list[Pair]:
    values, bands = frames[:, 0].copy(), frames[:, :BANDS].copy()
    odds, live, slope = 2 * values.astype(np.float64), np.ones(len(frames), bool), 0.01
    ramp = slope * np.arange(len(frames))

    def moments() -> Any:
        rows = np.column_stack([np.ones(len(frames)), frames])
        return rows.T @ rows

    def our_floor() -> Any:
        return levels.above_floor(
            bands, live, np.zeros(BANDS, np.float32), np.full(BANDS, np.inf, np.float32), slope
        )

    def floor() -> Any:
        share = levels._SMOOTHING
        smooth, _ = lfilter([share], [1, share - 1], bands, axis=0, zi=(1 - share) * bands[:1])
        return bands - np.minimum.accumulate(smooth - ramp[:, None]) - ramp[:, None]

    def our_peak() -> Any:
        return levels.decaying_peak(values, -np.inf, slope)

    size = f"{len(frames)} frames"
    return [
        Pair("glr.moments", size, "NumPy", lambda: glr.moments(frames), moments),
        Pair(
            "levels.decaying_peak",
            size,
            "NumPy",
            our_peak,
            lambda: np.maximum.accumulate(values + ramp) - ramp,
        ),
        Pair("levels.above_floor", size, "SciPy", our_floor, floor),
        Pair(
            "speech_activity.viterbi",
            size,
            "NumPy",
            lambda: viterbi(odds, SWITCH_COST_NATS),
            lambda: _decode(odds),
        ),
    ]


def _distance_pairs(first: Doubles, second: Doubles) -> list[Pair]:
    def spread(statistics: Doubles) -> Any:
        return np.linalg.slogdet(statistics / statistics[0, 0]).logabsdet

    def distance() -> Any:
        whole, *parts = (each[0, 0] * spread(each) for each in (first + second, first, second))
        return 0.5 * (whole - sum(parts))

    size = f"{DIMENSIONS} dimensions"
    return [
        Pair("glr.log_determinant", size, "NumPy", lambda: glr.log_determinant(first), lambda: spread(first)),
        Pair("glr.gish_distance", size, "NumPy", lambda: glr.gish_distance(first, second), distance),
    ]


def _layer_pair(rng: np.random.Generator) -> Pair:
    width, inputs, outputs = LAYER_SHAPE
    frames, weights, bias = (
        rng.standard_normal(shape, np.float32) for shape in ((width, inputs), LAYER_SHAPE, outputs)
    )
    return Pair(
        "convolution.convolve",
        f"{width * inputs} inputs, {outputs} outputs",
        "NumPy",
        lambda: convolution.convolve(frames, weights, bias, width, True),
        lambda: np.maximum(frames, 0).reshape(1, -1) @ weights.reshape(-1, outputs) + bias,
    )


def _decode(odds: Doubles) -> list[int]:
    """The textbook Viterbi algorithm for two states."""
    moves, scores, origins = SWITCH_COST_NATS * (np.eye(2) - 1), np.zeros(2), []
    for value in odds:
        paths = scores + moves
        origins.append(paths.argmax(axis=1))
        scores = paths.max(axis=1) + np.array([0, value])
    states = [int(scores.argmax())]
    for origin in origins[:0:-1]:
        states.append(origin[states[-1]])
    return states[::-1]
