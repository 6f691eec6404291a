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
from talkstick.service.claim import claimed
from talkstick_protocol import ProtocolError
from talkstick_protocol.commands import Command, Refusal, Reply
from talkstick_protocol.control import TIMEOUT_SECONDS, receive_command, send

MAX_CLIENTS = 16
ACCEPT_RETRY_SECONDS = 0.2

# The second argument tells whether the client is still waiting for the reply.
Handler = Callable[[Command, Callable[[], bool]], Reply]
log = structlog.get_logger()


@contextmanager
def control_socket(path: Path, group: str | None) -> Iterator[socket.socket]:
    """Bound and protected. Nobody can connect until `listen` is called on it."""
    with ExitStack() as stack:
        try:
            if not path.parent.exists():
                path.parent.mkdir(mode=0o700, parents=True)
                _share(path.parent, group, 0o750)
            stack.enter_context(claimed(path))
            server = stack.enter_context(socket.socket(socket.AF_UNIX))
            server.bind(str(path))
            path.chmod(0o600)
            _share(path, group, 0o660)
        except LookupError:
            raise SettingsError(f"control_group: there is no group {group!r}.") from None
        except OSError as error:
            raise EndpointError(f"Cannot make the socket {path}: {error.strerror or error}.") from error
        yield server


def serve(server: socket.socket, handle: Handler) -> None:
    """The thread's work. Each client gets a thread, since an enrolment takes many seconds."""
    places = threading.BoundedSemaphore(MAX_CLIENTS)

    def converse(connection: socket.socket) -> None:
        try:
            with connection, suppress(OSError):
                reply = _answer(connection, handle)
                connection.settimeout(TIMEOUT_SECONDS)
                send(connection, reply)
        finally:
            places.release()

    while True:
        try:
            connection, _ = server.accept()
        except OSError:  # out of descriptors, for the moment
            time.sleep(ACCEPT_RETRY_SECONDS)
            continue
        if places.acquire(blocking=False):
            threading.Thread(target=converse, args=(connection,), name="client", daemon=True).start()
        else:
            with connection, suppress(OSError):
                send(connection, Refusal(message=f"The daemon is busy with {MAX_CLIENTS} other commands."))


def _answer(connection: socket.socket, handle: Handler) -> Reply:
    try:
        command = receive_command(connection)
    except ProtocolError as error:
        return Refusal(message=str(error), exit_code=SettingsError.exit_code)
    try:
        return handle(command, lambda: _is_open(connection))
    except TalkstickError as error:
        return Refusal(message=str(error), exit_code=error.exit_code)
    except Exception:
        log.exception("a command failed", command=command.command)
        return Refusal(message="The command failed. The daemon's log says why.")


def _is_open(connection: socket.socket) -> bool:
    poll = select.poll()
    poll.register(connection, select.POLLHUP)
    return not poll.poll(0)


def _share(path: Path, group: str | None, mode: int) -> None:
    if group:
        shutil.chown(path, group=group)
        path.chmod(mode)
