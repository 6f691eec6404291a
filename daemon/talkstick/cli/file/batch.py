"""Which recordings a command means, and where each one's outputs go."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import NoReturn

from talkstick.cli.file.job import Job, Outputs
from talkstick.cli.outputs import STANDARD_OUTPUT, is_standard_output
from talkstick.errors import FileError, SettingsError
from talkstick.formats import export, minutes

# What counts as a recording in a folder. A file that is named itself may have any extension.
EXTENSIONS = frozenset(
    "3gp aac ac3 aif aifc aiff amr ape asf au avi awb bwf caf dss flac flv m2ts m4a m4b m4v mka mkv mov mp2 "  # noqa: SIM905
    "mp3 mp4 mpeg mpg mpga mts mxf oga ogg ogv opus rf64 sph spx ts w64 wav wave weba webm wma wmv wv".split()
)
EVENTS_EXTENSION = "jsonl"


@dataclass(frozen=True)
class Wanted:
    """Each OUT, as it was typed."""

    records: Mapping[export.Format, str]
    events: str | None
    transcript: str | None
    transcript_format: minutes.Format


def is_folder(out: str) -> bool:
    return out.endswith(os.sep) or os.path.isdir(out)  # noqa: PTH112


def recordings(given: Sequence[Path]) -> list[Path]:
    """The files, and the recordings in the folders and below them, each once."""
    if STANDARD_OUTPUT in given:
        raise SettingsError("Standard input cannot be one of several recordings.")
    found: dict[str, Path] = {}
    for path in given:
        inside = list(_inside(path)) if os.path.isdir(path) else [path]  # noqa: PTH112
        if not inside:
            raise FileError(f"{path}: holds no recording. One with a rare extension must be named itself.")
        for each in inside:
            found.setdefault(os.path.abspath(each), each)  # noqa: PTH100
    return list(found.values())


def _inside(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> NoReturn:
        raise FileError(f"{error.filename}: {error.strerror}") from error

    for parent, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(files):
            if not name.startswith(".") and Path(name).suffix[1:].lower() in EXTENSIONS:
                yield Path(parent, name)


def plan(audio: Sequence[Path], wanted: Wanted, *, several: bool) -> list[Job]:
    """A job for each recording. It makes the output folders, once nothing speaks against the plan."""
    folders: set[Path] = set()

    def place(out: str, name: str, extension: str) -> Path:
        if not several and not is_folder(out):
            return Path(out)
        if is_standard_output(Path(out)) or (os.path.exists(out) and not is_folder(out)):  # noqa: PTH110
            raise SettingsError(f"{out}: with several recordings, each OUT is a folder, and this is none.")
        folders.add(Path(out))
        return Path(out, f"{name}.{extension}")

    jobs = []
    for path, name in zip(audio, names(audio), strict=True):
        outputs = Outputs(
            {form: place(out, name, form) for form, out in wanted.records.items()},
            place(wanted.events, name, EVENTS_EXTENSION) if wanted.events else None,
            place(wanted.transcript, name, wanted.transcript_format) if wanted.transcript else None,
            wanted.transcript_format,
        )
        jobs.append(Job(path, name, outputs))
    _refuse_clashes(jobs)
    for folder in folders:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"{folder}: cannot be made: {error.strerror}") from error
    return jobs


def names(audio: Sequence[Path]) -> list[str]:
    """Each file's name without its extension. Files of one name also get their folders or extensions."""
    paths = [Path("stdin") if each == STANDARD_OUTPUT else Path(os.path.abspath(each)) for each in audio]  # noqa: PTH100
    namesakes: defaultdict[str, list[Path]] = defaultdict(list)
    for path in paths:
        namesakes[_folded(path.stem)].append(path)
    chosen = {group[0]: group[0].stem for group in namesakes.values() if len(group) == 1}
    taken = set(map(_folded, chosen.values()))
    for group in namesakes.values():
        if len(group) > 1:
            for path, name in zip(group, _told_apart(group), strict=True):
                tries = (name if number == 1 else f"{name}_{number}" for number in count(1))
                chosen[path] = next(each for each in tries if _folded(each) not in taken)
                taken.add(_folded(chosen[path]))
    return [chosen[path] for path in paths]


def _told_apart(group: list[Path]) -> Iterator[str]:
    common = os.path.commonpath([path.parent for path in group])
    in_folder = Counter(path.parent for path in group)
    for path in group:
        last = path.name if in_folder[path.parent] > 1 else path.stem
        yield "_".join([*path.parent.relative_to(common).parts, last])


def _folded(name: str) -> str:
    """As the file systems of memory cards and network shares compare names."""
    return unicodedata.normalize("NFC", name).casefold()


def _refuse_clashes(jobs: Sequence[Job]) -> None:
    taken: dict[str, str | None] = {os.devnull: None}
    taken |= {os.path.realpath(job.audio): "the recording" for job in jobs if job.audio != STANDARD_OUTPUT}
    for path in (path for job in jobs for path in job.outputs.paths()):
        if clash := taken.get(real := os.path.realpath(path)):
            raise FileError(f"{path}: would overwrite {clash}")
        taken.setdefault(real, "another output")
