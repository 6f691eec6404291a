"""Makes the engine of each method."""

import numpy as np

from talkstick.baselines.kwon import KwonEngine
from talkstick.baselines.mono import Mono
from talkstick.baselines.tno import TnoEngine
from talkstick.engine.default import DefaultEngine
from talkstick.engine.interface import SAMPLE_RATE, Engine, Method
from talkstick.engine.kernels import glr, gmm, hmm
from talkstick.engine.speakers.evidence import SIZE, agreement
from talkstick.models.adapter import Models


def create_engine(models: Models, method: Method, *, max_speakers: int | None = None) -> Engine:
    """An engine for one meeting."""
    reference = models.reference
    match method:
        case Method.KWON:
            return Mono(KwonEngine(reference.kwon, max_speakers))
        case Method.TNO:
            return Mono(TnoEngine(*reference.tno, max_speakers))
        case Method.DEFAULT:
            return Mono(DefaultEngine(reference.front, models.segmentation, models.voice, max_speakers))


def warm_up(models: Models, method: Method) -> None:
    """Compile every kernel that `method` needs, so that the first words do not wait for it."""
    engine = create_engine(models, method)
    engine.feed(np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE).astype(np.float32))
    engine.finish()
    # These run only once somebody speaks.
    ones = np.ones((2, 2), np.float32)
    statistics = glr.moments(ones)
    glr.gish_distance(statistics, statistics)
    glr.log_determinant(statistics)
    gmm.statistics(ones, ones[0], ones, ones)
    if method is Method.DEFAULT:
        hmm.posteriors(ones, ones[0], ones[0])
        agreement(*np.ones((2, 1, SIZE), np.float32))
    else:
        gmm.log_likelihoods(ones, ones[0], ones, ones)
