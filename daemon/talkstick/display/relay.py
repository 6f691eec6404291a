"""The server's side towards the daemon: it follows the feed and passes commands on."""

import asyncio
import json
import time
from contextlib import suppress

from talkstick_protocol import ControlClient, Event, Feed, Notice, ProtocolError, RefusedError, Subscriber

from .events import EventStream
from .view import RoomView

TICK_SECONDS = 0.5  # A view goes out at least this often, so a page can tell that the server lives.
BATCH_SECONDS = 0.02  # In a flood of events, the longest time between two views.
CONTROL_CHECK_SECONDS = 1.0


class Relay:
    """Holds only the latest view, so a slow page skips views and nothing queues up."""

    def __init__(self, feed: Feed, control: ControlClient) -> None:
        self._subscriber = Subscriber(feed)
        self._control = control
        self._room = RoomView()
        self._controlled: str | None = None
        self.events = EventStream(self._room.snapshot)
        self.view: str | None = None
        """As JSON; None until the feed has had a moment to speak."""
        self.changed = asyncio.Event()
        """Set, and replaced, when there is a new view."""

    @property
    def has_control(self) -> bool:
        """Whether the daemon on show was found behind the control socket."""
        return self._room.instance is not None and self._controlled == self._room.instance

    async def run(self) -> None:
        """Follow the feed until cancelled."""
        checker = asyncio.create_task(self._look_for_control())
        try:
            with self._subscriber:
                while True:
                    self._publish(await self._next_batch())
        finally:
            checker.cancel()

    async def control(self) -> ControlClient:
        """The client, once sure that it leads to the room on show and not to another on this machine."""
        state = await asyncio.to_thread(self._control.status)
        if state.instance != self._room.instance:
            raise RefusedError("This display cannot control the room that it shows.")
        self._controlled = state.instance
        return self._control

    async def _look_for_control(self) -> None:
        while True:
            if self._room.instance is None or self.has_control:
                await self.changed.wait()
                continue
            try:
                await self.control()
            except ProtocolError:
                await asyncio.sleep(CONTROL_CHECK_SECONDS)
            else:
                self._wake()

    async def _next_batch(self) -> list[Event | Notice]:
        """One decision is often several events, and the room should not see the steps between them."""
        batch: list[Event | Notice] = []
        with suppress(TimeoutError):
            async with asyncio.timeout(TICK_SECONDS):
                batch.append(await self._subscriber.receive_async())
        batch_end = time.monotonic() + BATCH_SECONDS
        while time.monotonic() < batch_end and (item := self._subscriber.receive(0)) is not None:
            batch.append(item)
        return batch

    def _publish(self, batch: list[Event | Notice]) -> None:
        for item in batch:
            self._room.apply(item)
        self.events.publish([item for item in batch if isinstance(item, Event)])
        self.view = json.dumps(self._room.render(), separators=(",", ":"))
        self._wake()

    def _wake(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()
