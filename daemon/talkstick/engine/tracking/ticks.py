"""Loops over the ticks of a window, for the tracker."""

import numpy as np

from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels import kernel


@kernel
def sounding(local_speakers: Integers, speech: np.ndarray) -> Integers:
    """`local_speakers` [T, 2], with -1 for one that is silent."""
    result = np.full_like(local_speakers, -1)
    for t in range(len(local_speakers)):
        if speech[t]:
            result[t, 0], result[t, 1] = local_speakers[t, 0], local_speakers[t, 1] or -1
    return result


@kernel
def covering(spans: Integers, start: int, end: int) -> Integers:
    """For each tick from `start` to `end`, which of the `spans` [N, 2] it lies in, or -1."""
    result = np.full(end - start, -1)
    for n in range(len(spans)):
        for tick in range(max(spans[n, 0], start), min(spans[n, 1] + 1, end)):
            result[tick - start] = n
    return result


@kernel
def last_stretch(local_speakers: Integers, first: int, pause: int) -> Integers:
    """The ticks, from `first` on, of the last local speaker who talked alone, back to a `pause`."""
    ticks, count = np.empty(len(local_speakers), np.int64), 0
    for t in range(len(local_speakers) - 1, max(first, 0) - 1, -1):
        main, second = local_speakers[t]
        if main >= 0 and second < 0:
            if count and (ticks[count - 1] - t > pause + 1 or main != local_speakers[ticks[0], 0]):
                break
            ticks[count] = t
            count += 1
    return ticks[:count]


@kernel
def turns(speakers: Integers, posteriors: Floats, bridged: int) -> list[tuple[int, int, int, float]]:
    """The start, end, speaker and highest posterior of each run of `speakers` [T], in which 0 is silence.

    A pause of up to `bridged` ticks does not end a run.
    """
    found = [(0, 0, 0, 0.0)][:0]
    for t, speaker in enumerate(speakers):
        if speaker and found and found[-1][2] == speaker and t - found[-1][1] <= bridged:
            found[-1] = (found[-1][0], t + 1, speaker, max(found[-1][3], float(posteriors[t])))
        elif speaker:
            found.append((t, t + 1, speaker, float(posteriors[t])))
    return found
