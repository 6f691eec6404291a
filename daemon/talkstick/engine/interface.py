"""What every method takes and gives. Times are seconds since the engine's first sample."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from talkstick.engine.arrays import Doubles as Doubles
from talkstick.engine.arrays import Floats as Floats
from talkstick.engine.arrays import Integers as Integers
from talkstick.engine.method import Method as Method

SAMPLE_RATE = 16_000
LABEL_REACH_SECONDS = 2.0
UNKNOWN = "unknown"
MOST_CHANNELS = 32
PLAYING_RMS = 1e-4


def far_end_playing(samples: Floats) -> bool:
    """Whether a call is playing in these samples of the far end, as opposed to silence or dither."""
    return bool(samples @ samples > PLAYING_RMS**2 * len(samples))


@dataclass(frozen=True, slots=True)
class Change:
    """Another voice took over at `start`."""

    at: float
    start: float


@dataclass(frozen=True, slots=True)
class Label:
    """From `start` on these are speaking, main speaker first; `start` is within reach of `at`."""

    at: float
    start: float
    speakers: tuple[str, ...]
    confidence: float


@dataclass(frozen=True, slots=True)
class Revise:
    """A correction to an older stretch."""

    at: float
    start: float
    end: float
    speakers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Merge:
    """Two ids were one person."""

    at: float
    source: str
    into: str


@dataclass(frozen=True, slots=True)
class Name:
    """A speaker was recognised as an enrolled person; None withdraws the name."""

    at: float
    speaker: str
    name: str | None


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a speaker is heard: on the far end of a call, or on a column of the input that is their own."""

    at: float
    speaker: str
    remote: bool = False
    column: int | None = None
    azimuth: float | None = None  # degrees, if the geometry of the microphones is known


Decision = Change | Label | Revise | Merge | Name | Origin


@dataclass(frozen=True, slots=True)
class Voiceprint:
    """An enrolled voice, valid only for the models that made it."""

    wide: Floats
    narrow: Floats


class Engine(Protocol):
    """One meeting's diarizer. Its decisions do not depend on how the input is cut into blocks."""

    @property
    def place_in_use(self) -> bool:
        """Whether where a voice comes from helps to tell the speakers apart."""

    def feed(self, samples: Floats, far: Floats | None = None) -> list[Decision]:
        """Hear the room, [frames] or [frames, channels] at `SAMPLE_RATE`, in ±1.

        The number of channels may change between calls. `far` [frames] is what a call played meanwhile.
        """

    def correct(self, correction: Merge | Revise) -> None:
        """Learn from what a user has corrected, and never undo it. Subscribers have been told already."""

    def keep_apart(self, pairs: Collection[tuple[str, str]]) -> None:
        """Replace the pairs of ids that users know to be two people. The engine never merges those."""

    def protect(self, speakers: Collection[str]) -> None:
        """Replace the ids that carry a typed name. Their turns are verified, as enrolled people's are."""

    def room_sound(self) -> Floats:
        """The room as one channel and without echo, for the whole ticks of the last `feed` or `skip`."""

    def skip(self, samples: int) -> list[Decision]:
        """Let time pass unheard (a drop, outage or pause), as silence. Long gaps cost no more than short."""

    def finish(self) -> list[Decision]:
        """Decide what is still open. Nothing may be fed afterwards."""

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """Replace the enrolled people, by name. `Name` decisions follow from later calls."""
