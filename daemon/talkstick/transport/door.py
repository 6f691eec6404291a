"""Decides who may subscribe, on a thread of its own, so that no look-up holds up the room's sound.

ZeroMQ announces each connection with its descriptor, and later asks (RFC 27) whether its handshake may go
on, without saying whose. So all connections announced so far are vetted before any question is answered:
a stranger's is shut before it can subscribe. Subscriptions themselves cannot safely be vetted, as under
XPUB_MANUAL a stray message makes ZeroMQ credit one peer's subscription to another.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from os import fsdecode
from socket import SHUT_RDWR
from socket import socket as Connection

import structlog
import zmq
from zmq.utils import z85
from zmq.utils.monitor import parse_monitor_message

from talkstick.errors import EndpointError
from talkstick.settings import Settings
from talkstick.transport.access import is_local
from talkstick.transport.accounts import Accounts

# Half of the descriptors that a process usually gets. Without any, PortAudio aborts.
MAX_CONNECTIONS = 500
_QUESTIONS = "inproc://zeromq.zap.01"

log = structlog.get_logger()


class Door:
    """Make it before `feed` is bound. Closing it closes `feed` and ends their context."""

    def __init__(
        self, feed: zmq.Socket[bytes], settings: Settings, allowed_keys: Callable[[], set[bytes]]
    ) -> None:
        self._feed, self._accounts, self._allowed_keys = feed, Accounts(settings), allowed_keys
        self._on_the_network = not is_local(settings.bind)
        self._endpoints: dict[int, str] = {}  # by descriptor
        self._admitted: set[bytes] = set()
        self._refusal_reported = False
        self._lock = threading.Lock()
        # A domain also stops ZeroMQ from taking an HTTP request for a ZMTP 1.0 subscriber to everything.
        feed.zap_domain = b"talkstick"
        self._gate = feed.context.socket(zmq.REP)
        self._gate.bind(_QUESTIONS)
        self._monitor = feed.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
        self._thread = threading.Thread(target=self._keep, name="door", daemon=True)
        self._thread.start()

    @property
    def connections(self) -> int:
        return len(self._endpoints)

    def drop_unlisted(self) -> None:
        """Cut off a subscriber whose key was withdrawn. That takes cutting off all; the others come back."""
        if not self._thread.is_alive():
            raise EndpointError("No subscriber can be let in any more. The log says why.")
        if not self._admitted:
            return
        with self._lock:
            if not self._admitted <= self._allowed_keys():
                self._admitted.clear()
                for descriptor, endpoint in self._endpoints.items():
                    with _borrowed(descriptor, endpoint) as connection:
                        if connection and self._goes_by_key(endpoint):
                            connection.shutdown(SHUT_RDWR)

    def close(self) -> None:
        self._feed.disable_monitor()
        self._feed.close()
        if self._thread.is_alive():
            self._feed.context.term()  # This wakes the thread, and waits for it to close its sockets.
            self._thread.join()
        else:
            self._feed.context.destroy()

    def _keep(self) -> None:
        """Any other error leaves the questions unanswered: with no gate at all, ZeroMQ lets everybody in."""
        poller = zmq.Poller()
        for socket in (self._gate, self._monitor):
            poller.register(socket, zmq.POLLIN)
        with suppress(zmq.ContextTerminated):
            while True:
                question = self._gate.recv_multipart() if self._gate in dict(poller.poll()) else None
                with self._lock:
                    self._vet_newcomers()
                    if question:
                        self._gate.send_multipart(self._verdict(question))
        self._gate.close(linger=0)
        self._monitor.close(linger=0)

    def _vet_newcomers(self) -> None:
        while self._monitor.poll(0):
            news = parse_monitor_message(self._monitor.recv_multipart())
            descriptor, endpoint = int(news["value"]), fsdecode(news["endpoint"])
            if news["event"] == zmq.EVENT_DISCONNECTED:
                self._endpoints.pop(descriptor, None)
                continue
            with _borrowed(descriptor, endpoint) as connection:
                if connection is None:
                    continue
                welcome = self._goes_by_key(endpoint) or self._accounts.admits(connection)
                if welcome and len(self._endpoints) < MAX_CONNECTIONS:
                    self._endpoints[descriptor] = endpoint
                else:
                    connection.shutdown(SHUT_RDWR)

    def _goes_by_key(self, endpoint: str) -> bool:
        """On the network there are no accounts. ZeroMQ names the address that was dialled, not `bind`."""
        return self._on_the_network and endpoint.startswith("tcp:")

    def _verdict(self, question: list[bytes]) -> list[bytes]:
        """The list of keys is read each time."""
        version, number, _domain, address, _identity, mechanism, *credentials = question
        allowed = True
        if mechanism == b"CURVE":
            key = z85.encode(credentials[0])
            if allowed := key in self._allowed_keys():
                self._admitted.add(key)
            elif not self._refusal_reported:
                self._refusal_reported = True
                log.warning("refused a key that `talkstick keys list` does not show", peer=address.decode())
        return [version, number, b"200" if allowed else b"400", b"", b"", b""]


@contextmanager
def _borrowed(descriptor: int, endpoint: str) -> Iterator[Connection | None]:
    """ZeroMQ's connection, unless the number has passed to something that is not of this endpoint.

    ZeroMQ has no call to hang up. It takes a shutdown for the peer's, and closes the descriptor.
    """
    try:
        connection = Connection(fileno=descriptor)
    except OSError:
        yield None
        return
    try:
        own = None
        with suppress(OSError):
            name = connection.getsockname()
            own = f":{name[1]}" if isinstance(name, tuple) else "//" + fsdecode(name).replace("\0", "@")
        with suppress(OSError):  # It may close at any moment.
            yield connection if own and endpoint.endswith(own) else None
    finally:
        connection.detach()
