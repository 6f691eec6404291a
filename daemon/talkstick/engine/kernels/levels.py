"""Running loudness and noise floor, which make the features independent of the microphone's gain."""

import numpy as np
from numpy.typing import NDArray

from talkstick.engine.arrays import Floats
from talkstick.engine.kernels import kernel

_SMOOTHING = 0.2  # share of each new frame


@kernel
def decaying_peak(values: Floats, peak: float, fall: float) -> Floats:
    """For each of `values` [T], the highest so far, less `fall` a frame since then; `peak` came before."""
    result = np.empty_like(values)
    for t in range(len(values)):
        peak = max(values[t], peak - fall)
        result[t] = peak
    return result


@kernel
def above_floor(bands: Floats, live: NDArray[np.bool_], smooth: Floats, floor: Floats, rise: float) -> Floats:
    """How far each of the log powers `bands` [T, B] lies above its band's noise floor.

    The floor follows the smoothed power down at once and up by `rise` a frame. Frames that are not `live`
    come from a gate or mute, not from the room, and leave it alone. `smooth` and `floor` [B] carry the state
    from call to call; an infinite floor starts afresh.
    """
    result = np.zeros_like(bands)
    for t in range(len(bands)):
        if live[t]:
            for b in range(bands.shape[1]):
                smooth[b] += (_SMOOTHING if floor[b] < np.inf else 1.0) * (bands[t, b] - smooth[b])
                floor[b] = min(smooth[b], floor[b] + rise)
                result[t, b] = bands[t, b] - floor[b]
    return result


@kernel
def movement(power: Floats, state: Floats, decay: float) -> Floats:
    """How the logarithm of `power` [T, B] departs from its recent mean, less half of what all bands share.

    Power falls by `decay` a frame at most. `state` [2, B] carries that power and the mean from call to call.
    """
    result = np.empty_like(power)
    for t in range(len(power)):
        floor = 1e-5 * max(power[t].max(), state[0].max()) + 1e-10
        for b in range(power.shape[1]):
            state[0, b] = max(power[t, b], decay * state[0, b])
            level = np.log(state[0, b] + floor)
            result[t, b] = level - state[1, b] if state[1, b] else 0
            state[1, b] = level - (1 - _SMOOTHING / 2) * result[t, b]
        result[t] -= result[t].mean() / 2
    return result
