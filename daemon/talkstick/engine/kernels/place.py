"""Where sound comes from, without a geometry: the spatial covariance of onsets, less that of reverberation.

Each bin's vector of channels is scaled to unit length. Its outer product gives each channel's share of the
level, and for some pairs of channels their difference in phase. The direct sound arrives first, so a bin
counts by how far it rises over its own past.
"""

import numpy as np
from numpy.typing import NDArray

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.kernels import kernel

BANDS, BAND_BINS = 24, 8

# The share of a bin's past power that is kept from one frame to the next.
_RETENTION = 0.8
# A bin is direct sound above the first of these times its past power, and reverberation below the second.
_ONSET_POWER_RATIO, _DECAY_POWER_RATIO = 4.0, 0.5
# This is added to a band's count of onsets, so that one or two count for little.
_PRIOR_BINS = 2.0
# A band's reverberation is the mean of so many bins, which is about a minute's worth.
_REMEMBERED_BINS = 20_000.0


@kernel
def signature(spectra: NDArray[np.complex64], pairs: Integers, past: Floats, diffuse: Floats) -> Floats:
    """The signature [channels + 2 * pairs, BANDS] of `spectra` [frames, channels, BANDS * BAND_BINS].

    `past` [bins] and `diffuse` [channels + 2 * pairs + 1, BANDS] carry the state from call to call. The
    latter sums the decaying bins, and counts them in its last row.
    """
    frames, channels, bins = spectra.shape
    rows = len(diffuse) - 1
    onsets, power = np.zeros_like(diffuse), np.zeros(bins, np.float32)
    for frame in range(frames):
        x = spectra[frame]
        power[:] = 0
        for c in range(channels):
            for f in range(bins):
                power[f] += x[c, f].real ** 2 + x[c, f].imag ** 2
        for f in range(bins):
            if power[f] > 1e-12 and (
                power[f] > _ONSET_POWER_RATIO * past[f] or power[f] < _DECAY_POWER_RATIO * past[f]
            ):
                rising, band = power[f] > past[f], f // BAND_BINS
                sums, weight = (
                    (onsets, 1 - _ONSET_POWER_RATIO * past[f] / power[f]) if rising else (diffuse, 1.0)
                )
                scale = np.float32(weight / power[f])
                for c in range(channels):
                    sums[c, band] += scale * (x[c, f].real ** 2 + x[c, f].imag ** 2)
                for p in range(len(pairs)):
                    product = x[pairs[p, 0], f] * x[pairs[p, 1], f].conjugate() * (scale * np.float32(2**0.5))
                    sums[channels + 2 * p, band] += product.real
                    sums[channels + 2 * p + 1, band] += product.imag
                sums[rows, band] += weight
            past[f] += (1 - _RETENTION) * (power[f] - past[f])
    result = np.zeros((rows, BANDS), np.float32)
    for band in range(BANDS):
        count, known = onsets[rows, band], diffuse[rows, band]
        if known:
            fading = min(1.0, _REMEMBERED_BINS / known)
            for row in range(rows):
                direct = onsets[row, band] - count * diffuse[row, band] / known
                result[row, band] = direct / np.sqrt(count + _PRIOR_BINS)
                diffuse[row, band] *= fading
            diffuse[rows, band] *= fading
    return result
