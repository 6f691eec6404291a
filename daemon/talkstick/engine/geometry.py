"""Where an array's microphones are, as `--geometry` gives it."""

import math
import re
from dataclasses import dataclass
from itertools import combinations
from typing import Self

from talkstick.engine.interface import MOST_CHANNELS

Position = tuple[float, float]
"""A microphone's x and y, in metres."""

# Directions are found as if the sound came from far away, which needs an array that is small beside the room.
WIDEST_METRES = 1.5
NARROWEST_METRES = 0.005

# Each layout is the one that its maker publishes; docs/microphones.md says where.
ARRAYS = {
    "respeaker-usb": "-; -0.032,0; 0,-0.032; 0.032,0; 0,0.032; -",
    "respeaker-xvf3800": "-; -; 0.033,-0.033; 0.033,0.033; -0.033,0.033; -0.033,-0.033",
    "matrix-creator": "0.0201,-0.0485; -0.0201,-0.0485; -0.0485,-0.0201; -0.0485,0.0201;"
    "-0.0201,0.0485; 0.0201,0.0485; 0.0485,0.0201; 0.0485,-0.0201",
    "matrix-voice": "0,0; -0.0381,0.0036; -0.0210,0.0320; 0.0120,0.0364;"
    "0.0359,0.0133; 0.0328,-0.0198; 0.0050,-0.0380; -0.0266,-0.0276",
}

_NUMBER = r"\s*([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?)\s*"
_EXPECTED = f'should be "X,Y;X,Y;..." in metres, one for each channel, or one of {", ".join(ARRAYS)}'


@dataclass(frozen=True, slots=True)
class Geometry:
    """A position for each channel, or None for one that is no microphone, such as a processed channel."""

    positions: tuple[Position | None, ...]

    @classmethod
    def parse(cls, text: str) -> Self:
        """From "X,Y;X,Y;...", where "-" stands for None, or from a name in `ARRAYS`. Raises ValueError."""
        text = re.sub("[\u2212\u2013]", "-", text).strip().lower()
        parts = re.split(r"\s*[;\n]\s*", ARRAYS.get(text, text).removesuffix(";"), maxsplit=MOST_CHANNELS)
        if len(parts) > MOST_CHANNELS:
            raise ValueError(f"should list at most {MOST_CHANNELS} channels")
        positions: list[Position | None] = []
        for part in parts:
            numbers = re.fullmatch(f"{_NUMBER},{_NUMBER}", part)
            if not numbers and part != "-":
                raise ValueError(_EXPECTED)
            positions.append((float(numbers[1]), float(numbers[2])) if numbers else None)
        distances = [math.dist(*pair) for pair in combinations(filter(None, positions), 2)]
        if not distances:
            raise ValueError("should place at least two microphones")
        if not all(each <= WIDEST_METRES for each in distances):
            raise ValueError(f"should be in metres, with the microphones at most {WIDEST_METRES} m apart")
        if max(distances) < NARROWEST_METRES:
            raise ValueError("should give the microphones different positions")
        return cls(tuple(positions))

    def columns(self, channels: int) -> tuple[Position | None, ...] | None:
        """The position of each of so many channels that are heard, or None if their number does not fit.

        It fits with every channel, with the microphones alone, and without the channels after the last
        microphone, one of which may be the far end.
        """
        microphones = tuple(filter(None, self.positions))
        if channels == len(microphones):
            return microphones
        if channels <= len(self.positions) and not any(self.positions[channels:]):
            return self.positions[:channels]
        return None

    def problem(self, channels: int) -> str | None:
        """Why so many channels give no directions, as a sentence for users."""
        if self.columns(channels):
            return None
        return (
            f"The geometry lists {len(self.positions)} channels, but the room's input has {channels}, "
            "so there are no directions."
        )
