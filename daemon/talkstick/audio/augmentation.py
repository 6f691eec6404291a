"""Made-up rooms, microphones and noises, so that models trained on clean voices work at a table."""

import numpy as np
from scipy import ndimage, signal

from talkstick.engine.frontend.features import DB, HOP_SAMPLES, MEL_CHANNELS, WINDOW_SAMPLES
from talkstick.engine.interface import SAMPLE_RATE, Floats

Rng = np.random.Generator

_CHANNELS = np.arange(MEL_CHANNELS)
_RIPPLES = (
    np.cos(np.pi * np.arange(1, 7)[:, None] * _CHANNELS / MEL_CHANNELS) / np.arange(1, 7)[:, None] ** 0.7
)


def speech_frames(samples: Floats) -> np.ndarray:
    """Which 10 ms frames of a clean recording hold speech; they line up with `mel_power`'s."""
    voice = signal.sosfilt(signal.butter(2, 120, "high", fs=SAMPLE_RATE, output="sos"), samples)
    count = (len(samples) - WINDOW_SAMPLES) // HOP_SAMPLES + 1
    middles = voice[(WINDOW_SAMPLES - HOP_SAMPLES) // 2 :][: count * HOP_SAMPLES].reshape(count, -1)
    decibels = np.log(ndimage.uniform_filter1d((middles**2).mean(axis=1), 3).clip(1e-12)) / DB
    quiet, loud = np.percentile(decibels, [5, 95])
    sure = ndimage.binary_opening(decibels > loud - 15, np.ones(4))
    audible = ndimage.binary_closing(decibels > min(max(loud - 30, quiet + 8), loud - 15), np.ones(10))
    return np.asarray(ndimage.binary_propagation(sure, mask=audible | sure))


def reverberate(samples: Floats, rng: Rng) -> Floats:
    """`samples` as heard from a random place in a random room, or now and then from close by."""
    if rng.random() < 0.2:
        return samples
    decay_seconds = rng.uniform(0.15, 0.75)
    time = np.arange(int(decay_seconds * SAMPLE_RATE)) / SAMPLE_RATE
    # Reflections arrive one by one at first, and the treble dies away sooner than the bass.
    tail = rng.normal(size=len(time)) * (rng.random(len(time)) < 0.01 + (time / 0.06) ** 2)
    tail /= np.sqrt(np.minimum(0.01 + (time / 0.06) ** 2, 1)) ** rng.uniform(0.5, 1)
    bass = signal.lfilter([0.4], [1, -0.6], tail)
    fade = 10 ** (-3 * time / decay_seconds)
    response = bass * fade + (tail - bass) * fade ** rng.uniform(1, 1.8)
    response[: rng.integers(8, 80)] = 0
    response *= 10 ** (-rng.uniform(-8, 12) / 20) / np.linalg.norm(response)
    response[0] = 1
    response = (response / np.linalg.norm(response)).astype(np.float32)
    return np.asarray(signal.oaconvolve(samples, response)[: len(samples)], np.float32)


def colouring(rng: Rng, spread_db: float) -> Floats:
    """A smooth random frequency response, as power gains [MEL_CHANNELS]."""
    return np.asarray(np.exp(rng.normal(0, spread_db * DB, len(_RIPPLES)) @ _RIPPLES), np.float32)


def band_limit(rng: Rng, *, narrow: bool) -> Floats:
    """Power gains [MEL_CHANNELS] of a telephone line or headset, or of a wide-band microphone."""
    low, high = (
        (rng.uniform(-4, 7), rng.uniform(44, 49)) if narrow else (rng.uniform(-6, 3), rng.uniform(58, 80))
    )
    loss_db = 6 * (low - _CHANNELS).clip(0) + rng.uniform(8, 30) * (_CHANNELS - high).clip(0)
    return np.asarray(np.exp(-np.minimum(loss_db, 100) * DB), np.float32)


def noise(rng: Rng, seconds: float) -> Floats:
    """One of the sounds of a room without speech: air, a machine, clatter, rustling and breath, or music."""
    count = int(seconds * SAMPLE_RATE)
    time = np.arange(count) / SAMPLE_RATE
    air = signal.lfilter([1], [1, -rng.uniform(0.3, 0.995)], rng.normal(size=count))
    air /= air.std()
    kind = rng.integers(8)
    if kind == 1:
        pitch = rng.uniform(40, 300)
        air += sum(rng.exponential(0.5) * np.sin(2 * np.pi * pitch * k * time) for k in range(1, 9))
    elif kind > 1:
        air *= 10 ** rng.uniform(-2.5, -0.7)
        make = (_knock, _knock, _rustle, _rustle, _note, _note)[kind - 2]
        for start in rng.integers(count, size=int(seconds * rng.uniform(0.5, 7))):
            # Notes also come as chords.
            for _ in range(rng.integers(1, 4) if kind == 7 else 1):
                sound = make(rng)[: count - start]
                air[start : start + len(sound)] += sound * 10 ** rng.uniform(-1, 0)
    return reverberate(air.astype(np.float32), rng)


def _knock(rng: Rng) -> np.ndarray:
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    ring = np.sin(2 * np.pi * np.exp(rng.uniform(4.5, 8.9, (3, 1))) * time).sum(axis=0)
    click = rng.normal(size=len(time)) * np.exp(-time / rng.uniform(0.002, 0.02))
    return np.asarray(click + rng.random() * ring * np.exp(-time / np.exp(rng.uniform(-5.5, -2.3))))


def _rustle(rng: Rng) -> np.ndarray:
    count = int(rng.uniform(0.1, 0.9) * SAMPLE_RATE)
    low = np.exp(rng.uniform(3, 8))
    band = signal.butter(1, [low, min(low * rng.uniform(1.5, 10), 7900)], "band", fs=SAMPLE_RATE)
    return np.asarray(signal.lfilter(*band, rng.normal(size=count)) * np.hanning(count))


def _note(rng: Rng) -> np.ndarray:
    time = np.arange(int(np.exp(rng.uniform(-2, 0.5)) * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    pitch = 110 * 2 ** (int(rng.integers(-6, 38)) / 12)
    phase = 2 * np.pi * pitch * time + rng.uniform(0, 0.02) * pitch / 6 * np.sin(2 * np.pi * 6 * time)
    harmonics = np.arange(1, min(24, int(7500 / pitch)), dtype=np.float32)[:, None]
    weights = rng.standard_exponential(harmonics.shape, np.float32) / harmonics ** rng.uniform(0.3, 2)
    envelope = np.minimum(time / rng.uniform(0.005, 0.15), 1) * np.minimum((time[-1] - time) / 0.05, 1)
    return np.asarray(
        (weights * np.sin(harmonics * phase)).sum(axis=0) * envelope * np.exp(-time * rng.uniform(0, 4))
    )
