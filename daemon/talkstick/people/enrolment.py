"""Makes a voiceprint from a sample, or says why the sample will not do."""

import numpy as np

from talkstick.engine.hearing.features import TICK_SAMPLES, TICKS_PER_SECOND, narrow_band
from talkstick.engine.hearing.listener import Listener
from talkstick.engine.hearing.segments import Segment
from talkstick.engine.interface import SAMPLE_RATE, Floats, Voiceprint
from talkstick.engine.speakers.evidence import TICKS, Evidence
from talkstick.engine.speakers.speakers import Speakers
from talkstick.engine.steps import Steps
from talkstick.errors import FileError
from talkstick.models.adapter import Models

LEAST_SPEECH_SECONDS = 4
_SECOND_PERSON_TICKS = 30
_SECOND_PERSON_NATS = -4.0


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
    if _holds_two(segments):
        raise FileError("The sample holds the voices of two people or more. Record one person alone.")
    return Voiceprint(wide, _total(_segments(models, narrow_band(samples)) or segments))


def _segments(models: Models, samples: Floats) -> list[Segment]:
    listener = Listener(models.reference.front, None, models.voice)
    segments = []
    for tick in Steps(TICK_SAMPLES)(samples):
        listener.hear(tick)
        segments.append(listener.segment())
    return [segment for segment in (*segments, *listener.finish()) if segment]


def _total(segments: list[Segment]) -> Evidence:
    total: Evidence = np.sum([segment.evidence for segment in segments], axis=0)
    return total


def _holds_two(segments: list[Segment]) -> bool:
    """Whether some stretch is plainly another voice than the rest."""
    speakers = Speakers()
    for segment in segments:
        speakers.observe(segment.vectors)
    running = np.cumsum([0 * segments[0].evidence, *(segment.evidence for segment in segments)], axis=0)
    starts, ends = np.triu_indices(len(running), 1)
    stretches, whole = running[ends] - running[starts], running[-1:]
    shorter = np.minimum(stretches[:, TICKS], whole[:, TICKS] - stretches[:, TICKS])
    stretches = stretches[shorter >= _SECOND_PERSON_TICKS]
    nats = speakers.same_voice(stretches, whole, np.zeros(len(stretches), np.int64))
    return bool((nats < _SECOND_PERSON_NATS).any())
