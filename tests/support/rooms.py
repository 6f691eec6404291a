"""The demo's three voices, apart and in rooms with several microphones."""

import numpy as np
from scipy import signal

from talkstick.engine.interface import SAMPLE_RATE

NOISE_RMS = 3e-4


def tracks(demo, turns):
    """One channel for each person [frames, people], in the order in which they first speak."""
    people = list(dict.fromkeys(turn.speaker for turn in turns))
    apart = np.zeros((len(demo), len(people)), np.float32)
    for start, end, who in turns:
        span = slice(round(start * SAMPLE_RATE), round(end * SAMPLE_RATE))
        apart[span, people.index(who)] = demo[span]
    return apart


def heard(sources, delays, gains=None, seed=0):
    """`sources` [frames, people] in a room, after `delays` [people, microphones] in samples."""
    rng, delays = np.random.default_rng(seed), np.array(delays)
    gains = np.ones(delays.shape) if gains is None else np.array(gains)
    time = np.arange(SAMPLE_RATE // 4)[:, None]
    sound = rng.normal(0, NOISE_RMS, (len(sources), delays.shape[1]))
    for source, delay, gain in zip(sources.T, delays, gains, strict=True):
        response = rng.normal(0, 0.006, (len(time), len(delay))) * (time > 80) * np.exp(-time / 700)
        response[delay, np.arange(len(delay))] = gain
        sound += 0.5 * signal.oaconvolve(source[:, None], response, axes=0)[: len(sound)]
    return sound.astype(np.float32)


def puck(sources):
    """Four microphones, a few centimetres apart."""
    return heard(sources, [[0, 2, 4, 2], [4, 2, 0, 2], [2, 0, 2, 4]][: sources.shape[1]])


def seats(sources):
    """A microphone for each of three people, who are on channels 3, 1 and 4. The second is not connected."""
    gains = 0.1 + 0.9 * np.eye(4)[[2, 0, 3]]
    return heard(sources, np.where(gains == 1, 0, 50), gains) * np.float32([1, 0, 1, 1])


def echo(far, delay_seconds=0.15):
    """What a microphone hears of a loudspeaker that distorts a little."""
    played = np.pad(np.tanh(3 * far) / 3, (round(delay_seconds * SAMPLE_RATE), 0))[: len(far)]
    return 2 * heard(played[:, None], [[20]], seed=1)[:, 0]
