"""The shape of PCM that comes without a header."""

import re
from dataclasses import dataclass
from typing import Self

from talkstick.audio.channels import MOST_TRACK_CHANNELS
from talkstick.audio.convert import HIGHEST_RATE_HZ, LOWEST_RATE_HZ

# The formats, by FFmpeg's names.
SAMPLE_BYTES = {
    "s16le": 2,
    "s16be": 2,
    "s24le": 3,
    "s24be": 3,
    "s32le": 4,
    "s32be": 4,
    "f32le": 4,
    "f32be": 4,
    "u8": 1,
    "alaw": 1,
    "mulaw": 1,
}


@dataclass(frozen=True, slots=True)
class Raw:
    format: str
    rate: int
    channels: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "s16le:48000:2". Raises ValueError."""
        given = re.fullmatch(r"\s*(\w+)\s*:\s*(\d{1,9})\s*:\s*(\d{1,9})\s*", text)
        if not given:
            raise ValueError("should be FORMAT:RATE:CHANNELS, as in s16le:48000:2")
        raw = cls(given[1].lower(), int(given[2]), int(given[3]))
        if raw.format not in SAMPLE_BYTES:
            raise ValueError(f"should start with one of {', '.join(SAMPLE_BYTES)}")
        if not LOWEST_RATE_HZ <= raw.rate <= HIGHEST_RATE_HZ:
            raise ValueError(f"should have a rate from {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz")
        if not 1 <= raw.channels <= MOST_TRACK_CHANNELS:
            raise ValueError(f"should have from 1 to {MOST_TRACK_CHANNELS} channels")
        return raw

    def __str__(self) -> str:
        return f"{self.format}:{self.rate}:{self.channels}"
