"""A voice sample that a page asks for. It is stored only if that page stays to the end."""

import asyncio
import threading
from contextlib import suppress

from aiohttp import web

from talkstick_protocol import ControlClient, ProtocolError, RefusedError, commands

from .failures import STOPPED, in_plain_words

ASK_SECONDS = 0.25
# A tablet that drops off the network closes no connection, so the page has to keep answering.
QUIET_SECONDS = 3.0


def check_name(control: ControlClient, command: commands.EnrollFromMicrophone) -> None:
    """Refuse a name that the daemon would refuse as taken."""
    taken = {person.name.casefold() for person in control.people()}
    if command.name.casefold() in taken and not command.replace:
        raise RefusedError("This name is taken.", reason="name_taken")


async def take_sample(
    page: web.WebSocketResponse, control: ControlClient, command: commands.EnrollFromMicrophone
) -> None:
    """Tell the page the outcome. If it leaves, falls silent or says "stop", the daemon is hung up on."""
    hang_up = threading.Event()
    watching = asyncio.create_task(_watch(page))
    watching.add_done_callback(lambda _: hang_up.set())
    try:
        reply = await asyncio.to_thread(control.ask, command, hang_up)
    except ProtocolError as error:
        await page.send_json({"failure": STOPPED if hang_up.is_set() else in_plain_words(error)})
    else:
        if isinstance(reply, commands.Refusal):
            await page.send_json({"failure": in_plain_words(reply)})
        else:
            await page.send_json({"done": reply.model_dump()})
    finally:
        watching.cancel()


async def _watch(page: web.WebSocketResponse) -> None:
    """Returns when the sample is no longer wanted."""

    async def keep_asking() -> None:
        with suppress(ConnectionError):
            while True:
                await page.send_json({})
                await asyncio.sleep(ASK_SECONDS)

    asking = asyncio.create_task(keep_asking())
    try:
        with suppress(TimeoutError):
            while (await page.receive(QUIET_SECONDS)).data == "here":
                pass
    finally:
        asking.cancel()
