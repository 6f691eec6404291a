"""The server's side towards the browser: the page, its live views, and the events."""

import asyncio
import json
import os
import signal
import time
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

from talkstick.errors import EndpointError
from talkstick_protocol import ProtocolError, RefusedError, UnreachableError
from talkstick_protocol.errors import first_fault

from .access import EVENTS_PATH, Access
from .controls import Controls
from .failures import in_plain_words
from .relay import Relay
from .sockets import MAX_REQUEST_BYTES, greet

PAGE = Path(__file__).parent / "page"
MAX_VIEWERS = 100
SHUTDOWN_SECONDS = 0.5
NEEDS_TOKEN = 4401  # A WebSocket close code that the page knows.

HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


class Site:
    """The routes."""

    def __init__(self, relay: Relay, access: Access) -> None:
        self._relay, self._access = relay, access
        self._viewers: set[web.WebSocketResponse] = set()
        self._version = zlib.crc32(b"".join(path.read_bytes() for path in sorted(PAGE.iterdir())))
        self.app = web.Application(middlewares=[self._guard], client_max_size=MAX_REQUEST_BYTES)
        self.app.on_response_prepare.append(self._add_headers)
        self.app.on_shutdown.append(self._dismiss_viewers)
        self.app.add_routes(
            [
                web.get("/", self._index),
                web.static("/page", PAGE),
                web.get("/live", self._live),
                web.get(EVENTS_PATH, self._events, allow_head=False),
                web.options(EVENTS_PATH, self._preflight),
                *Controls(relay, access).routes,
            ]
        )

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._access.check_site(request)
        try:
            return await handler(request)
        except UnreachableError as error:
            raise web.HTTPServiceUnavailable(text=in_plain_words(error)) from error
        except ProtocolError as error:
            gone = isinstance(error, RefusedError) and error.reason == "gone"
            raise (web.HTTPGone if gone else web.HTTPBadRequest)(text=in_plain_words(error)) from error
        except ValidationError as error:
            raise web.HTTPBadRequest(text=first_fault(error)) from error

    async def _add_headers(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS | self._access.headers(request))

    async def _dismiss_viewers(self, _: web.Application) -> None:
        closing = asyncio.gather(*(viewer.close(code=WSCloseCode.GOING_AWAY) for viewer in self._viewers))
        with suppress(TimeoutError):
            await asyncio.wait_for(closing, SHUTDOWN_SECONDS)

    async def _index(self, request: web.Request) -> web.FileResponse:
        match request.query.get("view"):
            case None:
                return web.FileResponse(PAGE / "index.html")
            case "overlay":
                return web.FileResponse(PAGE / "overlay.html")
        raise web.HTTPNotFound(
            text="There is no such view. Give view=overlay, or none for the room's screen."
        )

    async def _events(self, request: web.Request) -> web.StreamResponse:
        self._access.require_reader(request)
        return await self._relay.events.serve(request)

    async def _preflight(self, _: web.Request) -> web.Response:
        """A browser asks this before another site's `fetch` may send the token as a header."""
        return web.Response(status=204, headers={"Access-Control-Allow-Headers": "Authorization"})

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        viewer, token = await greet(request)
        owner = self._access.is_owner(token)
        if not owner and not self._access.is_open_to(request):
            await viewer.close(code=NEEDS_TOKEN)
        elif len(self._viewers) >= MAX_VIEWERS:
            await viewer.close(code=WSCloseCode.TRY_AGAIN_LATER, message=b"Too many viewers.")
        else:
            self._viewers.add(viewer)
            try:
                with suppress(ConnectionError):
                    await self._send_views(viewer, owner)
            finally:
                self._viewers.discard(viewer)
        return viewer

    async def _send_views(self, viewer: web.WebSocketResponse, owner: bool) -> None:
        """The page asks for each next view, so one that has stalled has no old ones to work through."""
        while True:
            changed = self._relay.changed
            if view := self._relay.view:
                rights = {"owner": owner, "controls": owner and self._relay.has_control}
                fields = json.dumps({"version": self._version, "clock": time.monotonic(), **rights})
                # The view is encoded once for all pages.
                await viewer.send_str(f'{fields.removesuffix("}")},"view":{view}}}')
                if (await viewer.receive()).type is not WSMsgType.TEXT:
                    return
            await changed.wait()


def serve(relay: Relay, access: Access, host: str, port: int, ready: Callable[[int], None]) -> None:
    """Serve until SIGINT or SIGTERM, telling `ready` the port. If following the feed fails, so does this."""
    # Not asyncio.run, which would wait out an enrolment or a frozen daemon before it returned.
    asyncio.new_event_loop().run_until_complete(_serve(relay, access, host, port, ready))


async def _serve(relay: Relay, access: Access, host: str, port: int, ready: Callable[[int], None]) -> None:
    following = asyncio.create_task(relay.run())
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, following.cancel)
    runner = web.AppRunner(Site(relay, access).app, access_log=None, shutdown_timeout=SHUTDOWN_SECONDS)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            code = getattr(error, "errno", None) or 0
            reason = os.strerror(code) if code > 0 else "no such address"
            raise EndpointError(f"Cannot serve the display on {host} port {port}: {reason}.") from error
        ready(runner.addresses[0][1])
        with suppress(asyncio.CancelledError):
            await following
    finally:
        following.cancel()
        await runner.cleanup()
