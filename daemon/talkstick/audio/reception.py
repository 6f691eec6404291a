"""The daemon's end of a live stream: blocks and troubles from the process that receives it."""

import os
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from typing import Self

from talkstick.audio.address import Address
from talkstick.audio.pacing import PacedBlock
from talkstick.audio.raw import Raw
from talkstick.errors import DeviceError

# How long the receiver may take to close its stream in good order.
GOODBYE_SECONDS = 0.3


@dataclass(frozen=True, slots=True)
class Trouble:
    """Why there is no sound. The receiver tries again by itself, unless it is `for_good`."""

    problem: str
    for_good: bool = False
    ended: bool = False
    """The sender closed the stream, and nothing went wrong."""


class Reception:
    """A context manager: the stream is open within it. `raw` is the setting."""

    def __init__(self, address: Address, raw: str | None) -> None:
        self._address, self._raw = address, Raw.parse(raw) if raw else None

    def __enter__(self) -> Self:
        piped = self._address.kind == "stdin"
        if piped and os.isatty(0):
            raise DeviceError("Standard input is a terminal. Pipe the sound into it.")
        self._connection, theirs = Pipe()
        # FFmpeg would obey http_proxy. Its messages may hold the URL, so they are thrown away.
        environment = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        with theirs:
            try:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "talkstick.audio.receiver", str(theirs.fileno())],
                    stdin=None if piped else subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=environment,
                    pass_fds=[theirs.fileno()],
                )
            except OSError as error:
                self._connection.close()
                raise DeviceError(f"The stream's receiver cannot be started: {error.strerror}.") from error
            # Not on the command line, where every account could read a password.
            self._connection.send((self._address, self._raw))
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(GOODBYE_SECONDS)
        self._process.kill()
        self._process.wait()

    def next(self, wait_seconds: float) -> PacedBlock | Trouble | None:
        """None if nothing comes in time. Raises EOFError once the receiver has ended."""
        try:
            news: PacedBlock | Trouble | None = (
                self._connection.recv() if self._connection.poll(wait_seconds) else None
            )
        except OSError as error:
            raise EOFError from error
        return news
