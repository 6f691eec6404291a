"""TNO's features: 12 cepstra of perceptual linear prediction (PLP), and the energy."""

from functools import cache

import numpy as np

from talkstick.baselines.framing import energy_db, power_spectra
from talkstick.engine.interface import SAMPLE_RATE, Doubles, Floats

ORDER = 12
DIMENSIONS = ORDER + 1

# Left open by the slides; see docs/baselines.md.
WINDOW_SECONDS = 0.032
FFT_SIZE = 512
BANDS = 21  # about one a Bark up to 8 kHz
DELTA_REACH_FRAMES = 2


def plp_and_energy(frames: Floats) -> Floats:
    """Features [T, 13] of `frames` [T, window]: c1 to c12, then the natural logarithm of the energy."""
    bands = power_spectra(frames, FFT_SIZE) @ _auditory_filters()
    loudness = np.cbrt(bands)  # the intensity-loudness power law
    loudness[:, 0], loudness[:, -1] = loudness[:, 1], loudness[:, -2]  # The outer bands are half outside.
    autocorrelation = np.fft.irfft(loudness)[:, : ORDER + 1]
    energy = energy_db(frames) * np.log(10) / 10
    return np.column_stack([all_pole_cepstra(autocorrelation), energy]).astype(np.float32)


def all_pole_cepstra(autocorrelation: Doubles) -> Doubles:
    """The cepstra c1 to cp [T, p] of the linear predictors that fit `autocorrelation` [T, 1 + p]."""
    order = autocorrelation.shape[1] - 1
    predictor = np.zeros((len(autocorrelation), order))
    error = autocorrelation[:, 0].copy()
    for n in range(order):  # Levinson and Durbin's recursion, on all frames at once
        explained = (predictor[:, :n] * autocorrelation[:, n:0:-1]).sum(axis=1)
        reflection = (autocorrelation[:, n + 1] - explained) / error
        predictor[:, :n] -= reflection[:, None] * predictor[:, :n][:, ::-1]
        predictor[:, n] = reflection
        error *= 1 - reflection**2
    cepstra = predictor.copy()
    for n in range(1, order):
        cepstra[:, n] += (cepstra[:, :n] * predictor[:, :n][:, ::-1]) @ np.arange(1, n + 1) / (n + 1)
    return cepstra


def deltas(features: Floats) -> Floats:
    """The slope of each feature [T, D], by regression over the neighbouring frames."""
    reach = DELTA_REACH_FRAMES
    padded = np.pad(features, ((reach, reach), (0, 0)), mode="edge")
    offsets = range(-reach, reach + 1)
    total = sum(offset * padded[reach + offset :][: len(features)] for offset in offsets)
    return np.asarray(total / sum(offset**2 for offset in offsets), np.float32)


@cache
def _auditory_filters() -> Doubles:
    """Critical-band masking curves [bins, bands] on the Bark scale, weighted for equal loudness."""
    barks = 6 * np.arcsinh(np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE) / 600)
    centres = np.linspace(0, barks[-1], BANDS)
    distance = barks[:, None] - centres
    masking = 10 ** np.minimum(0, np.minimum(distance + 0.5, -2.5 * (distance - 0.5)))
    masking[(distance < -2.5) | (distance > 1.3)] = 0
    squared = (2 * np.pi * 600 * np.sinh(centres / 6)) ** 2
    equal_loudness = (squared + 56.8e6) * squared**2 / ((squared + 6.3e6) ** 2 * (squared + 0.38e9))
    return np.asarray(masking * equal_loudness, np.float64)
