"""Fits Gaussian mixtures."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import Floats

_VARIANCE_FLOOR = 1e-4


def fit_gmm(frames: Floats, mixtures: int, seed: int) -> Gmm:
    mixture = GaussianMixture(mixtures, covariance_type="diag", reg_covar=_VARIANCE_FLOOR, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # A hundred rounds of EM are enough.
        mixture.fit(frames.astype(np.float64))
    arrays = (mixture.weights_, mixture.means_, mixture.covariances_)
    return Gmm(*(array.astype(np.float32) for array in arrays))
