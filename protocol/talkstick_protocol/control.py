"""The control socket: a unix stream socket that takes one line of JSON, answers with one, and closes."""

import select
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from .commands import (
    AnnounceSample,
    Command,
    Done,
    EnrollFromMicrophone,
    EnrollFromSample,
    Export,
    Exported,
    GetStatus,
    Keys,
    ListKeys,
    ListMeetings,
    ListPeople,
    Meetings,
    People,
    Person,
    Refusal,
    Reply,
    Status,
)
from .errors import NotRunningError, ProtocolError, RefusedError, UnreachableError, first_fault
from .events import State
from .record import Record, Summary

MAX_COMMAND_BYTES = 3 * 2**20  # The longest enrolment sample, in base64, fits.
MAX_REPLY_BYTES = 32 * 2**20
TIMEOUT_SECONDS = 10.0
HANG_UP_SECONDS = 0.05
VOICEPRINT_SECONDS = 30.0  # Allowed on top, for a slow machine to make a voiceprint.

_LAZY = ConfigDict(defer_build=True)
COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="command")], config=_LAZY)
REPLY: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="reply")], config=_LAZY)

_R = TypeVar("_R", Done, Status, Exported, Meetings, People, Keys)


def send(connection: socket.socket, message: Command | Reply) -> None:
    """Write a command or a reply."""
    connection.sendall(message.model_dump_json().encode() + b"\n")


def receive_command(connection: socket.socket, timeout: float = TIMEOUT_SECONDS) -> Command:
    """Read a command. Raises ProtocolError if it is malformed or too large, OSError if it is too slow."""
    return parse_command(_read_line(connection, MAX_COMMAND_BYTES, timeout))


def parse_command(text: str | bytes) -> Command:
    """The command in a JSON object. Raises ProtocolError."""
    try:
        return COMMAND.validate_json(text)
    except ValidationError as error:
        raise ProtocolError(first_fault(error)) from None


def _read_line(connection: socket.socket, limit: int, timeout: float) -> bytes:
    deadline = time.monotonic() + timeout
    line = bytearray()
    while True:
        # The deadline is for the whole line, so a trickle cannot hold the connection open.
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        connection.settimeout(left)
        chunk = connection.recv(2**16)
        text, newline, _ = chunk.partition(b"\n")
        line += text
        if len(line) > limit:
            raise ProtocolError(f"The message is larger than the limit of {limit // 2**20} MiB.")
        if newline or not chunk:
            return bytes(line)


def _await_reply(connection: socket.socket, timeout: float, hang_up: threading.Event) -> None:
    deadline = time.monotonic() + timeout
    while not select.select([connection], [], [], HANG_UP_SECONDS)[0]:
        if hang_up.is_set():
            raise UnreachableError("The command was withdrawn.")
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")


class ControlClient:
    """Gives the daemon commands. Raises RefusedError if it declines, UnreachableError if it is not there."""

    def __init__(self, path: Path | str, *, timeout: float = TIMEOUT_SECONDS) -> None:
        self.path = Path(path)
        self._timeout = timeout

    def do(self, command: Command) -> str:
        """Carry out a command that changes something; returns the daemon's word on it."""
        return self.done(command).message

    def done(self, command: Command) -> Done:
        """Like `do`, with the whole reply."""
        return self._ask(command, Done)

    def ask(self, command: Command, hang_up: threading.Event | None = None) -> Reply:
        """Any command's reply, a `Refusal` included. Setting `hang_up` withdraws an enrolment."""
        try:
            return REPLY.validate_json(self._exchange(command, hang_up))
        except ValidationError as error:
            raise ProtocolError(f"{self.path} gave no Talkstick reply: {first_fault(error)}") from None

    def status(self) -> State:
        """The daemon's state at this moment."""
        return self._ask(GetStatus(), Status).state

    def export(self, meeting: str | None = None) -> Record:
        """A meeting's record: by default the latest with a minute of speech, or else the latest."""
        return self.exported(meeting).record

    def exported(self, meeting: str | None = None) -> Exported:
        """Like `export`, with the daemon's word on which meeting it chose."""
        return self._ask(Export(meeting=meeting), Exported)

    def meetings(self, limit: int | None = None) -> tuple[Summary, ...]:
        """The meeting in progress and those that are kept, newest first."""
        return self.listing(limit).meetings

    def listing(self, limit: int | None = None) -> Meetings:
        """Like `meetings`, with the whole reply."""
        return self._ask(ListMeetings(limit=limit), Meetings)

    def people(self) -> tuple[Person, ...]:
        """Everyone who has enrolled."""
        return self._ask(ListPeople(), People).people

    def keys(self) -> Keys:
        """The daemon's public key, and those of the subscribers that it lets in."""
        return self._ask(ListKeys(), Keys)

    def _ask(self, command: Command, expected: type[_R]) -> _R:
        reply = self.ask(command)
        if isinstance(reply, Refusal):
            raise RefusedError(reply.message, reply.exit_code, reply.reason)
        if not isinstance(reply, expected):
            raise ProtocolError(f"The daemon answered {command.command} with {reply.reply}.")
        return reply

    def _exchange(self, command: Command, hang_up: threading.Event | None) -> bytes:
        timeout = self._timeout
        if isinstance(command, EnrollFromMicrophone | AnnounceSample):
            timeout += command.seconds
        if isinstance(command, EnrollFromMicrophone | EnrollFromSample):
            timeout += VOICEPRINT_SECONDS
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.settimeout(self._timeout)
                connection.connect(str(self.path))
                with suppress(BrokenPipeError):  # A busy daemon refuses and hangs up without reading.
                    send(connection, command)
                if hang_up:
                    _await_reply(connection, timeout, hang_up)
                line = _read_line(connection, MAX_REPLY_BYTES, timeout)
        except (FileNotFoundError, ConnectionRefusedError):
            raise NotRunningError(f"The daemon is not running: nothing answers at {self.path}.") from None
        except PermissionError:
            raise UnreachableError(f"Only the daemon's owner or group may open {self.path}.") from None
        except TimeoutError:
            raise UnreachableError(f"The daemon at {self.path} did not answer in time.") from None
        except OSError as error:
            raise UnreachableError(f"Cannot reach the daemon at {self.path}: {error}.") from None
        if not line:
            raise UnreachableError(f"The daemon at {self.path} hung up without an answer.")
        return line
