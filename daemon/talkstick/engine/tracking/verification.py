"""Holds back a speaker who has a name until the turn itself has been verified.

A name is a claim about a person, so it takes more evidence than a number does. The tracker picks the likeliest
of the known speakers, which is too little when the voice may be a newcomer's.
"""

from collections.abc import Iterator

import numpy as np

from talkstick.engine.frontend.segments import LONG_PAUSE_TICKS, PAUSE_TICKS
from talkstick.engine.interface import Floats, Integers

VERIFYING_NATS = 2.0  # A stretch must be this much likelier from the named speaker than from someone else.
_PLACE_ALONE_NATS = 6.0  # Place verifies a turn that has no segment yet, if it speaks this clearly.


def unverified(
    local_speakers: Integers, claimed: np.ndarray, changes: np.ndarray, segment_llrs: Floats, place_llrs: Floats
) -> np.ndarray:
    """Which of the ticks [T, 2] that are `claimed` for one speaker lack the evidence for it.

    `segment_llrs` [T] is that speaker's score against the segment that a tick lies in, or NaN. A tick in no
    segment shares the verdict on the segment before it in the same turn, or else on the one after it.
    `place_llrs` [T] add up over ticks. `changes` [T] marks where the front end has found another voice.
    """
    result = np.zeros_like(claimed)
    for ticks, slots in _turns(local_speakers, claimed, changes):
        judged = np.flatnonzero(~np.isnan(segment_llrs[ticks]) & (slots == 0))
        if len(judged):
            nearest = judged[(judged.searchsorted(np.arange(len(ticks)), "right") - 1).clip(0)]
            result[ticks, slots] = segment_llrs[ticks[nearest]] < VERIFYING_NATS
        else:
            result[ticks, slots] = place_llrs[ticks].sum() < _PLACE_ALONE_NATS
    return result


def _turns(local_speakers: Integers, claimed: np.ndarray, changes: np.ndarray) -> Iterator[tuple[Integers, Integers]]:
    """The ticks and slots of each stretch in which nothing suggests that another person has taken over."""
    passed = changes.cumsum()
    for local in set(local_speakers[claimed].tolist()):
        ticks, slots = np.nonzero(claimed & (local_speakers == local))
        longest = LONG_PAUSE_TICKS if local > 0 else PAUSE_TICKS
        breaks = np.flatnonzero((np.diff(ticks) > longest + 1) | (np.diff(passed[ticks]) > 0)) + 1
        yield from zip(np.split(ticks, breaks), np.split(slots, breaks), strict=True)
