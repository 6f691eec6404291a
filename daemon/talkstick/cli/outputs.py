"""Output files that appear whole or not at all."""

import os
import re
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talkstick.errors import FileError

STANDARD_OUTPUT = Path("-")
INSPECTED_BYTES = 1 << 20


@contextmanager
def output(path: Path) -> Iterator[Callable[[str], None]]:
    """Yields a function that writes UTF-8. A path that cannot be written is refused before any work.

    An existing file is replaced only if it is text, and only once the block has ended well.
    A pipe or device is written as it goes.
    """
    draft = None
    with _blamed_on(path):
        if path == STANDARD_OUTPUT or path == Path("/dev/stdout"):
            file = open(sys.stdout.fileno(), "wb", closefd=False)  # noqa: SIM115
        elif path.exists() and not path.is_file():
            file = path.open("wb")
        else:
            target = Path(os.path.realpath(path))
            _refuse_unless_text(path)
            draft = target.with_name(f".talkstick-{uuid.uuid4().hex}.part")
            file = draft.open("xb")

    def write(text: str) -> None:
        with _blamed_on(path):
            file.write(text.encode())
            file.flush()

    try:
        if draft:
            with suppress(OSError):
                shutil.copymode(target, draft)
        yield write
        if draft:
            with _blamed_on(path):
                os.fsync(file.fileno())
                draft.replace(target)
    finally:
        with suppress(OSError):  # `write` has reported it
            file.close()
        if draft:
            draft.unlink(missing_ok=True)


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
