"""Logs go to standard error, a line each, so that standard output carries results alone."""

import io
import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def configure(level: str = "info") -> None:
    """Coloured on a terminal; without a time under journald, which adds its own."""
    import logging

    import structlog

    processors: list[structlog.typing.Processor] = [structlog.processors.add_log_level]
    if "JOURNAL_STREAM" not in os.environ:
        processors.append(structlog.processors.TimeStamper(fmt="iso"))
    processors.append(
        structlog.dev.ConsoleRenderer(
            colors=sys.stderr.isatty(),
            repr_native_str=True,
            # The richer formatters print local variables, which here are the room's audio.
            exception_formatter=structlog.dev.plain_traceback,
        )
    )
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )


class _Lossy(io.FileIO):
    def write(self, data: "ReadableBuffer", /) -> int:
        with suppress(OSError):
            if written := super().write(data):
                return written
        return memoryview(data).nbytes


def detach_from_c_stderr() -> None:
    """Give Python its own descriptor for standard error: number 2 is muted while PortAudio looks around.

    What cannot be written there, as on a full disk, is dropped: a lost line must not end a meeting.
    """
    if not isinstance(getattr(getattr(sys.stderr, "buffer", None), "raw", None), _Lossy):
        lines = io.BufferedWriter(_Lossy(os.dup(2), "w"))
        sys.stderr = io.TextIOWrapper(lines, errors="backslashreplace", line_buffering=True)
