"""The event port. It takes subscriptions and nothing else, and never waits for a subscriber."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Self

import zmq

from talkstick.errors import EndpointError
from talkstick.settings import Settings
from talkstick.transport.access import bind_address, check_endpoint, local_endpoint
from talkstick.transport.claim import claimed
from talkstick.transport.control import protect
from talkstick.transport.door import Door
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
HANDSHAKE_MS = 5_000
_MORE = int(zmq.SNDMORE)


class Publisher:
    """A context manager. After `__enter__` it belongs to one thread, which polls `sockets`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._curve = check_endpoint(settings)
        self._keys = KeyFolder(settings.keys)
        self._snapshot_wanted = False
        self._next_snapshot = 0.0

    def __enter__(self) -> Self:
        endpoint, local = bind_address(self._settings.bind), local_endpoint(self._settings)
        with ExitStack() as stack:
            context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
            self._socket = context.socket(zmq.XPUB)
            _configure(self._socket)
            self._door = Door(self._socket, self._settings, self._allowed_keys)
            stack.callback(self._door.close)
            # Each endpoint keeps the options with which it was bound.
            stack.enter_context(bound(self._socket, local, self._settings))
            if endpoint != local:
                if self._curve:
                    self._socket.curve_secretkey = self._curve.secret_key
                    self._socket.curve_server = True
                stack.enter_context(bound(self._socket, endpoint, self._settings))
            self.sockets = (self._socket,)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    @property
    def encrypted(self) -> bool:
        return self._curve is not None

    @property
    def subscribers(self) -> int:
        return self._door.connections

    def send(self, event: Event) -> None:
        topic, body = encode(event)
        self._socket.send(topic, _MORE)  # `send_multipart` takes longer over its checks than over sending.
        self._socket.send(body)

    def attend(self, socket: object) -> None:
        """Deal with what has arrived on one of `sockets`."""
        for _ in range(MESSAGES_PER_TURN):
            try:
                first = self._socket.recv_multipart(zmq.DONTWAIT)[0]
            except zmq.Again:
                return
            # A subscription is 1 and a topic's prefix. Anything else is ignored.
            if first and (b"\1state".startswith(first) or b"\1history".startswith(first)):
                self._snapshot_wanted = True

    def drop_unlisted(self) -> None:
        """Cut off a subscriber whose key was withdrawn."""
        self._door.drop_unlisted()

    @property
    def snapshot_due(self) -> float:
        """When, by `time.monotonic`, new subscribers are to get their snapshot."""
        return self._next_snapshot if self._snapshot_wanted else float("inf")

    def snapshot_sent(self) -> None:
        self._snapshot_wanted, self._next_snapshot = False, time.monotonic() + SNAPSHOT_SECONDS

    def _allowed_keys(self) -> set[bytes]:
        return {self._curve.public_key, *self._keys.clients().values()} if self._curve else set()


@contextmanager
def bound(socket: zmq.Socket[bytes], endpoint: str, settings: Settings) -> Iterator[None]:
    """Bind, or raise EndpointError. A unix socket's file is this daemon's until the block ends."""
    has_file = endpoint.startswith("ipc://") and not endpoint.startswith("ipc://@")
    path = Path(endpoint.removeprefix("ipc://"))
    with claimed(path) if has_file else nullcontext():
        socket.ipv6 = "[" in endpoint
        try:
            socket.bind(endpoint)
        except zmq.ZMQError as error:
            hint = " Is another daemon running?" if error.errno == zmq.EADDRINUSE else ""
            raise EndpointError(f"Cannot bind {endpoint}: {zmq.strerror(error.errno or 0)}.{hint}") from error
        if has_file:
            protect(path, settings.control_group, everyone=settings.allow_all_local_accounts)
        yield


def _configure(socket: zmq.Socket[bytes]) -> None:
    socket.xpub_verbose = True
    socket.sndhwm = QUEUED_EVENTS
    socket.linger = LINGER_MS
    socket.handshake_ivl = HANDSHAKE_MS
    socket.maxmsgsize = MAX_INCOMING_BYTES
    # A display that lost its power is let go, though its queue be too full to send into.
    socket.tcp_keepalive, socket.tcp_keepalive_idle = 1, KEEPALIVE_SECONDS
