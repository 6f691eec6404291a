"""Makes a voiceprint from a sample, or says why the sample will not do."""

import math
from collections.abc import Mapping

import numpy as np

from talkstick.engine.frontend.features import TICKS_PER_SECOND, narrow_band
from talkstick.engine.frontend.pipeline import FrontEnd, all_segments
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import SAMPLE_RATE, Floats, Voiceprint
from talkstick.engine.kernels.evidence import TICKS, Evidence
from talkstick.engine.kernels.score import score, scores
from talkstick.engine.tracking.naming import Namer
from talkstick.errors import FileError
from talkstick.models.adapter import Models

LEAST_SPEECH_SECONDS = 4
# A sample is of two people if it divides into parts of at least this length whose score is below the limit.
_SECOND_PERSON_TICKS = 30
# Someone who is refused can speak again, while a sample of two gives one of them the other's name for good.
_SECOND_PERSON_NATS = -2.0
# A sample that was accepted once is given up only on much plainer evidence.
_SECOND_PERSON_IN_STORED_NATS = -5.0


def voiceprint(models: Models, samples: Floats, *, fresh: bool = False) -> Voiceprint:
    """Raises FileError if the sample is too short, silent or of two people. `fresh`: it is not yet stored."""
    needed = f"At least {LEAST_SPEECH_SECONDS} s of speech are needed, and 15 s are best."
    if len(samples) < LEAST_SPEECH_SECONDS * SAMPLE_RATE:
        raise FileError(f"The sample is too short: {len(samples) / SAMPLE_RATE:.1f} s. {needed}")
    segments = _segments(models, samples)
    if not segments:
        raise FileError("The sample is silent, or holds no speech. Check the microphone.")
    wide = _total(segments)
    if (seconds := wide[TICKS] / TICKS_PER_SECOND) < LEAST_SPEECH_SECONDS:
        raise FileError(f"The sample is too short: it holds {seconds:.1f} s of clear speech. {needed}")
    limit = _SECOND_PERSON_NATS if fresh else _SECOND_PERSON_IN_STORED_NATS
    if _lowest_split_score(models, segments) < limit:
        raise FileError("The sample holds the voices of two people or more. Record one person alone.")
    return Voiceprint(wide, _total(_segments(models, narrow_band(samples)) or segments))


def _segments(models: Models, samples: Floats) -> list[Segment]:
    return all_segments(FrontEnd(models.reference.front, None, models.voice), samples)


def _total(segments: list[Segment]) -> Evidence:
    total: Evidence = np.sum([segment.evidence for segment in segments], axis=0)
    return total


def _lowest_split_score(models: Models, segments: list[Segment]) -> float:
    """Each cluster that agglomeration forms is scored against all the rest, however the voices alternate."""
    whole = _total(segments)
    weights = models.calibration.weights(whole)
    clusters, formed = [segment.evidence for segment in segments], []
    while len(clusters) > 2:
        pairs = scores(np.array(clusters), np.array(clusters), weights)
        first, second = np.triu_indices(len(clusters), 1)
        best = pairs[first, second].argmax()
        clusters[first[best]] = clusters[first[best]] + clusters.pop(second[best])
        formed.append(clusters[first[best]])
    return min(
        (
            score(part, whole - part, weights)
            for part in formed + clusters
            if min(part[TICKS], whole[TICKS] - part[TICKS]) >= _SECOND_PERSON_TICKS
        ),
        default=math.inf,
    )


def sounds_like(made: Voiceprint, enrolled: Mapping[str, Voiceprint]) -> str | None:
    """The enrolled person, if any, whose name this voice would get in a meeting."""
    namer = Namer()
    namer.know(enrolled)
    return namer.changes(np.ones(1, np.int64), made.wide[None]).get(1)
