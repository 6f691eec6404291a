"""Who really spoke when, from NIST's RTTM and UEM files."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from talkstick.errors import FileError

# The record types of NIST's format that say nothing of who speaks when.
OTHER_RTTM_TYPES = frozenset(
    {"SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP"}
    | {"SU", "CB", "A/P", "SPKR-INFO"}
)

Span = tuple[float, float]


class Turn(NamedTuple):
    """One person's speech, in seconds."""

    start: float
    end: float
    speaker: str


def read_rttm(path: Path, *, exact: bool = False) -> list[Turn]:
    """The turns of one recording, in order of their start; if `exact`, unrounded and in the file's order."""
    turns, file_ids = [], set()
    for place, fields in _rows(path):
        if fields[0].upper() in OTHER_RTTM_TYPES:
            continue
        if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= 10:
            raise FileError(f"{place}: expected 'SPEAKER file 1 start length <NA> <NA> name <NA> <NA>'")
        if len(fields) > 8 and not re.fullmatch(r"<NA>|[-+.\de]+\*?", fields[8], re.IGNORECASE):
            raise FileError(f"{place}: {fields[8]!r} is not a confidence; a name cannot hold a space")
        start, length = _seconds(fields[3], place), _seconds(fields[4], place)
        file_ids.add(fields[1])
        if length:
            turns.append(Turn(start, start + length, fields[7]))
    _require_one(file_ids, path)
    return turns if exact else sorted({turn._replace(end=round(turn.end, 6)) for turn in turns})


def read_uem(path: Path) -> list[Span]:
    """The stretches of one recording that are scored."""
    spans, file_ids = [], set()
    for place, fields in _rows(path):
        if len(fields) != 4:
            raise FileError(f"{place}: expected 'file 1 start end'")
        start, end = _seconds(fields[2], place), _seconds(fields[3], place)
        if end <= start:
            raise FileError(f"{place}: the end, {end}, is not after the start, {start}")
        file_ids.add(fields[0])
        spans.append((start, end))
    _require_one(file_ids, path)
    if not spans:
        raise FileError(f"{path}: scores nothing; delete it to score the whole recording")
    return sorted(spans)


def _rows(path: Path) -> Iterator[tuple[str, list[str]]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    if not text.strip():
        raise FileError(
            f"{path}: is empty; if nobody speaks, say so in an RTTM comment, which starts with ;;"
        )
    for number, line in enumerate(text.splitlines(), 1):
        if (fields := line.split()) and not fields[0].startswith((";", "#")):
            yield f"{path}, line {number}", fields


def _seconds(text: str, place: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 <= seconds < math.inf:
        raise FileError(f"{place}: {text!r} is not a time in seconds, such as 12.5")
    return seconds


def _require_one(file_ids: set[str], path: Path) -> None:
    if len(file_ids) > 1:
        raise FileError(f"{path}: describes {len(file_ids)} recordings; give each its own file")
