"""Each channel's level, and whether the channels tell more than one of them would."""

import math

import numpy as np

from talkstick.audio.channels import Wiring, in_words
from talkstick.engine.interface import SAMPLE_RATE, Doubles, Floats

LEVEL_SECONDS = 1.0
# A channel 40 dB below the loudest is unused. One that differs from it by less than -30 dB is a copy.
UNUSED_POWER_RATIO = 1e-4
COPY_POWER_RATIO = 1e-3


def scatter(frames: Floats) -> Doubles:
    """The covariance of [frames, channels]."""
    channels = np.array(frames.T, np.float64, order="C")
    channels -= channels.mean(axis=1, keepdims=True)
    return channels @ channels.T / len(frames)


def decibels(covariance: Doubles) -> tuple[float | None, ...]:
    """Each channel's level below full scale; None without sound."""
    return tuple(round(10 * math.log10(power), 1) if power else None for power in covariance.diagonal())


def tells_place(covariance: Doubles) -> bool:
    """Whether a second channel is in use, and is no copy of the loudest."""
    power = covariance.diagonal()
    loudest = power.argmax()
    if not power[loudest]:
        return False
    own = power - covariance[loudest] ** 2 / power[loudest]
    return bool(((power > UNUSED_POWER_RATIO * power[loudest]) & (own > COPY_POWER_RATIO * power)).any())


def describe(frames: Floats, wiring: Wiring) -> tuple[str, str]:
    """In words: the level of each of an input's channels, and whether the room's can tell place."""
    covariance, room = scatter(frames), [each - 1 for each in wiring.room]
    roles = dict.fromkeys(wiring.room, "") | {wiring.far: " (far end)"}
    heard = ", ".join(
        f"{number}: {in_words(level)}{roles.get(number, ' (not used)')}"
        for number, level in enumerate(decibels(covariance), 1)
    )
    if len(room) == 1:
        return heard, "Not in use: the room has one channel."
    if tells_place(covariance[np.ix_(room, room)]):
        return heard, "In use: the channels carry different sound."
    return heard, "Not in use: the channels carried the same sound, or only one carried any."


class Meter:
    """Reads a stream at `SAMPLE_RATE` as it begins, and then once a second."""

    def __init__(self) -> None:
        self.levels_db: tuple[float | None, ...] = ()
        self._unread: list[Floats] = []
        self._count = 0

    @property
    def level_db(self) -> float | None:
        """The loudest channel's."""
        return max((level for level in self.levels_db if level is not None), default=None)

    def add(self, samples: Floats) -> None:
        """[frames, channels], with the same channels each time."""
        if not len(samples):
            return
        self._unread.append(samples)
        self._count += len(samples)
        if self._count >= LEVEL_SECONDS * SAMPLE_RATE or not self.levels_db:
            self.levels_db = decibels(scatter(np.concatenate(self._unread)))
            self._unread, self._count = [], 0
