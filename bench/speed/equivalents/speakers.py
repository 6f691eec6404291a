"""The kernels that compare, cluster, follow and locate speakers."""

from itertools import combinations
from typing import Any

import numpy as np
from scipy.signal import lfilter

from bench.speed.equivalents.pair import Pair
from talkstick.engine.interface import Floats
from talkstick.engine.kernels import evidence as layout
from talkstick.engine.kernels import hmm, levels, linkage, place, score
from talkstick.engine.kernels.evidence import DIMENSIONS

STEPS, SPEAKERS, SEGMENTS, CHANNELS = 20, 8, 24, 4


def pairs() -> list[Pair]:
    rng = np.random.default_rng(0)
    return [
        *_score_pairs(rng),
        *_tracker_pairs(rng),
        _place_pair(rng),
        _movement_pair(rng),
        _gather_pair(rng),
    ]


def _terms(a: Floats, b: Floats) -> Any:
    ticks = np.array([a[layout.TICKS], b[layout.TICKS]])
    x, y = a / ticks[0], b / ticks[1]
    scarcity, both = (10 / ticks).sum(), (a + b) / ticks.sum()
    correction = np.sqrt((1 + score.NOISE_TICKS / ticks).prod())
    cosines = [
        correction * x[s] @ y[s] / np.linalg.norm(x[s]) / np.linalg.norm(y[s])
        for s in (layout.VOICE, layout.EMBEDDING)
    ]
    square = ((x - y)[layout.EMBEDDING.stop : DIMENSIONS] ** 2).mean()
    distance = np.log(square / both[layout.SPREAD] / (scarcity + score._DRIFT))
    lacks = [n for at in (layout.NARROW, layout.EMPTY) for n in (min(x[at], y[at]), abs(x[at] - y[at]))]
    return np.array([1, *cosines, distance, *lacks, both[layout.STEADY], scarcity**0.5, scarcity])


def _score_pairs(rng: np.random.Generator) -> list[Pair]:
    voices = rng.standard_normal((3, layout.SIZE), np.float32)[rng.integers(3, size=SEGMENTS)]
    rows = voices + rng.standard_normal(voices.shape, np.float32)
    rows[:, layout.SPREAD :], rows[:, layout.TICKS] = rng.random((SEGMENTS, layout.SIZE - layout.SPREAD)), 1
    rows *= rng.integers(4, 20, (SEGMENTS, 1))
    weights = np.array([-12, 20, 3, -2, -1, 2, -3, 2, -1, 1, 2], np.float32)
    links = rng.poisson(0.05, (SEGMENTS, SEGMENTS, layout.LINKS)).astype(np.float32)
    links += links.transpose(1, 0, 2)
    nobody, prior = np.zeros(SEGMENTS, np.int64), linkage.Prior(-1.0, 2.0, 3.0, 15.0, 4.0)

    def nats(a: Floats, b: Floats) -> Any:
        *found, scarcity = _terms(a, b)
        return found @ weights[:-1] / (1 + weights[-1] * scarcity)

    def odds(a: list[int], b: list[int]) -> Any:
        together, apart = links[np.ix_(a, b)].sum(axis=(0, 1))
        own = min(links[np.ix_(each, each)][..., layout.TOGETHER].sum() for each in (a, b))
        sustained = min(rows[each, layout.SUSTAINED].sum() for each in (a, b))
        before = prior.link_weight * (together - apart) / (together + apart + own + 1)
        before += prior.offset + prior.new_speaker_penalty / (1 + sustained / prior.halving_ticks)
        less, more = sorted((rows[each].sum(axis=0) for each in (a, b)), key=lambda each: each[layout.TICKS])
        before += prior.non_speech_penalty * np.subtract(
            *(each[layout.SPOKEN] / each[layout.TICKS] for each in (more, less))
        )
        return before + nats(rows[a].sum(axis=0), rows[b].sum(axis=0))

    def clusters() -> Any:
        groups = [[row] for row in range(SEGMENTS)]
        while odds(*(best := max(combinations(groups, 2), key=lambda pair: odds(*pair)))) > 0:
            groups = [each for each in groups if each not in best] + [best[0] + best[1]]
        return [min(next(each for each in groups if row in each)) for row in range(SEGMENTS)]

    size, few = f"{DIMENSIONS + layout.VOICE_DIMENSIONS} dimensions", rows[:SPEAKERS]
    return [
        Pair("score.terms", size, "NumPy", lambda: score.terms(*rows[:2]), lambda: _terms(*rows[:2])),
        Pair(
            "score.score",
            size,
            "NumPy",
            lambda: score.score(rows[0], rows[1], weights),
            lambda: nats(*rows[:2]),
        ),
        Pair(
            "score.scores",
            f"{SPEAKERS} by {SPEAKERS}",
            "NumPy",
            lambda: score.scores(few, rows[-SPEAKERS:], weights),
            lambda: [[nats(a, b) for b in rows[-SPEAKERS:]] for a in few],
        ),
        Pair(
            "linkage.agglomerate",
            f"{SEGMENTS} segments",
            "NumPy",
            lambda: linkage.agglomerate(rows, links, nobody, nobody, weights, prior),
            clusters,
        ),
    ]


