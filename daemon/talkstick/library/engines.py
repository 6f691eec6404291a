"""Makes the engine of each method."""

from dataclasses import replace

import numpy as np

from talkstick.baselines.kwon import KwonEngine
from talkstick.baselines.mono import Mono
from talkstick.baselines.tno import TnoEngine
from talkstick.engine.default import DefaultEngine
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import SAMPLE_RATE, Engine, Method
from talkstick.engine.kernels import glr, gmm
from talkstick.models.adapter import Models


def create_engine(
    models: Models,
    method: Method,
    *,
    max_speakers: int | None = None,
    speakers: int | None = None,
    geometry: Geometry | None = None,
) -> Engine:
    """An engine for one meeting. The baselines take the known number of `speakers` as a maximum."""
    reference, max_speakers = models.reference, speakers or max_speakers
    match method:
        case Method.KWON:
            return Mono(KwonEngine(reference.kwon, max_speakers))
        case Method.TNO:
            return Mono(TnoEngine(*reference.tno, max_speakers))
        case Method.DEFAULT:
            return DefaultEngine(
                reference.front,
                models.calibration,
                models.segmentation,
                models.voice,
                max_speakers,
                exact=bool(speakers),
                geometry=geometry,
            )


def warm_up(models: Models, method: Method) -> None:
    """Compile every kernel that `method` needs, so that the first words do not wait for it."""
    ones = np.ones((2, 2), np.float32)
    glr.gish_distance(glr.moments(ones), glr.moments(ones))
    glr.log_determinant(glr.moments(ones))
    gmm.statistics(ones, ones[0], ones, ones)
    if method is Method.DEFAULT:
        # Most kernels run only once somebody speaks, so the detector is made to hear speech in anything.
        front = models.reference.front
        eager = replace(front.speech[-1], bias=front.speech[-1].bias + 100)
        front = replace(front, speech=(*front.speech[:-1], eager))
        engine: Engine = DefaultEngine(front, models.calibration, None, None, None)
    else:
        gmm.log_likelihoods(ones, ones[0], ones, ones)
        engine = create_engine(models, method)
    # Bursts from one of two channels, and then a sound of the far end.
    sound = np.random.default_rng(0).normal(0, 0.1, (2 * SAMPLE_RATE, 3)).astype(np.float32)
    sound[np.arange(len(sound)) % 3200 > 800] *= (0.003, 0.03, 0)
    sound[:, 1] *= 0.1
    sound[: -SAMPLE_RATE // 5, 2] = 0
    engine.feed(sound[:, :2], sound[:, 2])
    engine.finish()
