import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.kernels import glr


def fitted(seed):
    rng = np.random.default_rng(seed)
    dimensions, components = rng.integers(2, 33), rng.integers(1, 9)
    frames = (rng.normal(size=(400, dimensions)) + rng.integers(0, 3, (400, 1))).astype(np.float32)
    theirs = GaussianMixture(components, covariance_type="diag", random_state=seed).fit(frames)
    return frames, theirs, Gmm(theirs.weights_, theirs.means_, theirs.covariances_)


@pytest.mark.parametrize("seed", range(5))
def test_likelihoods_and_statistics_match_scikit_learn(seed):
    frames, theirs, ours = fitted(seed)
    posteriors = theirs.predict_proba(frames)
    np.testing.assert_allclose(ours.log_likelihoods(frames), theirs.score_samples(frames), rtol=1e-4)
    expected = np.column_stack([posteriors.sum(axis=0), posteriors.T @ frames])
    np.testing.assert_allclose(ours.statistics(frames), expected, atol=0.01)


def test_a_far_outlier_has_a_finite_likelihood():
    gmm = Gmm(np.float32([0.5, 0.5]), np.float32([[0], [1]]), np.float32([[1], [1]]))
    expected = logsumexp([multivariate_normal(m).logpdf(500) for m in (0, 1)], b=0.5)
    assert gmm.log_likelihoods(np.float32([[500]]))[0] == pytest.approx(expected)


def test_map_adaptation_follows_the_papers_equations():
    prior = Gmm(np.float32([0.5, 0.5]), np.float32([[0], [100]]), np.float32([[1], [1]]))
    adapted = prior.adapted(prior.statistics(np.full((16, 1), 2, np.float32)), relevance=16)
    np.testing.assert_allclose(adapted.means, [[1], [100]])
    np.testing.assert_allclose(adapted.weights, [0.6, 0.4])


@pytest.mark.parametrize("seed", range(5))
def test_gish_distance_is_the_log_likelihood_ratio(seed):
    rng = np.random.default_rng(seed)
    dimensions = rng.integers(2, 33)
    first = rng.normal(3, 2, (200, dimensions)).astype(np.float32)
    second = rng.normal(4, 3, (150, dimensions)).astype(np.float32)

    def best(frames):
        frames = frames.astype(float)
        return multivariate_normal(frames.mean(axis=0), np.cov(frames.T, bias=True)).logpdf(frames).sum()

    expected = best(first) + best(second) - best(np.vstack([first, second]))
    assert glr.gish_distance(glr.moments(first), glr.moments(second)) == pytest.approx(expected, rel=1e-3)


def test_constant_or_empty_input_gives_a_finite_distance():
    constant = glr.moments(np.full((50, 8), 7, np.float32))
    assert glr.gish_distance(constant, constant) == pytest.approx(0, abs=1e-3)
    assert glr.gish_distance(constant, np.zeros_like(constant)) == pytest.approx(0, abs=1e-9)
