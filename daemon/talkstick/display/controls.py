"""The routes behind the page's controls. Each needs the token, and the daemon's control socket."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from aiohttp import web
from pydantic import TypeAdapter

from talkstick.formats import export, minutes
from talkstick_protocol import ProtocolError, Record, RefusedError, commands
from talkstick_protocol.control import parse_command

from .access import Access
from .failures import NEEDS_LINK, in_plain_words
from .relay import Relay
from .review import review
from .sample import check_name, take_sample
from .sockets import greet, next_text

PAGE_COMMANDS = (
    commands.Pause,
    commands.Resume,
    commands.EndMeeting,
    commands.NameSpeaker,
    commands.MergeSpeakers,
    commands.DistinguishSpeakers,
    commands.AssignStretch,
    commands.Undo,
    commands.DeleteMeeting,
    commands.StopSample,
)
# The page sends back the `clock` of the view that it showed at the tap.
SEEN_HEADER = "X-Seen-At"
RESUME_SECONDS = 10.0  # A Resume that took longer would open the microphone on people who believe it closed.

F = TypeVar("F", export.Format, minutes.Format)


class Controls:
    """Commands, voice samples, records and their downloads."""

    def __init__(self, relay: Relay, access: Access) -> None:
        self._relay, self._access = relay, access
        self.routes = [
            web.post("/command", self._command),
            web.post("/sample", self._check_sample),
            web.get("/sample", self._sample),
            web.get("/meetings", self._meetings),
            web.get("/review", self._review),
            web.get(f"/record.{{format:{'|'.join(export.Format)}}}", self._record),
            web.get(f"/minutes.{{format:{'|'.join(minutes.Format)}}}", self._minutes),
        ]

    async def _command(self, request: web.Request) -> web.Response:
        self._access.require_owner(request)
        command = parse_command(await request.read())
        if not isinstance(command, PAGE_COMMANDS):
            raise web.HTTPBadRequest(text=f"The page does not offer {command.command}.")
        control = await self._relay.control()
        if isinstance(command, commands.Resume) and SEEN_HEADER in request.headers:
            seen = TypeAdapter(float).validate_python(request.headers[SEEN_HEADER])
            if not 0 <= time.monotonic() - seen <= RESUME_SECONDS:
                raise RefusedError("Resume took too long to arrive, and was ignored. Tap it again.")
        return web.json_response((await asyncio.to_thread(control.done, command)).model_dump())

    async def _check_sample(self, request: web.Request) -> web.Response:
        """The page asks this before its countdown. Nothing is recorded."""
        self._access.require_owner(request)
        command = _sample_command(await request.read())
        await asyncio.to_thread(check_name, await self._relay.control(), command)
        return web.json_response({})

    async def _sample(self, request: web.Request) -> web.WebSocketResponse:
        page, token = await greet(request)
        with suppress(ConnectionError):
            try:
                if not self._access.is_owner(token):
                    raise ProtocolError(NEEDS_LINK)
                command = _sample_command(await next_text(page))
                await take_sample(page, await self._relay.control(), command)
            except ProtocolError as error:
                await page.send_json({"failure": in_plain_words(error)})
        return page

    async def _meetings(self, request: web.Request) -> web.Response:
        self._access.require_owner(request)
        limit = commands.ListMeetings.model_validate({"limit": request.query.get("limit")}).limit
        control = await self._relay.control()
        return web.json_response((await asyncio.to_thread(control.listing, limit)).model_dump(mode="json"))

    async def _export(self, request: web.Request) -> commands.Exported:
        self._access.require_owner(request)
        control = await self._relay.control()
        return await asyncio.to_thread(control.exported, request.query.get("meeting"))

    async def _review(self, request: web.Request) -> web.Response:
        exported = await self._export(request)
        return web.json_response(await asyncio.to_thread(review, exported.record, exported.undo))

    async def _record(self, request: web.Request) -> web.Response:
        form, record = export.Format(request.match_info["format"]), (await self._export(request)).record
        return await _download(record, "meeting", form, export.render, export.MEDIA_TYPES[form])

    async def _minutes(self, request: web.Request) -> web.Response:
        form, record = minutes.Format(request.match_info["format"]), (await self._export(request)).record
        if not record.captions:
            raise RefusedError("This record holds no words.")
        return await _download(record, "minutes", form, minutes.render, minutes.MEDIA_TYPES[form])


def _sample_command(text: str | bytes) -> commands.EnrollFromMicrophone:
    command = parse_command(text)
    if not isinstance(command, commands.EnrollFromMicrophone):
        raise ProtocolError(f"{command.command} gives no sample.")
    return command


async def _download(
    record: Record, title: str, form: F, render: Callable[[Record, F], str], media_type: str
) -> web.Response:
    when = f"-{record.started.astimezone():%Y-%m-%d-%H%M}" if record.started else ""
    return web.Response(
        text=await asyncio.to_thread(render, record, form),
        content_type=media_type,
        headers={"Content-Disposition": f'attachment; filename="{title}{when}.{form}"'},
    )
