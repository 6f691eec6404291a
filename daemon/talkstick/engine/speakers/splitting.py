"""Looks for two people among the segments of one speaker."""

import numpy as np

from talkstick.engine.interface import Floats

LEAST_SEGMENTS = 4  # on each side
_NEIGHBOUR_WEIGHT = 0.8
_ADJOINING_TICKS = 6
_CORE = 0.2  # of the way from the middle to a side's centre. What lies nearer is often both people at once.
_POWER_STEPS = 10
_MEANS_STEPS = 3


def halves(sums: Floats, ticks: Floats, spans: np.ndarray) -> np.ndarray | None:
    """Which segments clearly belong to each side [2, N], by two-means along their main axis.

    `sums` [N, D] are their whitened vectors added over `ticks` [N], and `spans` [N, 2] their starts and ends.
    """
    centred = sums - ticks[:, None] * (sums.sum(axis=0) / ticks.sum())
    # A segment that adjoins another is most often the same person, so each borrows from its neighbours.
    near = np.diag(np.float32(_NEIGHBOUR_WEIGHT) * (spans[1:, 0] - spans[:-1, 1] <= _ADJOINING_TICKS), 1)
    near += near.T + np.eye(len(sums), dtype=np.float32)
    points = near @ centred / np.sqrt(near**2 @ ticks)[:, None]
    alike = points @ points.T
    np.fill_diagonal(alike, 0)  # Otherwise one odd segment would set the axis.
    place = alike[-1]
    for _ in range(_POWER_STEPS):
        place = alike @ place
        place /= np.abs(place).max() + 1e-9
    middle = reach = 0.0
    for _ in range(_MEANS_STEPS):
        above = place > middle
        if min(above.sum(), (~above).sum()) < LEAST_SEGMENTS:
            return None
        low, high = place[~above].mean(), place[above].mean()
        middle, reach = (low + high) / 2, (high - low) / 2
    cores = np.stack((place < middle - _CORE * reach, place > middle + _CORE * reach))
    return cores if cores.sum(axis=1).min() >= LEAST_SEGMENTS else None
