"""The recordings that training and calibration learn from."""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from talkstick.audio.files import read_all
from talkstick.engine.interface import Floats
from talkstick.errors import FileError
from talkstick.formats.rttm import read_rttm
from talkstick.training.conversations import Conversation
from talkstick.training.material import Progress, Voices

INDEX_FILE = "index.tsv"
AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".opus", ".ogg", ".m4a")
# No more than this is taken from one recording, so that memory depends only on their number.
LONGEST_SECONDS = 600

_SEXES = {"": None, "f": "F", "female": "F", "m": "M", "male": "M"}


def find_voices(folder: Path, leave_out_every: int | None = None) -> list[tuple[str | None, Path]]:
    """Each person's sex and recording: the rows of the folder's index, or else its audio files by name."""
    index = folder / INDEX_FILE
    voices = _read_index(index) if index.exists() else [(None, path) for path in _audio_in(folder)]
    return [voice for row, voice in enumerate(voices) if not leave_out_every or row % leave_out_every]


def read(path: Path) -> Floats:
    return read_all(path, max_seconds=LONGEST_SECONDS)


def read_voices(voices: Sequence[tuple[str | None, Path]], progress: Progress) -> Voices:
    spoken = []
    for sex, path in voices:
        spoken.append((sex, read(path)))
        progress("Reading", len(spoken), len(voices))
    return spoken


def read_conversations(folders: Iterable[Path]) -> list[Conversation]:
    """The audio in the folders, each with the RTTM file of its name."""
    paths = [path for folder in folders for path in _audio_in(folder)]
    return [Conversation(path.stem, read(path), read_rttm(path.with_suffix(".rttm"))) for path in paths]


def find_sounds(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the audio in the folders named, each once. Their order is that of their names."""
    found = {
        file.resolve(): file for path in paths for file in (_audio_in(path) if path.is_dir() else [path])
    }
    return sorted(found.values(), key=lambda path: (path.name, path))


def _audio_in(folder: Path) -> list[Path]:
    try:
        visible = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise FileError(f"{folder}: {error.strerror}") from error
    if audio := sorted(path for path in visible if path.suffix.lower() in AUDIO_SUFFIXES):
        return audio
    raise FileError(f"{folder}: holds no file that ends in {', '.join(AUDIO_SUFFIXES)}")


def _read_index(index: Path) -> list[tuple[str | None, Path]]:
    try:
        reader = csv.reader(io.StringIO(index.read_text(encoding="utf-8-sig")), delimiter="\t")
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except OSError as error:
        raise FileError(f"{index}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise FileError(f"{index}: is not tab-separated UTF-8 text; save it as that") from error
    header = [cell.lower() for cell in rows[0][1]] if rows else []
    if "file" not in header or len(rows) < 2:
        raise FileError(f"{index}: needs a first line that names a column 'file', tabs, and a line a person")

    voices: dict[Path, str | None] = {}
    for line, cells in rows[1:]:
        row = dict(zip(header, cells, strict=False))
        name, sex = row.get("file", ""), row.get("sex", "")
        if not (path := index.parent / name).is_file():
            raise FileError(f"{index}, line {line}: there is no file {name!r}")
        if path in voices:
            raise FileError(f"{index}, line {line}: {name!r} is listed twice, and would pass for two people")
        if sex.lower() not in _SEXES:
            raise FileError(f"{index}, line {line}: the sex is F, M or empty, not {sex!r}")
        voices[path] = _SEXES[sex.lower()]
    return [(sex, path) for path, sex in voices.items()]
