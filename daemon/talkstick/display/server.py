"""The server's side towards the browser: the page, its live views and its controls."""

import asyncio
import json
import os
import signal
import zlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

from talkstick.errors import EndpointError
from talkstick.formats.export import MEDIA_TYPES, Format, render
from talkstick_protocol import ProtocolError, Record, UnreachableError, commands
from talkstick_protocol.control import parse_command
from talkstick_protocol.errors import first_fault

from .access import Access
from .failures import NEEDS_LINK, in_plain_words
from .relay import Relay
from .review import review
from .sample import take_sample

PAGE = Path(__file__).parent / "page"
MAX_REQUEST_BYTES = 4096
MAX_VIEWERS = 100
GREETING_SECONDS = 5.0
HEARTBEAT_SECONDS = 20.0
SHUTDOWN_SECONDS = 0.5
NEEDS_TOKEN = 4401  # A WebSocket close code that the page knows.

PAGE_COMMANDS = (
    commands.Pause,
    commands.Resume,
    commands.EndMeeting,
    commands.NameSpeaker,
    commands.MergeSpeakers,
    commands.AssignStretch,
    commands.DeleteMeeting,
    commands.StopSample,
)
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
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
                web.post("/command", self._command),
                web.get("/sample", self._sample),
                web.get("/meetings", self._meetings),
                web.get("/review", self._review),
                web.get(f"/record.{{format:{'|'.join(Format)}}}", self._record),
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
            raise web.HTTPBadRequest(text=in_plain_words(error)) from error
        except ValidationError as error:
            raise web.HTTPBadRequest(text=first_fault(error)) from error

    async def _add_headers(self, _: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    async def _dismiss_viewers(self, _: web.Application) -> None:
        closing = asyncio.gather(*(viewer.close(code=WSCloseCode.GOING_AWAY) for viewer in self._viewers))
        with suppress(TimeoutError):
            await asyncio.wait_for(closing, SHUTDOWN_SECONDS)

    async def _index(self, _: web.Request) -> web.FileResponse:
        return web.FileResponse(PAGE / "index.html")

    async def _greet(self, request: web.Request) -> tuple[web.WebSocketResponse, bool]:
        """The page's first message is its token, or empty: a browser cannot put it in a header here."""
        page = web.WebSocketResponse(
            heartbeat=HEARTBEAT_SECONDS, max_msg_size=MAX_REQUEST_BYTES, compress=False
        )
        await page.prepare(request)
        return page, self._access.is_owner(await _next_text(page))

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        viewer, owner = await self._greet(request)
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
                controls = json.dumps(owner and self._relay.has_control)
                rights = f'"owner":{json.dumps(owner)},"controls":{controls}'
                await viewer.send_str(f'{{"version":{self._version},{rights},"view":{view}}}')
                if (await viewer.receive()).type is not WSMsgType.TEXT:
                    return
            await changed.wait()

    def _require_owner(self, request: web.Request) -> None:
        if not self._access.is_owner(request.headers.get("Authorization", "").removeprefix("Bearer ")):
            raise web.HTTPForbidden(text=NEEDS_LINK)

    async def _command(self, request: web.Request) -> web.Response:
        self._require_owner(request)
        command = parse_command(await request.read())
        if not isinstance(command, PAGE_COMMANDS):
            raise web.HTTPBadRequest(text=f"The page does not offer {command.command}.")
        control = await self._relay.control()
        return web.json_response((await asyncio.to_thread(control.done, command)).model_dump())

    async def _sample(self, request: web.Request) -> web.WebSocketResponse:
        page, owner = await self._greet(request)
        with suppress(ConnectionError):
            try:
                if not owner:
                    raise ProtocolError(NEEDS_LINK)
                command = parse_command(await _next_text(page))
                if not isinstance(command, commands.EnrollFromMicrophone):
                    raise ProtocolError(f"{command.command} gives no sample.")
                await take_sample(page, await self._relay.control(), command)
            except ProtocolError as error:
                await page.send_json({"failure": in_plain_words(error)})
        return page

    async def _meetings(self, request: web.Request) -> web.Response:
        self._require_owner(request)
        limit = commands.ListMeetings.model_validate({"limit": request.query.get("limit")}).limit
        control = await self._relay.control()
        return web.json_response((await asyncio.to_thread(control.listing, limit)).model_dump(mode="json"))

    async def _export(self, request: web.Request) -> Record:
        self._require_owner(request)
        control = await self._relay.control()
        return await asyncio.to_thread(control.export, request.query.get("meeting"))

    async def _review(self, request: web.Request) -> web.Response:
        return web.json_response(await asyncio.to_thread(review, await self._export(request)))

    async def _record(self, request: web.Request) -> web.Response:
        form, record = Format(request.match_info["format"]), await self._export(request)
        when = f"-{record.started.astimezone():%Y-%m-%d-%H%M}" if record.started else ""
        return web.Response(
            text=await asyncio.to_thread(render, record, form),
            content_type=MEDIA_TYPES[form],
            headers={"Content-Disposition": f'attachment; filename="meeting{when}.{form}"'},
        )


async def _next_text(page: web.WebSocketResponse) -> str:
    """The page's next message; empty if it sends no text in time."""
    with suppress(TimeoutError):
        message = await asyncio.wait_for(page.receive(), GREETING_SECONDS)
        if message.type is WSMsgType.TEXT:
            return str(message.data)
    return ""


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
