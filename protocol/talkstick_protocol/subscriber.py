"""A typed subscriber to one room or several, which reconnects and says what it missed."""

import math
import selectors
import time
from collections import deque
from collections.abc import AsyncIterator, Collection, Iterator
from dataclasses import dataclass, field
from typing import Self, cast

import zmq
from zmq.utils.monitor import recv_monitor_message

from .errors import ProtocolError, UnreachableError
from .events import DEFAULT_ENDPOINT, Event, State
from .wire import MAX_EVENT_BYTES, TOPICS, decode

QUIET_SECONDS = 2.5  # The daemon sends `state` every second.

_REASONS: dict[int, str] = {
    zmq.EVENT_DISCONNECTED: "the connection closed",
    zmq.EVENT_HANDSHAKE_FAILED_AUTH: "the keys were not accepted",
    zmq.EVENT_HANDSHAKE_FAILED_PROTOCOL: "the keys were not accepted",
    zmq.EVENT_HANDSHAKE_FAILED_NO_DETAIL: "the daemon hung up; it may not serve this account, or need a key",
}
# A feed is tried every 100 ms, or less often where that would make more attempts than this in all.
_MOST_ATTEMPTS_A_SECOND = 200
_SOCKETS_A_FEED = 6  # its own and the two ends of its monitor, twice while it is opened anew
_POLLIN = int(zmq.POLLIN)


@dataclass(frozen=True, slots=True)
class Curve:
    """The Z85 keys for an encrypted feed: the daemon's public key and this client's pair."""

    server_key: bytes
    public_key: bytes
    secret_key: bytes = field(repr=False)


@dataclass(frozen=True, slots=True)
class Feed:
    """Where one room publishes."""

    endpoint: str
    curve: Curve | None = None


@dataclass(frozen=True, slots=True)
class Loss:
    """`count` events never arrived. A fresh `history` has been asked for."""

    endpoint: str
    count: int

    def __str__(self) -> str:
        return f"Missed {self.count} events from {self.endpoint}."


@dataclass(frozen=True, slots=True)
class Restart:
    """The events that follow come from a new run of the daemon."""

    endpoint: str

    def __str__(self) -> str:
        return f"The daemon at {self.endpoint} has restarted."


@dataclass(frozen=True, slots=True)
class NoFeed:
    """Nothing comes from the endpoint. Said once; the next event means that the feed is back."""

    endpoint: str
    reason: str

    def __str__(self) -> str:
        return f"No feed from {self.endpoint}: {self.reason}."


@dataclass(frozen=True, slots=True)
class Unreadable:
    """A message was not an event, and was skipped."""

    endpoint: str
    reason: str

    def __str__(self) -> str:
        return f"Skipped a message from {self.endpoint}. {self.reason}"


Notice = Loss | Restart | NoFeed | Unreadable


class _Connection:
    """One feed's socket, and the counts by which loss is noticed."""

    def __init__(
        self,
        context: zmq.Context[zmq.Socket[bytes]],
        selector: selectors.BaseSelector,
        feed: Feed,
        quiet_seconds: float,
        topics: Collection[str] | None,
    ) -> None:
        self._topics = None if topics is None else {*topics, "state"}
        self._context, self._selector = context, selector
        self._feed, self._quiet_seconds = feed, quiet_seconds
        self.endpoint = feed.endpoint
        self._instance: str | None = None
        self._seqs: dict[str, int] = {}
        self._reported = False
        self._open()

    def _open(self) -> None:
        self.socket = self._context.socket(zmq.SUB)
        self.socket.linger = 0
        self.socket.ipv6 = "[" in self._feed.endpoint
        self.socket.maxmsgsize = MAX_EVENT_BYTES
        for topic in self._topics or [""]:
            self.socket.subscribe(topic.encode())
        self.monitor = self.socket.get_monitor_socket(sum(_REASONS))
        for socket in (self.socket, self.monitor):
            self._selector.register(socket.FD, selectors.EVENT_READ, self)
        self.deadline = time.monotonic() + self._quiet_seconds
        try:
            if curve := self._feed.curve:
                self.socket.curve_serverkey = curve.server_key
                self.socket.curve_publickey = curve.public_key
                self.socket.curve_secretkey = curve.secret_key
            self.socket.connect(self._feed.endpoint)
        except zmq.ZMQError as error:
            self.close()
            raise UnreachableError(
                f"Cannot connect to {self._feed.endpoint!r}: {zmq.strerror(error.errno or 0)}. "
                f"An endpoint looks like {DEFAULT_ENDPOINT}, and a key has 40 characters."
            ) from None

    def close(self) -> None:
        for socket in (self.socket, self.monitor):
            self._selector.unregister(socket.FD)
        self.socket.disable_monitor()
        self.monitor.close(linger=0)
        self.socket.close()

    def read(self) -> list[Event | Notice] | None:
        """The next thing that is due, or None. Queued events come before the news that their sender has gone.

        ZeroMQ's descriptors announce only a change: they can be waited on once this has given None.
        """
        if _has_message(self.socket):
            return list(self._received(self.socket.recv_multipart()))
        if _has_message(self.monitor):
            return list(self._gone(_REASONS[recv_monitor_message(self.monitor)["event"]]))
        if time.monotonic() >= self.deadline:
            # ZeroMQ does not reconnect after a refusal or an oversized message, nor notice a dead link.
            self.close()
            self._open()
            return list(self._gone("the daemon does not answer"))
        return None

    def _gone(self, reason: str) -> Iterator[NoFeed]:
        if not self._reported:
            self._reported = True
            yield NoFeed(self._feed.endpoint, reason)

    def _received(self, frames: list[bytes]) -> Iterator[Event | Notice]:
        self.deadline = time.monotonic() + self._quiet_seconds
        try:
            event = decode(frames)
        except ProtocolError as error:
            yield Unreadable(self._feed.endpoint, str(error))
            return
        if event is None:
            return
        self._reported = False
        if event.instance != self._instance:
            if self._instance is not None:
                yield Restart(self._feed.endpoint)
            self._instance, self._seqs = event.instance, {}
        if missed := self._count_missed(event):
            if self._takes("history"):  # The daemon answers any new subscription with a snapshot.
                self.socket.subscribe(b"history")
                self.socket.unsubscribe(b"history")
            yield Loss(self._feed.endpoint, missed)
        yield event

    def _takes(self, topic: str) -> bool:
        return self._topics is None or topic.startswith(tuple(self._topics))

    def _count_missed(self, event: Event) -> int:
        """What was sent before a topic's first known `seq` is not a loss: we had not joined yet."""
        sent: dict[str, int] = {}
        if isinstance(event, State):
            sent = {topic: event.seqs.get(topic, 0) for topic in TOPICS if self._takes(topic)}
        sent[event.type] = event.seq - 1
        missed = sum(max(0, seq - self._seqs.get(topic, seq)) for topic, seq in sent.items())
        self._seqs |= sent | {event.type: event.seq}
        return missed


