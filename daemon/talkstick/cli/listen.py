"""`talkstick listen`."""

import signal
import sys
from contextlib import suppress

import typer

from talkstick.cli.common import (
    ConfigOption,
    ConnectOption,
    JsonOption,
    KeyOption,
    clock,
    load_settings,
    printable,
)
from talkstick.transport.access import feeds
from talkstick_protocol import (
    UNKNOWN,
    Caption,
    Event,
    MeetingEnd,
    MeetingStart,
    SpeakerMerge,
    SpeakerName,
    State,
    Subscriber,
    Timeline,
    to_json,
)

LATEST_LINES = 20  # A caption that has just become final is among so many.


def listen(
    connect: ConnectOption = None,
    key: KeyOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Follow one room or several: readable on a terminal, JSON lines in a pipe."""
    rooms = feeds(load_settings(config), connect, key)
    narrators: dict[str, Narrator] = {}
    for number in (signal.SIGINT, signal.SIGTERM):  # A script's background job starts with SIGINT ignored.
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Subscriber(*rooms) as subscriber:
        for item in subscriber:
            if not isinstance(item, Event):
                typer.echo(printable(item), err=True)
            elif as_json or not sys.stdout.isatty():
                typer.echo(to_json(item).encode())
            else:
                room = f"{item.room}  " if len(rooms) > 1 else ""
                for line in narrators.setdefault(item.room, Narrator()).tell(item):
                    typer.echo(printable(f"{room}{clock(item.at)}  {line}"))


class Narrator:
    """One room's events in words. What an event only repeats is left out."""

    def __init__(self) -> None:
        self._timeline = Timeline()
        self._audio: str | None = None
        self._captions = False
        self._speaking: tuple[str, ...] = ()

    def tell(self, event: Event) -> list[str]:
        self._timeline.apply(event)
        lines = []
        match event:
            case State() if event.audio != self._audio:
                self._audio = event.audio
                lines.append(f"Audio {event.audio}. {event.audio_problem or event.device or ''}".strip())
            case Caption(final=True) if event.text:
                # It may have been divided already, by a revision that came while it was being recognised.
                parts = (
                    each for each in self._timeline.captions(LATEST_LINES) if each.caption == event.caption
                )
                lines += [f"{self._who(each.speaker)}: {each.text}" for each in list(parts) or [event.line]]
            case MeetingStart():
                lines.append("A meeting begins.")
            case MeetingEnd():
                totals = (f"{self._who(each.speaker)} {clock(each.seconds)}" for each in event.roster)
                lines.append(f"The meeting is over ({event.reason}). {', '.join(totals)}".strip())
                self._speaking = ()
            case SpeakerMerge():
                lines.append(f"Speaker {event.source} turns out to be {self._who(event.into)}.")
            case SpeakerName():
                lines.append(f"Speaker {event.speaker} is {event.name or 'unnamed'}.")
        if isinstance(event, State) and event.captions != self._captions:
            self._captions = event.captions
            lines.append(f"Words are {'' if event.captions else 'no longer '}being written down.")
        if self._timeline.speakers != self._speaking:
            self._speaking = self._timeline.speakers
            lines.append(" + ".join(map(self._who, self._speaking)) or "-")
        return lines

    def _who(self, speaker: str) -> str:
        return "Someone" if speaker == UNKNOWN else self._timeline.name(speaker) or f"Speaker {speaker}"
