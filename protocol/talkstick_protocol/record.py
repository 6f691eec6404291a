"""A meeting's record as data."""

from typing import Literal

from pydantic import AwareDatetime, Field

from .events import Model, RosterEntry, Seconds, Turn


class Heading(Model):
    """What both forms of a record begin with."""

    room: str
    meeting: str | None
    started: AwareDatetime | None
    seconds: Seconds
    """The meeting's length so far."""
    ended: bool = False
    since: Seconds = 0.0
    """Above zero if the meeting was so long that earlier turns were let go. The roster covers them too."""


class Record(Heading):
    """Who spoke when in one meeting."""

    roster: tuple[RosterEntry, ...]
    turns: tuple[Turn, ...]


class DocumentSpeaker(RosterEntry):
    """A speaker, with their part in the meeting."""

    share: float = Field(ge=0, le=1)
    """Of everyone's talk time."""
    turns: int = Field(ge=0)


class DocumentTurn(Model):
    """One person's unbroken speech. Turns of different people may overlap."""

    start: Seconds
    end: Seconds
    speaker: str
    name: str | None


class Document(Heading):
    """A record as `talkstick meeting export`, `talkstick file` and the display write it in JSON."""

    v: Literal[1] = 1
    speakers: list[DocumentSpeaker]
    turns: list[DocumentTurn]
    """By start."""


class Summary(Model):
    """A line in the list of meetings."""

    meeting: str
    started: AwareDatetime
    seconds: Seconds
    ended: bool
    """False for the meeting in progress."""
    room: str
    speakers: int
    """How many are on its roster."""
    speech_seconds: Seconds
    """Their talk time together."""
    archived: bool = False
    """Whether it outlasts a reboot."""
    expires: AwareDatetime | None = None
    """When its record will be deleted; null for the meeting in progress."""