def _has_message(socket: zmq.Socket[bytes]) -> bool:
    return bool(cast(int, socket.get(zmq.EVENTS)) & _POLLIN)


class Subscriber:
    """Events from every feed, in order within each, with a `Notice` where something went wrong.

    Iterate with `for` or `async for`. Tell rooms apart by `event.room`, or by `source`. Like a ZeroMQ socket,
    a subscriber belongs to one thread, and there to one task. An event costs the same however many feeds.
    With `topics`, which match by prefix, the daemon sends only those events, and `state`.
    """

    def __init__(
        self, *feeds: str | Feed, quiet_seconds: float = QUIET_SECONDS, topics: Collection[str] | None = None
    ) -> None:
        self.source = ""
        """The endpoint that the last event or notice came from."""
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._context.set(zmq.MAX_SOCKETS, 1024 + _SOCKETS_A_FEED * len(feeds))
        self._context.setsockopt(zmq.RECONNECT_IVL, max(100, 1000 * len(feeds) // _MOST_ATTEMPTS_A_SECOND))
        self._selector = selectors.DefaultSelector()
        self._connections: list[_Connection] = []
        self._ready: deque[tuple[str, Event | Notice]] = deque()
        try:
            for feed in feeds or (DEFAULT_ENDPOINT,):
                where = Feed(feed) if isinstance(feed, str) else feed
                self._connections.append(
                    _Connection(self._context, self._selector, where, quiet_seconds, topics)
                )
        except UnreachableError:
            self.close()
            raise
        self._stirring = dict.fromkeys(self._connections)  # those that may have something, in order
        self._first_deadline = 0.0

    def receive(self, timeout: float | None = None) -> Event | Notice | None:
        """The next event or notice, or None if there is none within `timeout` seconds."""
        give_up = math.inf if timeout is None else time.monotonic() + timeout
        while not self._ready:
            self._collect(give_up)
            if not self._ready and time.monotonic() >= give_up:
                return None
        self.source, item = self._ready.popleft()
        return item

    async def receive_async(self) -> Event | Notice:
        """The next event or notice. Cancelling the wait, as `asyncio.timeout` does, loses none."""
        import asyncio

        loop, stirred = asyncio.get_running_loop(), asyncio.Event()
        await asyncio.sleep(0)  # A feed that is never idle must not starve the other tasks.
        while (item := self.receive(0)) is None:
            # epoll and kqueue can be waited on as a whole.
            whole = getattr(self._selector, "fileno", None)
            descriptors = [whole()] if whole else list(self._selector.get_map())
            stirred.clear()
            timer = loop.call_later(self._patience(math.inf), stirred.set)
            try:
                for descriptor in descriptors:
                    loop.add_reader(descriptor, stirred.set)
                await stirred.wait()
            finally:
                timer.cancel()
                for descriptor in descriptors:
                    loop.remove_reader(descriptor)
        return item

    def __iter__(self) -> Iterator[Event | Notice]:
        while (item := self.receive()) is not None:
            yield item

    async def __aiter__(self) -> AsyncIterator[Event | Notice]:
        while True:
            yield await self.receive_async()

    def _patience(self, give_up: float) -> float:
        return 0 if self._stirring else max(0, min(give_up, self._first_deadline) - time.monotonic())

    def _collect(self, give_up: float) -> None:
        """Wait for anything to stir, and take one message from each feed that has."""
        for key, _ in self._selector.select(self._patience(give_up)):
            self._stirring[key.data] = None
        # Deadlines only move on, so none can pass before the first of them as last seen.
        if overdue := (now := time.monotonic()) >= self._first_deadline:
            self._stirring |= dict.fromkeys(each for each in self._connections if each.deadline <= now)
        for connection in list(self._stirring):
            if (items := connection.read()) is None:
                del self._stirring[connection]
            else:
                self._ready.extend((connection.endpoint, item) for item in items)
        if overdue:
            self._first_deadline = min(each.deadline for each in self._connections)

    def close(self) -> None:
        """Release the sockets."""
        while self._connections:
            self._connections.pop().close()
        self._selector.close()
        self._context.term()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
