"""A pause lasts until someone ends it: a restart or a power cut does not reopen the microphone."""

import os
import threading
from pathlib import Path

from talkstick.errors import FileError
from talkstick.service.sources import Source
from talkstick.service.worker import Worker

DEVICE_WAIT_SECONDS = 2.0


def marker(state_folder: Path) -> Path:
    """The file that exists while listening is paused."""
    return state_folder / "paused"


def is_paused(state_folder: Path) -> bool:
    try:
        return marker(state_folder).exists()
    except OSError as error:
        raise FileError(f"{marker(state_folder)}: {error.strerror}") from error


class Pause:
    """Opens and closes the source, and remembers the choice as a file in the state folder."""

    def __init__(self, state_folder: Path, source: Source, worker: Worker) -> None:
        self._marker = marker(state_folder)
        self._source, self._worker = source, worker
        self._one_at_a_time = threading.Lock()

    def restore(self) -> None:
        """At start-up: listen, unless the last run was paused."""
        if not is_paused(self._marker.parent):
            self._source.open(DEVICE_WAIT_SECONDS)
            self._worker.listen(True)

    def begin(self) -> None:
        with self._one_at_a_time:
            self._worker.listen(False)
            try:
                self._write_marker()
            except OSError as error:
                raise FileError(
                    f"Paused, but a restart will undo it: {self._marker}: {error.strerror}"
                ) from error
            finally:
                self._source.close(DEVICE_WAIT_SECONDS)

    def end(self) -> None:
        with self._one_at_a_time:
            try:
                if self._marker.exists():
                    self._marker.unlink()
            except OSError as error:
                raise FileError(f"Still paused: {self._marker}: {error.strerror}") from error
            self._source.open(DEVICE_WAIT_SECONDS)
            self._worker.listen(True)

    def _write_marker(self) -> None:
        self._marker.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._marker.touch()
        folder = os.open(self._marker.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
