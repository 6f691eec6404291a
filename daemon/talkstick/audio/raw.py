"""The shape of PCM that comes without a header."""

import re
from dataclasses import dataclass
from typing import Self

from talkstick.audio.channels import HIGHEST_CHANNEL
from talkstick.audio.convert import HIGHEST_RATE_HZ, LOWEST_RATE_HZ

# FFmpeg's names.
FORMATS = ("s16le", "s16be", "s24le", "s24be", "s32le", "s32be", "f32le", "f32be", "u8", "alaw", "mulaw")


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
        # ALSA spells the same formats as in S16_LE.
        raw = cls(given[1].lower().replace("_", ""), int(given[2]), int(given[3]))
        if raw.format not in FORMATS:
            raise ValueError(f"should start with one of {', '.join(FORMATS)}")
        if not LOWEST_RATE_HZ <= raw.rate <= HIGHEST_RATE_HZ:
            raise ValueError(f"should have a rate from {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz")
        if not 1 <= raw.channels <= HIGHEST_CHANNEL:
            raise ValueError(f"should have from 1 to {HIGHEST_CHANNEL} channels")
        return raw

    def __str__(self) -> str:
        return f"{self.format}:{self.rate}:{self.channels}"
