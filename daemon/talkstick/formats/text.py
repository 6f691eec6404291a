"""Reading the text files that users hand in, and keeping their text from being obeyed."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from talkstick.errors import FileError

LARGEST_MEGABYTES = 100
# Parsed, each object or list takes up to 50 times its bytes. Real files of the largest size have fewer.
MOST_JSON_CONTAINERS = 5_000_000
INSPECTED_BYTES = 1 << 20
NOT_UTF_8 = "is not UTF-8 text; save it as UTF-8"

_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@contextmanager
def text_of(path: Path, *, errors: str = "strict") -> Iterator[str]:
    """Yields the file's text. A FileError in the block gets the file's name put before it."""
    try:
        yield _read(path).decode("utf-8-sig", errors)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{path}: {NOT_UTF_8}") from error
    except FileError as error:
        raise FileError(f"{path}: {error}") from error


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(INSPECTED_BYTES)
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise FileError(NOT_UTF_8)
        if b"\0" in data:
            raise FileError(
                "is not UTF-8 text, and may be a recording. "
                "`talkstick file RECORDING --transcript minutes.md` writes down who said what in one."
            )
        data += file.read(LARGEST_MEGABYTES * 10**6 + 1 - len(data))
    if len(data) > LARGEST_MEGABYTES * 10**6:
        raise FileError(f"is larger than {LARGEST_MEGABYTES} MB")
    return data


def check_json_size(text: str) -> None:
    if text.count("{") + text.count("[") > MOST_JSON_CONTAINERS:
        raise FileError(f"has more than {MOST_JSON_CONTAINERS:,} objects and lists")


def one_line(text: str) -> str:
    """With single spaces, and nothing that a terminal would obey or that XML forbids."""
    return " ".join(_CONTROLS.sub(" ", text).split())
