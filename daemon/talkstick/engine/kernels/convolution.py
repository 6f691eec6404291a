"""One layer of a convolutional network, for the few frames of one tick."""

import numpy as np

from talkstick.engine.arrays import Floats
from talkstick.engine.kernels import kernel


@kernel
def convolve(frames: Floats, weights: Floats, bias: Floats, stride: int, rectify: bool) -> Floats:
    """The outputs [T', O] for `frames` [T, I] under `weights` [width, I, O], every `stride` frames.

    With `rectify`, negative inputs count as zero. Most are, and their weights are then never read,
    which is what takes the time.
    """
    width, inputs, outputs = weights.shape
    result = np.empty(((len(frames) - width) // stride + 1, outputs), np.float32)
    for t in range(len(result)):
        row = result[t]
        for o in range(outputs):
            row[o] = bias[o]
        for offset in range(width):
            for i in range(inputs):
                value = frames[t * stride + offset, i]
                if value > 0 or not rectify:
                    for o in range(outputs):
                        row[o] += value * weights[offset, i, o]
    return result
