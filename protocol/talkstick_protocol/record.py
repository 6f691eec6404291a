"""A meeting's record as data."""

from typing import Literal

from pydantic import AwareDatetime, Field, ValidationInfo, field_validator

from .events import CaptionLine, Model, RosterEntry, Seconds, Turn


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
    holes: tuple[tuple[Seconds, Seconds], ...] = ()
    """Start and end of each stretch for which the recording's file has no sound, such as a late start."""


class Record(Heading):
    """Who spoke when in one meeting."""

    roster: tuple[RosterEntry, ...]
    turns: tuple[Turn, ...]
    captions: tuple[CaptionLine, ...] = ()
    """The words, by start, each line with the speaker who has it after all corrections."""

    @field_validator("turns")
    @classmethod
    def _with_sides(cls, turns: tuple[Turn, ...], info: ValidationInfo) -> tuple[Turn, ...]:
        """Records of 0.2 have a side for each speaker, and none for a turn."""
        remote = {
            each.speaker for each in info.data.get("roster", ()) if each.remote_seconds >= each.seconds > 0
        }
        if not remote or any(turn.remote for turn in turns):
            return turns
        sides = (tuple(speaker for speaker in turn.speakers if speaker in remote) for turn in turns)
        return tuple(
            turn.model_copy(update={"remote": side}) for turn, side in zip(turns, sides, strict=True)
        )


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
    remote: bool = False
    """True if it was heard over the call."""


class DocumentCaption(CaptionLine):
    """Words that one speaker said, with their name."""

    name: str | None = None


class Document(Heading):
    """A record as `talkstick meeting export`, `talkstick file` and the display write it in JSON."""

    v: Literal[1] = 1
    speakers: list[DocumentSpeaker]
    turns: list[DocumentTurn]
    """By start."""
    captions: list[DocumentCaption] = Field(default_factory=list)
    """By start. Empty unless words were written down."""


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
    names: tuple[str, ...] = ()
    """Of those who have one, most talk first."""
    words: bool = False
    """Whether the record holds words."""
    archived: bool = False
    """Whether it outlasts a reboot."""
    expires: AwareDatetime | None = None
    """When its record will be deleted; null for the meeting in progress."""
