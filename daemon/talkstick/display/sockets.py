"""How a page opens a WebSocket to the server."""

import asyncio
from contextlib import suppress

from aiohttp import WSMsgType, web

MAX_REQUEST_BYTES = 4096
GREETING_SECONDS = 5.0
HEARTBEAT_SECONDS = 20.0


async def greet(request: web.Request) -> tuple[web.WebSocketResponse, str]:
    """The socket and the page's token, which is its first message: a browser cannot put it in a header."""
    page = web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS, max_msg_size=MAX_REQUEST_BYTES, compress=False)
    await page.prepare(request)
    return page, await next_text(page)


async def next_text(page: web.WebSocketResponse) -> str:
    """The page's next message; empty if it sends no text in time."""
    with suppress(TimeoutError):
        message = await asyncio.wait_for(page.receive(), GREETING_SECONDS)
        if message.type is WSMsgType.TEXT:
            return str(message.data)
    return ""
