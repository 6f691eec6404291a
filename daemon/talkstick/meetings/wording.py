"""Speakers and times as people read them, in messages for both the terminal and the page."""

from collections.abc import Iterable

from talkstick_protocol import UNKNOWN, RosterEntry


def called(speaker: str, roster: Iterable[RosterEntry]) -> str:
    """Their name, with the id only if they have none or someone else has it too."""
    names = {entry.speaker: entry.name for entry in roster}
    if not (name := names.pop(speaker, None)):
        return "An unplaced voice" if speaker == UNKNOWN else f"Speaker {speaker}"
    shared = name.casefold() in (other.casefold() for other in names.values() if other)
    return f"{name} (speaker {speaker})" if shared else name


def moment(seconds: float) -> str:
    """As in 0:07, 12:05.5 or 1:02:03."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    text = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{text}:{tenths / 10:04.1f}".removesuffix(".0")


def stretch(start: float, end: float) -> str:
    return f"from {moment(start)} to {moment(end)}"
