"""Folders of recordings, each with `NAME.rttm` and perhaps `NAME.uem` beside it."""

import glob
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from bench.measures.timelines import Reference
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError
from talkstick.formats.rttm import Span, Turn, read_rttm, read_uem

AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".opus", ".ogg", ".mp3", ".m4a", ".mp4", ".mkv", ".webm", ".sph"}
)
RTTM, UEM = ".[rR][tT][tT][mM]", ".[uU][eE][mM]"
# How a reference marks the people on the far end of a call.
REMOTE_PREFIX = "remote-"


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

    def read(self, seconds: float | None = None) -> tuple[Floats, Reference]:
        """The sound, or only its first `seconds`, and the reference for it."""
        sound = read_all(self.audio, max_seconds=seconds)
        if seconds is None:
            self.check_length(len(sound) / SAMPLE_RATE)
        return sound, Reference(self.turns, len(sound) / SAMPLE_RATE, self.scored)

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


def write_rttm(path: Path, turns: Iterable[Turn]) -> None:
    path.write_text(
        "".join(
            f"SPEAKER {path.stem} 1 {start:.3f} {end - start:.3f} <NA> <NA> {speaker} <NA> <NA>\n"
            for start, end, speaker in sorted(turns)
        ),
        encoding="utf-8",
    )
