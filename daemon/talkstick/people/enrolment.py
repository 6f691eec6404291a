"""Makes a voiceprint from a sample, or says why the sample will not do."""

from collections.abc import Mapping

import numpy as np

from talkstick.engine.frontend.features import TICKS_PER_SECOND, narrow_band
from talkstick.engine.frontend.pipeline import FrontEnd, all_segments
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import SAMPLE_RATE, Floats, Voiceprint
from talkstick.engine.kernels.evidence import TICKS, Evidence
from talkstick.engine.kernels.score import score
from talkstick.engine.tracking.naming import Namer
from talkstick.errors import FileError
from talkstick.models.adapter import Models

LEAST_SPEECH_SECONDS = 4
_SECOND_PERSON_TICKS = 30
_SECOND_PERSON_NATS = -5.0


def voiceprint(models: Models, samples: Floats) -> Voiceprint:
    """Raises FileError if the sample is too short, silent or plainly of two people."""
    needed = f"At least {LEAST_SPEECH_SECONDS} s of speech are needed, and 15 s are best."
    if len(samples) < LEAST_SPEECH_SECONDS * SAMPLE_RATE:
        raise FileError(f"The sample is too short: {len(samples) / SAMPLE_RATE:.1f} s. {needed}")
    segments = _segments(models, samples)
    if not segments:
        raise FileError("The sample is silent, or holds no speech. Check the microphone.")
    wide = _total(segments)
    if (seconds := wide[TICKS] / TICKS_PER_SECOND) < LEAST_SPEECH_SECONDS:
        raise FileError(f"The sample is too short: it holds {seconds:.1f} s of clear speech. {needed}")
    if _holds_two(models, segments):
        raise FileError("The sample holds the voices of two people or more. Record one person alone.")
    return Voiceprint(wide, _total(_segments(models, narrow_band(samples)) or segments))


def _segments(models: Models, samples: Floats) -> list[Segment]:
    return all_segments(FrontEnd(models.reference.front, None, models.voice), samples)


def _total(segments: list[Segment]) -> Evidence:
    total: Evidence = np.sum([segment.evidence for segment in segments], axis=0)
    return total


def _holds_two(models: Models, segments: list[Segment]) -> bool:
    """Whether some stretch is plainly another voice than the rest."""
    running = np.cumsum([0 * segments[0].evidence, *(segment.evidence for segment in segments)], axis=0)
    starts, ends = np.triu_indices(len(running), 1)
    stretches, whole = running[ends] - running[starts], running[-1]
    stretches = stretches[
        np.minimum(stretches[:, TICKS], whole[TICKS] - stretches[:, TICKS]) >= _SECOND_PERSON_TICKS
    ]
    weights = models.calibration.weights(whole)
    return any(score(stretch, whole - stretch, weights) < _SECOND_PERSON_NATS for stretch in stretches)


def sounds_like(made: Voiceprint, enrolled: Mapping[str, Voiceprint]) -> str | None:
    """The enrolled person, if any, whose name this voice would get in a meeting."""
    namer = Namer()
    namer.know(enrolled)
    return namer.changes(np.ones(1, np.int64), made.wide[None]).get(1)
