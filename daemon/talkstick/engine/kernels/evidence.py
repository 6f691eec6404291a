"""What is known of a voice from some speech. The evidence of two stretches adds up."""

import numpy as np

from talkstick.engine.arrays import Floats
from talkstick.engine.kernels import kernel

Evidence = Floats
"""Sums over ticks [..., SIZE], laid out as below."""

TICKS_PER_SECOND = 10
EMBEDDING_DIMENSIONS = 96  # of the built-in embedding
PROJECTED_DIMENSIONS = 128  # of the GMM statistics
DIMENSIONS = EMBEDDING_DIMENSIONS + PROJECTED_DIMENSIONS
VOICE_DIMENSIONS = 192  # of the voice network's speaker embedding

VECTOR = slice(0, DIMENSIONS)
EMBEDDING = slice(0, EMBEDDING_DIMENSIONS)
VOICE = slice(DIMENSIONS, DIMENSIONS + VOICE_DIMENSIONS)  # the voice network's unit vectors, or zeros
SPREAD = VOICE.stop  # the mean square of the vectors about their own segment's mean
SPOKEN = SPREAD + 1  # the probability of speech
NARROW = SPOKEN + 1  # ticks of narrow-band sound
EMPTY = NARROW + 1  # the share of the spectrum that is empty
STEADY = EMPTY + 1  # how alike one voice's segments are when one follows the other, less what is usual
SUSTAINED = STEADY + 1  # ticks beyond what a laugh or an "um" takes
TICKS = SUSTAINED + 1
SIZE = TICKS + 1

# Links are about two bodies of evidence, and add up too. They count the pairs of segments, one from each,
# that the segmentation network heard as one voice, and as two.
TOGETHER, APART = range(LINKS := 2)
# With several microphones there are two more: the pairs of ticks that have a place, and that have the same.
PLACED, NEAR = LINKS, LINKS + 1


_BRIEF_TICKS = 7  # A laugh or an "um" takes about this long.


def has_voice(evidence: Evidence) -> bool:
    """Whether the voice network has heard it."""
    return bool(evidence[..., VOICE.start].any())


@kernel
def gather(vectors: Floats, speech: Floats, bandwidth: Floats) -> Evidence:
    """The evidence of some ticks of speech, without the voice network's."""
    count, evidence, square = len(vectors), np.zeros(SIZE, np.float32), np.float32(0)
    for t in range(count):
        for d in range(DIMENSIONS):
            evidence[d] += vectors[t, d]
            square += vectors[t, d] * vectors[t, d]
    for d in range(DIMENSIONS):
        square -= evidence[d] * evidence[d] / np.float32(count)
    evidence[SPREAD] = square / DIMENSIONS * count / max(count - 1, 1)
    evidence[SPOKEN], evidence[TICKS] = speech.sum(), count
    evidence[NARROW], evidence[EMPTY] = count * bandwidth[:, 0].min(), bandwidth[:, 1].sum()
    evidence[SUSTAINED] = max(count - _BRIEF_TICKS, 0)
    return evidence
