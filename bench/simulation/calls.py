"""What real calls do to echo: delays, clocks, volume, small loudspeakers, movement."""

from collections.abc import Callable
from functools import partial

import numpy as np
import soxr
from scipy import signal

from bench.simulation.acoustics import SPEECH_RMS
from bench.simulation.arrays import Parts, through
from talkstick.engine.interface import SAMPLE_RATE, Floats

USUAL_DELAY_SECONDS = 0.12
MOVES_EVERY_SECONDS = 7
Trouble = Callable[[Floats, Floats], Floats]
"""From the far end and the loudspeaker's response to the echo [frames, microphones]."""


def plain(far: Floats, response: Floats, delay: float = USUAL_DELAY_SECONDS) -> Floats:
    return through(np.pad(far, (round(delay * SAMPLE_RATE), 0)), response)[: len(far)]


def drifting(far: Floats, response: Floats, ppm: float) -> Floats:
    played = soxr.resample(np.pad(far, (0, SAMPLE_RATE)), SAMPLE_RATE, SAMPLE_RATE * (1 + ppm / 1e6))
    return plain(played[: len(far)], response)


def slipping(far: Floats, response: Floats) -> Floats:
    """Half-way, the streams slip by 300 ms."""
    half = len(far) // 2
    return np.concatenate(
        (plain(far, response)[:half], plain(far, response, USUAL_DELAY_SECONDS + 0.3)[half:])
    )


def turned(far: Floats, response: Floats, before: float, after: float) -> Floats:
    """Half-way, the volume changes."""
    volume = np.where(np.arange(len(far)) < len(far) // 2, before, after)
    return np.asarray(plain(far, response) * volume[:, None], np.float32)


def small_loudspeaker(far: Floats, response: Floats) -> Floats:
    """It has no bass, and clips harder one way than the other."""
    thin = signal.sosfilt(signal.butter(2, 350, "high", fs=SAMPLE_RATE, output="sos"), far)
    bent = np.tanh(thin + 0.2 * thin**2)
    return plain((bent * far.std() / bent.std()).astype("f"), response)


def moving(far: Floats, response: Floats) -> Floats:
    """Someone carries the device about: the echo fades from one path to another all the time."""
    other = np.roll(response, 9, axis=0) * np.random.default_rng(0).choice([-1, 1, 1], (len(response), 1))
    angle = np.pi * np.arange(len(far), dtype="f")[:, None] / (MOVES_EVERY_SECONDS * SAMPLE_RATE)
    return np.asarray(np.cos(angle) * plain(far, response) + np.sin(angle) * plain(far, other.astype("f")))


PLAIN = "plain"
TROUBLES: dict[str, Trouble] = {
    PLAIN: plain,
    "no delay": partial(plain, delay=0.0),
    "delay of 500 ms": partial(plain, delay=0.5),
    "drift of +100 ppm": partial(drifting, ppm=100),
    "drift of -100 ppm": partial(drifting, ppm=-100),
    "slip of 300 ms": slipping,
    "turned up by 12 dB": partial(turned, before=0.5, after=2.0),
    "muted": partial(turned, before=1.0, after=0.0),
    "small loudspeaker": small_loudspeaker,
    "moving path": moving,
}


def with_echo(parts: Parts, trouble: Trouble, echo_db: float) -> Floats:
    """[frames, microphones + 1], with the far end last."""
    room = parts.room + trouble(parts.far, parts.loudspeaker) * 10 ** (echo_db / 20)
    return np.asarray((np.column_stack((room, parts.far)) * SPEECH_RMS).clip(-1, 1), np.float32)
