"""Which of an input's channels are the room's microphones, and which is the far end. They count from 1."""

import re
from dataclasses import dataclass
from typing import Self

from talkstick.engine.interface import MOST_CHANNELS
from talkstick.errors import SettingsError

HIGHEST_CHANNEL = 512  # FFmpeg's own limit
MOST_TRACK_CHANNELS = 64  # FFmpeg's resampler takes no more
SPEAKERS = "speakers"


def parse_channels(value: object) -> tuple[int, ...]:
    """From "2-5,7", a number, or a list of either. Raises ValueError."""
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    channels: set[int] = set()
    for part in re.split(r"[,\s]+", re.sub(r"\s*[-\u2013]\s*", "-", text).strip(", ")):
        span = re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part)
        if not span or not 1 <= int(span[1]) <= int(span[2] or span[1]) <= HIGHEST_CHANNEL:
            raise ValueError(f"should list channels from 1 to {HIGHEST_CHANNEL}, as in 2-5,7")
        channels.update(range(int(span[1]), int(span[2] or span[1]) + 1))
    if len(channels) > MOST_CHANNELS:
        raise ValueError(f"should list at most {MOST_CHANNELS} channels")
    return tuple(sorted(channels))


def far_channel(far_end: str | None) -> int | None:
    """The N of "channel:N"; None for any other far end. Raises ValueError."""
    given = re.fullmatch(r"channel\s*:\s*(.*)", far_end or "", re.IGNORECASE)
    if given and not (given[1].isdecimal() and 1 <= int(given[1]) <= HIGHEST_CHANNEL):
        raise ValueError(f"should name one channel from 1 to {HIGHEST_CHANNEL}, as in channel:6")
    return int(given[1]) if given else None


def in_words(level_db: float | None) -> str:
    return "no sound" if level_db is None else f"{level_db:.0f} dBFS"


@dataclass(frozen=True, slots=True)
class Wiring:
    """The channels of one input that are heard."""

    room: tuple[int, ...]
    far: int | None = None

    @classmethod
    def of(cls, name: str, count: int, room: tuple[int, ...] | None = None, far: int | None = None) -> Self:
        """For an input with `count` channels. By default the room has every one that is not the far end."""
        if absent := [each for each in (*(room or ()), far) if each and each > count]:
            raise SettingsError(f"{name} has {count} channel(s), so there is no channel {absent[0]}.")
        room = room or tuple(each for each in range(1, count + 1) if each != far)
        if not room:
            raise SettingsError(f"{name} has one channel, which cannot be both the room and the far end.")
        if far in room:
            raise SettingsError(f"Channel {far} cannot be both the room and the far end.")
        if len(room) > MOST_CHANNELS:
            raise SettingsError(
                f"{name} has {count} channels, and at most {MOST_CHANNELS} can be heard. "
                "Choose some with --channels."
            )
        return cls(room, far)

    @property
    def columns(self) -> list[int]:
        """Where they are in [frames, channels]: the room's, and then the far end's."""
        return [each - 1 for each in (*self.room, self.far) if each]
