"""Where to look for someone who is known to speak, but whose voice has founded no speaker.

Such a person has said a few words at most, and mostly over somebody else. Splitting a known speaker in two
would make up the number too, but is nearly always wrong.
"""

from collections.abc import Iterator

import numpy as np

from talkstick.engine.clustering.ids import STRANGER
from talkstick.engine.clustering.reviewer import Speakers
from talkstick.engine.interface import Integers
from talkstick.engine.tracking.announcer import runs
from talkstick.engine.tracking.tracker import SILENCE

Stretch = tuple[slice, int]
"""Some rows of the announced speakers [ticks, 2], and the column."""


def doubtful_stretches(told: Integers, first: int, speakers: Speakers) -> Iterator[Stretch]:
    """The stretches of `told`, which starts at the tick `first`, that another id would harm least.

    First comes speech that was never placed, then the briefest interjections, and then the segments that
    fit their speaker worst.
    """
    every = [
        (stop - start, who, (slice(start, stop), column))
        for column in (0, 1)
        for start, stop, (who,) in runs(told[:, column, None])
        if who != SILENCE
    ]
    every.sort(key=lambda each: each[0])
    yield from (stretch for _, who, stretch in reversed(every) if who == STRANGER)
    yield from (stretch for _, who, stretch in every if who != STRANGER and stretch[1])
    for start, last in speakers.spans[np.argsort(speakers.llrs.max(axis=1, initial=-np.inf))].tolist():
        if start >= first:
            yield slice(start - first, last + 1 - first), 0
