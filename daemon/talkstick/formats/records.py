"""Reads a record that was saved as JSON, by a command or by the library, and perhaps edited since."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from talkstick.errors import FileError
from talkstick.formats.text import check_json_size, text_of
from talkstick_protocol import UNKNOWN, Record, RosterEntry, Turn
from talkstick_protocol.errors import first_fault
from talkstick_protocol.events import CaptionLine
from talkstick_protocol.record import Document, DocumentTurn, Heading

MOST_AT_ONCE = 32
_NO_RECORD = "is not a record as `talkstick file --json` or `talkstick meeting export` writes it"
# A record that another program has made needs only `v` and `turns`.
_BARE_HEADING = {"room": "room", "meeting": None, "started": None, "seconds": 0, "ended": True}
_BARE_SPEAKER = {"seconds": 0, "share": 0, "turns": 0}


def read(path: Path) -> Record:
    """Raises FileError."""
    with text_of(path) as text:
        return parse(text)


def parse(text: str) -> Record:
    """Raises FileError, without the file's name."""
    check_json_size(text)
    try:
        fields = from_json(text)
    except ValueError as error:
        raise FileError(f"{_NO_RECORD}: it is not valid JSON ({error})") from error
    if not isinstance(fields, dict) or not {"v", "roster"} & fields.keys():
        raise FileError(_NO_RECORD)
    try:
        if "roster" in fields:
            return Record.model_validate(fields)
        completed = {
            "speakers": _completed(fields.get("speakers", []), _BARE_SPEAKER),
            "turns": _completed(fields.get("turns"), {"name": None}),
        }
        return _record(Document.model_validate(_BARE_HEADING | fields | completed))
    except ValidationError as error:
        raise FileError(f"{_NO_RECORD} ({first_fault(error)})") from error


def _completed(entries: object, defaults: dict[str, Any]) -> object:
    if not isinstance(entries, list):
        return entries
    return [defaults | entry if isinstance(entry, dict) else entry for entry in entries]


def _record(document: Document) -> Record:
    turns = tuple(_stretches(document.turns))
    seconds = max(document.seconds, turns[-1].end if turns else 0.0)
    return Record(
        **document.model_dump(include=set(Heading.model_fields)) | {"seconds": seconds},
        roster=tuple(_roster(document)),
        turns=turns,
        captions=tuple(CaptionLine.model_validate(each.model_dump()) for each in document.captions),
    )


def _roster(document: Document) -> Iterator[RosterEntry]:
    """A name in `speakers` holds, and an empty one takes the name away. With none there, a turn's holds."""
    names = {turn.speaker: turn.name for turn in document.turns if turn.name}
    entries = {each.speaker: each.model_dump() for each in document.speakers}
    unlisted: dict[str, float] = {}
    for turn in document.turns:
        if turn.speaker not in entries and turn.speaker != UNKNOWN:
            unlisted[turn.speaker] = unlisted.get(turn.speaker, 0.0) + max(0.0, turn.end - turn.start)
    entries |= {each: {"speaker": each, "name": None, "seconds": time} for each, time in unlisted.items()}
    for speaker, entry in entries.items():
        name = names.get(speaker, "") if entry["name"] is None else entry["name"]
        yield RosterEntry.model_validate(entry | {"name": name.strip() or None})


def _stretches(turns: Sequence[DocumentTurn]) -> Iterator[Turn]:
    """Each person's turns, cut into stretches in which the same people speak. Who began first comes first."""
    edges = [(turn.start, 1, turn.speaker, turn.remote) for turn in turns if turn.end > turn.start]
    edges += [(turn.end, -1, turn.speaker, turn.remote) for turn in turns if turn.end > turn.start]
    speaking, before = Counter[tuple[str, bool]](), 0.0
    for time, step, speaker, remote in sorted(edges):
        if speaking and time > before:
            speakers = tuple(dict.fromkeys(each for each, _ in speaking))
            on_call = tuple(each for each, side in speaking if side)
            yield Turn(start=before, end=time, speakers=speakers, remote=on_call)
        speaking[speaker, remote] += step
        speaking, before = +speaking, time
        if len(speaking) > MOST_AT_ONCE:
            raise FileError(f"has more than {MOST_AT_ONCE} people speaking at once, at {time:.1f} s")
