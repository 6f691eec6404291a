"""Output files that appear whole or not at all."""

import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talkstick.errors import FileError
from talkstick.formats.text import INSPECTED_BYTES

Write = Callable[[str], None]


@contextmanager
def whole_file(path: Path) -> Iterator[Write]:
    """Yields a function that writes UTF-8. A path that cannot be written is refused before any work.

    An existing file is replaced only if it is text, and only once the block has ended well.
    A pipe or device is written as it goes.
    """
    with _blamed_on(path):
        special = path.exists() and not path.is_file()
    if special:
        with written_as_it_goes(path, path) as write:
            yield write
        return
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".talkstick-{uuid.uuid4().hex}.part")
    with _blamed_on(path):
        _refuse_unless_text(path)
    try:
        with written_as_it_goes(path, draft, sync=True) as write:
            with suppress(OSError):
                shutil.copymode(target, draft)
            yield write
        with _blamed_on(path):
            draft.replace(target)
    finally:
        with suppress(OSError):  # there may be none
            draft.unlink()


@contextmanager
def written_as_it_goes(path: Path, destination: Path | int, *, sync: bool = False) -> Iterator[Write]:
    """Writes to a file or an open descriptor. Errors name `path`."""
    with _blamed_on(path):
        file = open(destination, "wb", closefd=isinstance(destination, Path))  # noqa: SIM115

    def write(text: str) -> None:
        with _blamed_on(path):
            file.write(text.encode())
            file.flush()

    try:
        yield write
        if sync:
            with _blamed_on(path):
                os.fsync(file.fileno())
    finally:
        with suppress(OSError):  # `write` has reported it
            file.close()


def _refuse_unless_text(path: Path) -> None:
    """`--rttm *.wav` names a recording as the output. Text cannot be one, whatever its format or name."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        if re.search(rb"[\0-\x08]", file.read(INSPECTED_BYTES)):
            raise FileError(
                f"{path}: is not text and may be a recording, so it is not overwritten. Name another output."
            )


@contextmanager
def _blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # the reader has had enough, which needs no message
    except OSError as error:
        raise FileError(f"{path}: cannot be written: {error.strerror}") from error
