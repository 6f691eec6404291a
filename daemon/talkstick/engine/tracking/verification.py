"""Holds back a speaker who has a name until the turn itself has been verified.

A name is a claim about a person, so it takes more evidence than a number does. The tracker picks the
likeliest of the known speakers, which is too little when the voice may be a newcomer's.
"""

from collections.abc import Iterator

import numpy as np

from talkstick.engine.frontend.segments import PAUSE_TICKS
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import TICKS, VOICE, Evidence
from talkstick.engine.kernels.score import NOISE_TICKS

# How much likelier a turn must be from the named speaker than from someone else: by one of its segments, and
# before it has any, by place and the built-in embedding.
_VERIFYING_NATS = 2.0
# Under this corrected cosine with a voiceprint, a segment is nearly always someone else's.
_FOREIGN_COSINE = 0.5


def unlike(segments: Evidence, voiceprint: Floats) -> np.ndarray:
    """Which `segments` [N, SIZE] are far from both forms [2, D] of an enrolled person's `voiceprint`.

    A guest who has come to share an id with that person fits the id, but not the voiceprint.
    """
    embeddings = segments[:, VOICE]
    cosines = (embeddings @ voiceprint.T).max(axis=1) / np.linalg.norm(embeddings, axis=1)
    return np.asarray(cosines * np.sqrt(1 + NOISE_TICKS / segments[:, TICKS]) < _FOREIGN_COSINE)


def unverified(
    local_speakers: Integers,
    claimed: np.ndarray,
    changes: np.ndarray,
    segment_llrs: Floats,
    tick_llrs: Floats,
) -> np.ndarray:
    """Which of the ticks [T, 2] that are `claimed` for one speaker lack the evidence for it.

    `segment_llrs` [T] is that speaker's score against the segment that a tick lies in, or NaN. A tick in no
    segment shares the verdict on the segment before it in the same turn, or else on the one after it.
    `tick_llrs` [T] add up over ticks. `changes` [T] marks where the front end has found another voice.
    """
    result = np.zeros_like(claimed)
    for ticks, slots in _turns(local_speakers, claimed, changes):
        judged = np.flatnonzero(~np.isnan(segment_llrs[ticks]) & (slots == 0))
        if len(judged):
            nearest = judged[(judged.searchsorted(np.arange(len(ticks)), "right") - 1).clip(0)]
            llrs = segment_llrs[ticks[nearest]]
            # A segment that is clear also verifies its neighbours, up to one that speaks against the speaker.
            stretches = (llrs < 0).cumsum()
            result[ticks, slots] = (llrs < 0) | ~np.isin(stretches, stretches[llrs >= _VERIFYING_NATS])
        else:
            result[ticks, slots] = tick_llrs[ticks].sum() < _VERIFYING_NATS
    return result


def _turns(
    local_speakers: Integers, claimed: np.ndarray, changes: np.ndarray
) -> Iterator[tuple[Integers, Integers]]:
    """The ticks and slots of each stretch in which nothing suggests that another person has taken over."""
    passed = changes.cumsum()
    for local in set(local_speakers[claimed].tolist()):
        ticks, slots = np.nonzero(claimed & (local_speakers == local))
        # After a pause, the segmentation network often takes a similar voice for the one before it.
        breaks = np.flatnonzero((np.diff(ticks) > PAUSE_TICKS + 1) | (np.diff(passed[ticks]) > 0)) + 1
        yield from zip(np.split(ticks, breaks), np.split(slots, breaks), strict=True)
