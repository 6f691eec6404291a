"""`GET /events`: the protocol's events as server-sent events."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from aiohttp import web

from talkstick_protocol import Event
from talkstick_protocol.wire import to_json

MAX_READERS = 100
# A reader that falls this far behind, or takes nothing for this long, is cut off.
MAX_BACKLOG_BYTES = 2 * 2**20
STALL_SECONDS = 10.0
KEEP_ALIVE_SECONDS = 5.0
KEEP_ALIVE = b":\n\n"
RECONNECT_AFTER_A_SECOND = b"retry: 1000\n\n"
HEADERS = {
    "Content-Type": "text/event-stream; charset=utf-8",
    "X-Accel-Buffering": "no",  # Otherwise nginx holds the events back.
}


def _encode(events: Iterable[Event]) -> bytes:
    """The messages have no `event:` name, so `onmessage` gets every type, also those of later versions."""
    return "".join(f"data: {to_json(event)}\n\n" for event in events).encode()


class _Reader:
    """One connection, and what is still to be written to it."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        self.has_snapshot = False
        self._backlog: list[bytes] = []
        self._backlog_bytes = 0
        self._ready = asyncio.Event()

    def put(self, data: bytes) -> None:
        if self._backlog_bytes > MAX_BACKLOG_BYTES:
            self.transport.abort()
            return
        self._backlog.append(data)
        self._backlog_bytes += len(data)
        self._ready.set()

    async def take(self) -> bytes:
        """The backlog or, if nothing comes, a comment that shows whether the reader is still there."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ready.wait(), KEEP_ALIVE_SECONDS)
        self._ready.clear()
        backlog, self._backlog, self._backlog_bytes = self._backlog, [], 0
        return b"".join(backlog) or KEEP_ALIVE


class EventStream:
    """Hands each event to every reader, and waits for none. `snapshot` is empty while there is no feed."""

    def __init__(self, snapshot: Callable[[], Sequence[Event]]) -> None:
        self._snapshot = snapshot
        self._readers: set[_Reader] = set()

    def publish(self, events: Sequence[Event]) -> None:
        """Pass on events that the snapshot already covers."""
        if not (events and self._readers):
            return
        data = _encode(events)
        for reader in self._readers:
            if reader.has_snapshot:
                reader.put(data)
        self._start_new_readers()

    async def serve(self, request: web.BaseRequest) -> web.StreamResponse:
        """Answer a request, for as long as its sender reads."""
        if len(self._readers) >= MAX_READERS or request.transport is None:
            raise web.HTTPServiceUnavailable(text=f"At most {MAX_READERS} may read the events at a time.")
        response, reader = web.StreamResponse(headers=HEADERS), _Reader(request.transport)
        self._readers.add(reader)
        try:
            reader.put(RECONNECT_AFTER_A_SECOND)
            self._start_new_readers()
            await response.prepare(request)
            while True:
                await asyncio.wait_for(response.write(await reader.take()), STALL_SECONDS)
        except (ConnectionError, TimeoutError):
            return response
        finally:
            self._readers.discard(reader)
            reader.transport.abort()

    def _start_new_readers(self) -> None:
        waiting = [reader for reader in self._readers if not reader.has_snapshot]
        if waiting and (snapshot := _encode(self._snapshot())):
            for reader in waiting:
                reader.put(snapshot)
                reader.has_snapshot = True
