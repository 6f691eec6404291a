"""Folders of recordings, each with `NAME.rttm` and perhaps `NAME.uem` beside it."""

import glob
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from talkstick.errors import FileError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".opus", ".ogg", ".mp3", ".m4a", ".mp4", ".mkv", ".webm", ".sph"}
)
RTTM, UEM = ".[rR][tT][tT][mM]", ".[uU][eE][mM]"
# The record types of NIST's format that say nothing of who speaks when.
OTHER_RTTM_TYPES = frozenset(
    {"SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP"}
    | {"SU", "CB", "A/P", "SPKR-INFO"}
)

# How a reference marks the people on the far end of a call.
REMOTE_PREFIX = "remote-"

Span = tuple[float, float]


class Turn(NamedTuple):
    """One person's speech, in seconds."""

    start: float
    end: float
    speaker: str


@dataclass(frozen=True)
class Recording:
    """An audio file and its reference. Without a UEM `scored` is None, and the whole file counts."""

    audio: Path
    turns: list[Turn]
    scored: list[Span] | None

    @classmethod
    def beside(cls, audio: Path, rttm: Path | None = None) -> "Recording":
        rttm = rttm or audio.with_suffix(".rttm")
        uem = next(rttm.parent.glob(glob.escape(rttm.stem) + UEM), None)
        return cls(audio, read_rttm(rttm), read_uem(uem) if uem else None)

    def matches(self, set_name: str, pattern: str) -> bool:
        return fits(f"{set_name}/{self.audio.stem}", pattern)

    def check_length(self, seconds: float) -> None:
        """Scored speech after the end of the sound would drop out of every measure unnoticed."""
        spans = self.scored or [(0.0, math.inf)]
        starts = [turn.start for turn in self.turns if any(a <= turn.start < b for a, b in spans)]
        if starts and max(starts) > seconds:
            raise FileError(
                f"{self.audio}: ends at {seconds:.1f} s, but its reference has a turn at "
                f"{max(starts):.1f} s; to score a part, add a UEM file"
            )


def fits(key: str, pattern: str) -> bool:
    """Whether a shell pattern fits `key`, which is SET/FILE without an ending, or either half of it."""
    return any(name == pattern or fnmatchcase(name, pattern) for name in (key, *key.split("/")))


def find_recordings(folder: Path) -> list[Recording]:
    """One recording for each RTTM file directly in `folder`."""
    if not folder.is_dir():
        raise FileError(f"{folder}: there is no such folder")
    references = sorted(path for path in folder.glob(f"*{RTTM}") if not path.name.startswith("."))
    if not references:
        raise FileError(f"{folder}: holds no NAME.rttm; put one beside each audio file")
    audio = [path for path in folder.iterdir() if path.suffix.lower() in AUDIO_SUFFIXES]
    recordings = []
    for reference in references:
        matches = [path for path in audio if path.stem == reference.stem]
        # AMI adds the microphone to the name: ES2004a.Mix-Headset.wav.
        matches = matches or [path for path in audio if path.name.startswith(f"{reference.stem}.")]
        if len(matches) != 1:
            raise FileError(
                f"{reference}: needs one audio file of the same name beside it, not {len(matches)}"
            )
        recordings.append(Recording.beside(matches[0], reference))
    return recordings


def find_sets(folder: Path) -> dict[str, list[Recording]]:
    """`folder` as one set or, if it holds no RTTM itself, each folder in it that does."""
    below = sorted({path.parent for path in folder.glob(f"*/*{RTTM}")})
    folders = [folder] if any(folder.glob(f"*{RTTM}")) or not below else below
    return {path.name or path.resolve().name: find_recordings(path) for path in folders}


def select(sets: Mapping[str, Sequence[Recording]], patterns: Sequence[str]) -> dict[str, list[Recording]]:
    """The recordings that fit any of the patterns."""
    for pattern in patterns:
        if not any(each.matches(name, pattern) for name in sets for each in sets[name]):
            raise FileError(f"no recording fits {pattern!r}; the sets are {', '.join(sets)}")
    chosen = {
        name: [each for each in files if any(each.matches(name, pattern) for pattern in patterns)]
        for name, files in sets.items()
    }
    return {name: files for name, files in chosen.items() if files}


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


def write_rttm(path: Path, turns: Iterable[Turn]) -> None:
    path.write_text(
        "".join(
            f"SPEAKER {path.stem} 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>\n"
            for start, end, speaker in sorted(turns)
        ),
        encoding="utf-8",
    )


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
