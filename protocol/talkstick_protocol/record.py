"""A meeting's record as data."""

from pydantic import AwareDatetime

from .events import Model, RosterEntry, Seconds, Turn


class Record(Model):
    """Who spoke when in one meeting."""

    room: str
    meeting: str | None
    started: AwareDatetime | None
    seconds: Seconds
    """The meeting's length so far."""
    ended: bool = False
    since: Seconds = 0.0
    """Above zero if the meeting was so long that earlier turns were let go. The roster covers them too."""
    roster: tuple[RosterEntry, ...]
    turns: tuple[Turn, ...]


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
