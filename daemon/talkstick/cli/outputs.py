"""A command's outputs: files, or standard output."""

import sys
from contextlib import AbstractContextManager
from enum import StrEnum
from pathlib import Path
from typing import TypeVar

from talkstick.errors import SettingsError
from talkstick.formats.drafts import Write, whole_file, written_as_it_goes

STANDARD_OUTPUT = Path("-")

Form = TypeVar("Form", bound=StrEnum)


def format_of(path: Path, formats: type[Form], flag: str) -> Form | None:
    """The format that the extension names, if there is one. `flag` is the other way to choose it."""
    try:
        return formats(path.suffix[1:].lower()) if path.suffix else None
    except ValueError:
        raise SettingsError(f"{path}: give {flag}, or end the name in one of {', '.join(formats)}.") from None


def is_standard_output(path: Path) -> bool:
    return path in (STANDARD_OUTPUT, Path("/dev/stdout"))


def output(path: Path) -> AbstractContextManager[Write]:
    """Like `whole_file`, and "-" is standard output."""
    return written_as_it_goes(path, sys.stdout.fileno()) if is_standard_output(path) else whole_file(path)
