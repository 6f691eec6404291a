from itertools import combinations

import librosa
import numpy as np
import pytest
from scipy.special import expit

from talkstick.baselines import bic
from talkstick.baselines.speech_activity import viterbi
from talkstick.engine.kernels.glr import moments


@pytest.mark.parametrize("seed", range(5))
def test_viterbi_matches_librosa(seed):
    rng = np.random.default_rng(seed)
    odds = rng.normal(np.repeat(rng.normal(0, 2, 40), 10), 3)
    ratio = 10.0 ** -(seed + 1)
    transitions = np.array([[1, ratio], [ratio, 1]]) / (1 + ratio)
    expected = librosa.sequence.viterbi(np.stack([expit(-odds), expit(odds)]), transitions)
    np.testing.assert_array_equal(viterbi(odds, -np.log(ratio)), expected == 1)


def test_segmentation_finds_each_change_and_no_other():
    rng = np.random.default_rng(0)
    parts = [rng.normal(0, spread, (frames, 13)) for frames, spread in ((330, 1), (2700, 4), (250, 1))]
    assert bic.segment(np.concatenate(parts, dtype=np.float32)) == [330, 3030]
    assert bic.segment(np.concatenate(parts, dtype=np.float32)[:150]) == []


def as_on_the_slides(segments, total):
    def spread(members):
        frames = np.concatenate([segments[member] for member in members])
        return len(frames) * np.linalg.slogdet(np.cov(frames.T, bias=True))[1]

    def gish(pair):
        return 0.5 * (spread(pair[0] | pair[1]) - spread(pair[0]) - spread(pair[1]))

    clusters = {frozenset([index]) for index in range(len(segments))}
    while len(clusters) > 1:
        pair = min(combinations(clusters, 2), key=gish)
        if 0.5 * 14 * (3 + 6) * np.log(total) - gish(pair) <= 0:
            break
        clusters = clusters - set(pair) | {pair[0] | pair[1]}
    return clusters


@pytest.mark.parametrize("seed", range(4))
def test_clustering_matches_the_formulas_applied_to_all_pairs(seed):
    rng = np.random.default_rng(seed)
    segments = [np.float32(rng.normal(rng.normal(0, 3, 3), 1, (rng.integers(50, 400), 3))) for _ in range(14)]
    statistics = np.array([moments(segment) for segment in segments])
    found = bic.cluster(statistics, 5000, None)
    assert {frozenset(np.flatnonzero(found == each)) for each in found} == as_on_the_slides(segments, 5000)
    assert 2 < len(set(found)) < 14
    assert len(set(bic.cluster(statistics, 5000, 2))) == 2
