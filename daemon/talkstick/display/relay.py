"""The server's side towards the daemon: it follows the feed and passes commands on."""

import asyncio
import json
import threading
import time

from talkstick_protocol import ControlClient, Feed, ProtocolError, RefusedError, Subscriber

from .view import RoomView

TICK_SECONDS = 0.5  # A view goes out at least this often, so a page can tell that the server lives.
BATCH_SECONDS = 0.02  # In a flood of events, the longest time between two views.
CONTROL_CHECK_SECONDS = 1.0


class Relay:
    """Holds only the latest view, so a slow page skips views and nothing queues up."""

    def __init__(self, feed: Feed, control: ControlClient) -> None:
        self._subscriber = Subscriber(feed)
        self._control = control
        self._instance: str | None = None
        self._controlled: str | None = None
        self._stopping = threading.Event()
        self.view: str | None = None
        """As JSON; None until the feed has had a moment to speak."""
        self.changed = asyncio.Event()
        """Set, and replaced, when there is a new view."""

    @property
    def has_control(self) -> bool:
        """Whether the daemon on show was found behind the control socket."""
        return self._instance is not None and self._controlled == self._instance

    async def run(self) -> None:
        """Follow the feed until cancelled."""
        checker = asyncio.create_task(self._look_for_control())
        try:
            await asyncio.to_thread(self._follow, asyncio.get_running_loop())
        finally:
            self._stopping.set()
            checker.cancel()

    async def control(self) -> ControlClient:
        """The client, once sure that it leads to the room on show and not to another on this machine."""
        state = await asyncio.to_thread(self._control.status)
        if state.instance != self._instance:
            raise RefusedError("This display cannot control the room that it shows.")
        self._controlled = state.instance
        return self._control

    async def _look_for_control(self) -> None:
        while True:
            if self._instance is None or self.has_control:
                await self.changed.wait()
                continue
            try:
                await self.control()
            except ProtocolError:
                await asyncio.sleep(CONTROL_CHECK_SECONDS)
            else:
                self._wake()

    def _follow(self, loop: asyncio.AbstractEventLoop) -> None:
        view = RoomView()
        with self._subscriber as subscriber:
            while not self._stopping.is_set():
                item = subscriber.receive(TICK_SECONDS)
                # One decision is often several events; the room should not see the steps between them.
                batch_end = time.monotonic() + BATCH_SECONDS
                while item is not None:
                    view.apply(item)
                    item = subscriber.receive(0) if time.monotonic() < batch_end else None
                rendered = json.dumps(view.render(), separators=(",", ":"))
                loop.call_soon_threadsafe(self._publish, rendered, view.instance)

    def _publish(self, view: str, instance: str | None) -> None:
        self.view, self._instance = view, instance
        self._wake()

    def _wake(self) -> None:
        changed, self.changed = self.changed, asyncio.Event()
        changed.set()
