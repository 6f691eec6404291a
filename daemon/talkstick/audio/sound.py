"""A stretch of sound on its way to the engine, and one channel of it for those who need no more."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from talkstick.audio.channels import Wiring
from talkstick.engine.frontend.downmix import Downmix
from talkstick.engine.interface import SAMPLE_RATE, Floats, far_end_playing

# The far end's echo may be in the room for this long. It is some 20 dB weaker, so a line's hiss leaves none.
ECHO_GAIN = 0.1
ECHO_SECONDS = 1.0


@dataclass(frozen=True, slots=True)
class Sound:
    """`gap` samples passed unheard, and then came these [frames, channels] at `SAMPLE_RATE`."""

    gap: int
    samples: Floats
    channels: tuple[int, ...]
    """The input's number for each column."""
    far: Floats | None = None
    """What a call played meanwhile, [frames]."""
    arrived: float = 0.0
    """When the last callback that it needed came, on the ring's clock."""
    captured: float = 0.0
    """When its last sample was heard, on the same clock."""

    @classmethod
    def of(cls, columns: Floats, wiring: Wiring, gap: int = 0) -> Self:
        """From [frames, wiring.columns]."""
        if wiring.far:
            return cls(gap, np.ascontiguousarray(columns[:, :-1]), wiring.room, columns[:, -1].copy())
        return cls(gap, columns, wiring.room)


class RoomAlone:
    """Makes one channel of a stream of sounds. It is blank wherever the far end's echo may be."""

    def __init__(self) -> None:
        self._channels: tuple[int, ...] = (1,)
        self._downmix = Downmix(SAMPLE_RATE, 1)
        self._echo_samples = 0

    def __call__(self, sound: Sound) -> Floats:
        if sound.channels != self._channels:
            self._channels, self._downmix = sound.channels, Downmix(SAMPLE_RATE, len(sound.channels))
        mono = self._downmix(sound.samples)
        if (
            sound.far is not None
            and len(mono)
            and far_end_playing(ECHO_GAIN * (sound.far - sound.far.mean()))
        ):
            self._echo_samples = len(mono) + round(ECHO_SECONDS * SAMPLE_RATE)
        blank = min(self._echo_samples, len(mono))
        self._echo_samples -= blank
        return np.concatenate([np.zeros(blank, np.float32), mono[blank:]])
