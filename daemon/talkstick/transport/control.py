"""The control socket, which only its owner, or one group, can open."""

import select
import shutil
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import structlog

from talkstick.errors import EndpointError, SettingsError, TalkstickError
from talkstick.transport.claim import claimed
from talkstick_protocol import ProtocolError
from talkstick_protocol.commands import Command, Pause, Refusal, Reply
from talkstick_protocol.control import TIMEOUT_SECONDS, receive_command, send

MAX_COMMANDS = 16
MAX_IDLE_CLIENTS = 64
ACCEPT_RETRY_SECONDS = 0.2

# The second argument tells whether the client is still waiting for the reply.
Handler = Callable[[Command, Callable[[], bool]], Reply]
log = structlog.get_logger()


@contextmanager
def control_socket(path: Path, group: str | None) -> Iterator[socket.socket]:
    """Bound and protected. Nobody can connect until `listen` is called on it."""
    with ExitStack() as stack:
        with _making(path, group):
            if not path.parent.exists():
                path.parent.mkdir(mode=0o700, parents=True)
                _share(path.parent, group, 0o750)
            stack.enter_context(claimed(path))
            server = stack.enter_context(socket.socket(socket.AF_UNIX))
            server.bind(str(path))
        protect(path, group)
        yield server


def protect(path: Path, group: str | None, *, everyone: bool = False) -> None:
    """Open a socket's file to its owner and `group`, or to everyone, whatever the umask."""
    with _making(path, group):
        path.chmod(0o666 if everyone else 0o600)
        _share(path, None if everyone else group, 0o660)


@contextmanager
def _making(path: Path, group: str | None) -> Iterator[None]:
    try:
        yield
    except LookupError:
        raise SettingsError(f"control_group: there is no group {group!r}.") from None
    except OSError as error:
        raise EndpointError(f"Cannot make the socket {path}: {error.strerror or error}.") from error


def serve(server: socket.socket, handle: Handler) -> None:
    """The thread's work. Each client gets a thread, since an enrolment takes many seconds."""
    clients = _Clients(handle)
    while True:
        try:
            connection, _ = server.accept()
        except OSError:  # out of descriptors, for the moment
            time.sleep(ACCEPT_RETRY_SECONDS)
            continue
        clients.wait_on(connection)
        threading.Thread(target=clients.converse, args=(connection,), name="client", daemon=True).start()


class _Clients:
    """A client takes a place only while its command runs. Of those slow to send or read, the oldest goes."""

    def __init__(self, handle: Handler) -> None:
        self._handle = handle
        self._lock = threading.Lock()
        self._awaited: list[socket.socket] = []
        self._places = threading.BoundedSemaphore(MAX_COMMANDS)
        # Nothing else that the daemon is asked may keep the microphone open.
        self._pause_places = threading.BoundedSemaphore(MAX_COMMANDS)

    def wait_on(self, connection: socket.socket) -> None:
        with self._lock, suppress(OSError):
            self._awaited.append(connection)
            if len(self._awaited) > MAX_IDLE_CLIENTS:
                self._awaited.pop(0).shutdown(socket.SHUT_RDWR)

    def converse(self, connection: socket.socket) -> None:
        with connection, suppress(OSError):
            try:
                reply = self._answer(connection)
                connection.settimeout(TIMEOUT_SECONDS)
                send(connection, reply)
            finally:
                self._stop_waiting_on(connection)

    def _stop_waiting_on(self, connection: socket.socket) -> None:
        with self._lock, suppress(ValueError):
            self._awaited.remove(connection)

    def _answer(self, connection: socket.socket) -> Reply:
        try:
            command = receive_command(connection)
        except ProtocolError as error:
            return Refusal(message=str(error), exit_code=SettingsError.exit_code)
        places = self._pause_places if isinstance(command, Pause) else self._places
        if not places.acquire(blocking=False):
            return Refusal(message=f"The daemon is busy with {MAX_COMMANDS} other commands.")
        self._stop_waiting_on(connection)
        try:
            return self._handle(command, lambda: _is_open(connection))
        except TalkstickError as error:
            return Refusal(message=str(error), exit_code=error.exit_code)
        except Exception:
            log.exception("a command failed", command=command.command)
            return Refusal(message="The command failed. The daemon's log says why.")
        finally:
            places.release()
            self.wait_on(connection)


def _is_open(connection: socket.socket) -> bool:
    """A client that has only finished sending is still there."""
    poll = select.poll()
    poll.register(connection, select.POLLHUP)
    return not poll.poll(0)


def _share(path: Path, group: str | None, mode: int) -> None:
    if group:
        shutil.chown(path, group=group)
        path.chmod(mode)
