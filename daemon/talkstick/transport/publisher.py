"""The event port. It takes subscriptions and nothing else, and never waits for a subscriber."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from os import fsdecode
from pathlib import Path
from socket import SHUT_RDWR, SocketType
from typing import Self

import zmq
from zmq.utils import z85
from zmq.utils.monitor import parse_monitor_message

from talkstick.errors import EndpointError
from talkstick.service.claim import claimed
from talkstick.settings import Settings
from talkstick.transport.access import bind_address, check_endpoint
from talkstick.transport.keys import KeyFolder
from talkstick_protocol import Event, encode

# A stalled subscriber loses what comes after this many, and notices by `seq`.
QUEUED_EVENTS = 1_000
LINGER_MS = 500
MAX_INCOMING_BYTES = 1_024  # CURVE's handshake fits
# However many subscribe, snapshots go out no more often, and audio has its turn after this many messages.
SNAPSHOT_SECONDS = 0.2
MESSAGES_PER_TURN = 200
KEEPALIVE_SECONDS = 60
# Half of the descriptors that a process usually gets. Without any, PortAudio aborts.
MAX_CONNECTIONS = 500
HANDSHAKE_MS = 5_000


class Publisher:
    """A context manager. After `__enter__` it belongs to one thread, which polls `sockets`."""

    def __init__(self, settings: Settings) -> None:
        self._endpoint = bind_address(settings.bind)
        self._curve = check_endpoint(settings)
        self._keys = KeyFolder(settings.keys)
        self._connections: set[int] = set()
        self._admitted: set[bytes] = set()
        self._snapshot_wanted = False
        self._next_snapshot = 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._endpoint.startswith("ipc://") and not self._endpoint.startswith("ipc://@"):
                stack.enter_context(claimed(Path(self._endpoint.removeprefix("ipc://"))))
            context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
            stack.callback(context.term)
            self._gate = stack.enter_context(context.socket(zmq.REP))
            self._gate.linger = 0
            self._socket = stack.enter_context(context.socket(zmq.XPUB))
            self._configure(self._socket)
            self._monitor = self._socket.get_monitor_socket(zmq.EVENT_ACCEPTED | zmq.EVENT_DISCONNECTED)
            stack.callback(self._monitor.close, linger=0)
            stack.callback(self._socket.disable_monitor)
            try:
                self._socket.bind(self._endpoint)
            except zmq.ZMQError as error:
                hint = " Is another daemon running?" if error.errno == zmq.EADDRINUSE else ""
                reason = zmq.strerror(error.errno or 0)
                raise EndpointError(f"Cannot bind {self._endpoint}: {reason}.{hint}") from error
            self.sockets = (self._socket, self._monitor, self._gate)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def encrypted(self) -> bool:
        return self._curve is not None

    @property
    def subscribers(self) -> int:
        return len(self._connections)

    def send(self, event: Event) -> None:
        self._socket.send_multipart(encode(event))

    def attend(self, socket: object) -> None:
        """Deal with what has arrived on one of `sockets`."""
        if socket is self._socket:
            for frames in _waiting(self._socket):
                # A subscription is 1 and a topic's prefix. Anything else is ignored.
                if frames[0] and (b"\1state".startswith(frames[0]) or b"\1history".startswith(frames[0])):
                    self._snapshot_wanted = True
        elif socket is self._monitor:
            for news in map(parse_monitor_message, _waiting(self._monitor)):
                if news["event"] == zmq.EVENT_ACCEPTED:
                    self._connections.add(news["value"])
                    if len(self._connections) > MAX_CONNECTIONS:
                        self._hang_up(news["value"])
                else:
                    self._connections.discard(news["value"])
        elif socket is self._gate:
            for request in _waiting(self._gate):
                self._gate.send_multipart(self._verdict(request))

    def drop_unlisted(self) -> None:
        """Cut off a subscriber whose key was withdrawn. That takes cutting off all; the others come back."""
        if self._admitted and not self._admitted <= self._allowed_keys():
            self._admitted.clear()
            self.attend(self._monitor)
            for descriptor in self._connections:
                self._hang_up(descriptor)

    @property
    def snapshot_due(self) -> float:
        """When, by `time.monotonic`, new subscribers are to get their snapshot."""
        return self._next_snapshot if self._snapshot_wanted else float("inf")

    def snapshot_sent(self) -> None:
        self._snapshot_wanted, self._next_snapshot = False, time.monotonic() + SNAPSHOT_SECONDS

    def _hang_up(self, descriptor: int) -> None:
        """ZeroMQ has no call for this. It takes the shutdown for the peer's, and closes the descriptor."""
        with suppress(OSError):
            connection = SocketType(fileno=descriptor)
            try:
                # By now the number may have passed to a socket that has nothing to do with this port.
                name = connection.getsockname()
                own = f":{name[1]}" if isinstance(name, tuple) else "//" + fsdecode(name).replace("\0", "@")
                if self._endpoint.endswith(own):
                    connection.shutdown(SHUT_RDWR)
            finally:
                connection.detach()

    def _configure(self, socket: zmq.Socket[bytes]) -> None:
        socket.xpub_verbose = True
        socket.sndhwm = QUEUED_EVENTS
        socket.linger = LINGER_MS
        socket.handshake_ivl = HANDSHAKE_MS
        socket.maxmsgsize = MAX_INCOMING_BYTES
        socket.ipv6 = "[" in self._endpoint
        # A display that lost its power is let go, though its queue be too full to send into.
        socket.tcp_keepalive, socket.tcp_keepalive_idle = 1, KEEPALIVE_SECONDS
        # With a domain, ZeroMQ stops taking an HTTP request for a ZMTP 1.0 subscriber to everything.
        socket.zap_domain = b"talkstick"
        if self._curve:
            self._gate.bind("inproc://zeromq.zap.01")
            socket.curve_secretkey = self._curve.secret_key
            socket.curve_server = True

    def _verdict(self, request: list[bytes]) -> list[bytes]:
        """Answer ZeroMQ's question (RFC 27) whether a client may come in. The list is read each time."""
        version, number, _domain, _address, _identity, mechanism, *credentials = request
        allowed = mechanism == b"CURVE" and (key := z85.encode(credentials[0])) in self._allowed_keys()
        if allowed:
            self._admitted.add(key)
        return [version, number, b"200" if allowed else b"400", b"", b"", b""]

    def _allowed_keys(self) -> set[bytes]:
        """With the daemon's own, which `listen` and `display` use on this machine."""
        return {self._curve.public_key, *self._keys.clients().values()} if self._curve else set()


def _waiting(socket: zmq.Socket[bytes]) -> Iterator[list[bytes]]:
    for _ in range(MESSAGES_PER_TURN):
        try:
            yield socket.recv_multipart(zmq.DONTWAIT)
        except zmq.Again:
            return