def _gather_pair(rng: np.random.Generator) -> Pair:
    vectors = rng.standard_normal((STEPS, DIMENSIONS), np.float32)
    speech, bandwidth = rng.random(STEPS, np.float32), rng.random((STEPS, 2), np.float32)

    def theirs() -> Any:
        found = np.zeros(layout.SIZE)
        found[layout.VECTOR], found[layout.TICKS] = vectors.sum(axis=0), STEPS
        found[layout.SPREAD], found[layout.SPOKEN] = STEPS * vectors.var(axis=0, ddof=1).mean(), speech.sum()
        found[layout.NARROW], found[layout.EMPTY] = STEPS * bandwidth[:, 0].min(), bandwidth[:, 1].sum()
        found[layout.SUSTAINED] = STEPS - layout._BRIEF_TICKS
        return found

    return Pair(
        "evidence.gather",
        f"{STEPS} ticks",
        "NumPy",
        lambda: layout.gather(vectors, speech, bandwidth),
        theirs,
    )


def _forward_backward(scores: Any, switching: Any, prior: Any) -> Any:
    chance = switching[:, None, None]
    moves = ((1 - chance) * np.eye(len(prior)) + chance * prior) * np.exp(scores)[:, None]
    forward, backward = [prior], [np.ones(len(prior))]
    for early, late in zip(moves, moves[::-1], strict=True):
        forward.append(forward[-1] @ early)
        backward.append(late @ backward[-1])
    joint = np.array(forward[1:]) * backward[-2::-1]
    return joint / joint.sum(axis=1, keepdims=True)


def _tracker_pairs(rng: np.random.Generator) -> list[Pair]:
    relative, ratios = -3 * rng.random((2, STEPS, SPEAKERS), np.float32)
    switching, spoken = rng.random(STEPS, np.float32), 1 + rng.random(SPEAKERS, np.float32)
    prior = spoken / spoken.sum()
    dynamics = hmm.Dynamics(0.05, 0.1, 0.1, 0.4)
    one_voice = np.tile([0, -1], (STEPS, 1))

    def with_stranger() -> Any:
        steady, even = np.full(STEPS, dynamics.switch_in_speech), np.full(SPEAKERS, 1 / SPEAKERS)
        prior = np.append(even, dynamics.stranger_odds) / (1 + dynamics.stranger_odds)
        known = _forward_backward(
            np.column_stack((relative + ratios, np.full(STEPS, -np.inf))), steady, prior
        )
        stranger = (known[:, :-1] * relative).sum(axis=1) - dynamics.stranger_nats
        return _forward_backward(np.column_stack((relative + ratios, stranger)), steady, prior)

    size = f"{STEPS} steps, {SPEAKERS} speakers"
    return [
        Pair(
            "hmm.posteriors",
            size,
            "NumPy",
            lambda: hmm.posteriors(relative, switching, prior),
            lambda: _forward_backward(relative, switching, prior),
        ),
        Pair(
            "hmm.follow",
            size,
            "NumPy",
            lambda: hmm.follow(one_voice, relative, ratios, dynamics)[:, 0],
            with_stranger,
        ),
    ]


def _place_pair(rng: np.random.Generator) -> Pair:
    bins, both = place.BANDS * place.BAND_BINS, np.array(list(combinations(range(CHANNELS), 2)))
    levels_db = rng.normal(0, 8, (10, 1, bins))
    spectra = (10 ** (levels_db / 20) * (rng.normal(size=(10, CHANNELS, bins, 2)) @ [1, 1j])).astype(
        np.complex64
    )
    rows = CHANNELS + 2 * len(both)

    def ours() -> Any:
        state = np.zeros(bins, np.float32), np.zeros((rows + 1, place.BANDS), np.float32)
        return place.signature(spectra, both, *state)

    def theirs() -> Any:
        power = (abs(spectra) ** 2).sum(axis=1, keepdims=True)
        past = lfilter([0, 1 - place._RETENTION], [1, -place._RETENTION], power, axis=0)
        products = 2**0.5 * spectra[:, both[:, 0]] * spectra[:, both[:, 1]].conj()
        parts = np.stack((products.real, products.imag), axis=2).reshape(10, -1, bins)
        outer = np.concatenate((abs(spectra) ** 2, parts, power), axis=1) / power
        direct, diffuse = (
            (outer * weight).reshape(10, rows + 1, place.BANDS, -1).sum(axis=(0, 3))
            for weight in (
                (1 - place._ONSET_POWER_RATIO * past / power).clip(0),
                power < place._DECAY_POWER_RATIO * past,
            )
        )
        return (direct - direct[-1] * diffuse / diffuse[-1])[:-1] / np.sqrt(direct[-1] + place._PRIOR_BINS)

    return Pair("place.signature", f"{CHANNELS} channels", "NumPy", ours, theirs)


def _movement_pair(rng: np.random.Generator) -> Pair:
    power, share = 1 + rng.random((10, 64), np.float32), levels._SMOOTHING / 2

    def theirs() -> Any:
        level = np.log(power)
        mean, _ = lfilter([share], [1, share - 1], level, axis=0, zi=(1 - share) * level[:1])
        moved = level - np.concatenate((level[:1], mean[:-1]))
        return moved - moved.mean(axis=1, keepdims=True) / 2

    return Pair(
        "levels.movement",
        "10 frames",
        "SciPy",
        lambda: levels.movement(power, np.zeros((2, 64), np.float32), 0.0),
        theirs,
    )
