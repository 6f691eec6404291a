"""The direction of arrival, by the steered response power (SRP) of a place's signature."""

from collections.abc import Sequence

import numpy as np

from talkstick.engine.arrays import Floats
from talkstick.engine.frontend.features import WINDOW_SAMPLES
from talkstick.engine.frontend.microphones import BINS, channel_pairs
from talkstick.engine.geometry import Position
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.engine.kernels.place import BAND_BINS, BANDS

SOUND_METRES_PER_SECOND = 343.0
STEP_DEGREES = 2
# Mouths are a little above an array on the table, and far below one on the ceiling.
ELEVATIONS_DEGREES = (15, 40, 60)
# An array that is less deep than this share of its length is a line.
LINE_DEPTH_RATIO = 0.05
# The least cosine between a signature and that of a plane wave. With less, the sound has no direction.
LEAST_FIT = 0.3
# The least norm of a signature's phase part. Half a second of speech gives 6 or more.
LEAST_NORM = 4.0


class DirectionFinder:
    """Compares a signature's phases with those that a plane wave from each direction would give.

    A line of microphones hears only the angle to its axis. It reports the side on which y grows or, if it
    lies along the y axis, on which x grows.
    """

    def __init__(self, positions: Sequence[Position | None]) -> None:
        pairs = channel_pairs(len(positions))
        places = np.array([each or (np.nan, np.nan) for each in positions])
        baselines = places[pairs[:, 0]] - places[pairs[:, 1]]
        placed = np.flatnonzero(np.isfinite(baselines[:, 0]))
        self.signature_size = (len(positions) + 2 * len(pairs)) * BANDS
        self._rows = len(positions) + (2 * placed[:, None] + (0, 1)).ravel()
        self._azimuths, directions = _candidates(baselines[placed])
        leads = directions @ baselines[placed].T / SOUND_METRES_PER_SECOND  # [directions, pairs], seconds
        hertz = np.fft.rfftfreq(WINDOW_SAMPLES, 1 / SAMPLE_RATE)[BINS].reshape(BANDS, BAND_BINS)
        phases = np.zeros((*leads.shape, BANDS), np.complex64)
        for column in hertz.T:
            phases += np.exp(2j * np.pi * leads[..., None] * column)
        steering = np.stack((phases.real, phases.imag), axis=2).reshape(len(leads), -1)
        self._steering = steering / np.linalg.norm(steering, axis=1, keepdims=True)

    def azimuth(self, signature: Floats) -> float | None:
        """In degrees from the x axis towards the y axis, if the sound has a clear direction."""
        phases = signature.reshape(-1, BANDS)[self._rows].ravel()
        powers, norm = self._steering @ phases, np.linalg.norm(phases)
        best = powers.argmax()
        return float(self._azimuths[best]) if norm > LEAST_NORM and powers[best] > LEAST_FIT * norm else None


def degrees_apart(first: float, second: float) -> float:
    """The angle between two azimuths, from 0 to 180."""
    return abs((first - second + 180) % 360 - 180)


def _candidates(baselines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The azimuths [N] that can be told apart, and for each its unit vector's x and y [N, 2]."""
    spreads, axes = np.linalg.eigh(baselines.T @ baselines)
    azimuths, elevations = np.arange(0, 360, STEP_DEGREES), np.array(ELEVATIONS_DEGREES)
    if spreads[0] <= LINE_DEPTH_RATIO**2 * spreads[1]:
        axis = round(np.degrees(np.arctan2(axes[1, 1], axes[0, 1])))
        first = (axis + 90) % 180 - 90
        azimuths, elevations = np.arange(first, first + 181, STEP_DEGREES) % 360, elevations[:1]
    radians = np.radians(azimuths)
    flat = np.column_stack((np.cos(radians), np.sin(radians)))
    return np.tile(azimuths, len(elevations)), np.concatenate(
        [flat * np.cos(np.radians(e)) for e in elevations]
    )
