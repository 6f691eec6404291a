"""The server's rules, asked over real HTTP."""

import asyncio
import grp
import json
from unittest.mock import Mock

import aiohttp
import pytest
from aiohttp.test_utils import make_mocked_request

from talkstick.display.access import Access
from talkstick.display.controls import RESUME_SECONDS, SEEN_HEADER
from talkstick.display.server import MAX_VIEWERS, NEEDS_TOKEN
from talkstick.display.sockets import MAX_REQUEST_BYTES
from talkstick_protocol import Curve, Feed, commands
from tests.support.accounts import STRANGER, needs_root, python_as
from tests.support.daemon import wait_until
from tests.support.display import Display
from tests.support.scripted_room import ScriptedRoom

PAUSE = '{"command": "meeting.pause"}'
SAMPLE = '{"command": "enroll.microphone", "name": "Al"}'
WATCH = """
async def watch(url, token):
    async with aiohttp.ClientSession() as session, session.ws_connect(url + "live") as socket:
        await socket.send_str(token)
        print((await socket.receive()).data)

asyncio.run(watch(*sys.argv[1:]))
"""


def ask(display, path, body=None, token=None, **headers):
    async def run():
        if token is not None:
            headers["Authorization"] = f"Bearer {token}"
        method = "GET" if body is None else "POST"
        async with aiohttp.request(method, display.url + path, data=body, headers=headers) as response:
            return response.status, await response.text()

    return asyncio.run(run())


def watch(display, token="", **headers):
    """The first message, or the code with which the server turned the viewer away."""

    async def run():
        async with aiohttp.ClientSession() as session:
            try:
                socket = await session.ws_connect(display.url + "live", headers=headers)
            except aiohttp.WSServerHandshakeError as error:
                return error.status
            await socket.send_str(token)
            message = await socket.receive()
            return json.loads(message.data) if isinstance(message.data, str) else message.data

    return asyncio.run(run())


def ask_for_sample(display, token, command):
    async def run():
        async with aiohttp.ClientSession() as session, session.ws_connect(display.url + "sample") as socket:
            await socket.send_str(token)
            await socket.send_str(command)
            return await socket.receive_json()

    return asyncio.run(run())


@pytest.fixture(autouse=True)
def _connected(display):
    wait_until(lambda: watch(display, display.token)["controls"])


def test_this_machine_may_watch_without_the_token_and_do_nothing_else(room, display):
    for token in ("", "wrong", display.token[:-1], "é"):
        seen = watch(display, token)
        assert (seen["controls"], seen["view"]["room"]) == (False, "Orchard")
        assert ask(display, "command", PAUSE, token)[0] == 403
        for path in ("record.json", "minutes.md", "meetings", "review"):
            assert ask(display, path, token=token)[0] == 403
        assert ask(display, "sample", SAMPLE, token)[0] == 403
        assert "needs its link" in ask_for_sample(display, token, SAMPLE)["failure"]
    assert ask(display, "command", PAUSE)[0] == 403
    assert room.commands == []
    assert ask(display, "command", PAUSE, display.token)[0] == 200
    assert room.commands == [commands.Pause()]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "localhost.example"},
        {"Host": "[broken"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_another_site_is_refused_even_with_the_token(room, display, headers):
    assert watch(display, display.token, **headers) == 403
    assert ask(display, "", **headers)[0] == 403
    assert ask(display, "command", PAUSE, display.token, **headers)[0] == 403
    assert room.commands == []


@pytest.mark.parametrize("headers", [{"Host": "192.0.2.7"}, {"X-Forwarded-For": "192.0.2.9"}], ids=str)
def test_a_viewer_behind_a_proxy_needs_the_token(display, headers):
    assert watch(display, **headers) == NEEDS_TOKEN
    assert watch(display, display.token, **headers)["controls"]


@pytest.mark.parametrize(
    ("peer", "feed", "is_open"),
    [
        ("127.0.0.1", Feed("tcp://127.0.0.1:5577"), True),
        ("192.0.2.9", Feed("tcp://127.0.0.1:5577"), False),
        ("127.0.0.1", Feed("ipc:///run/events"), True),
        ("127.0.0.1", Feed("tcp://room:5577", Curve(b"", b"", b"")), False),
    ],
)
def test_other_machines_and_a_feed_with_a_key_need_the_token(peer, feed, is_open):
    transport = Mock(get_extra_info={"peername": (peer, 1)}.get)
    request = make_mocked_request("GET", "/live", {"Host": "localhost"}, transport=transport)
    assert Access("token", feed, lambda _: True).is_open_to(request) == is_open


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"command": "people.forget", "name": "Al"}', 400, "does not offer"),
        ('{"command": "keys.list"}', 400, "does not offer"),
        ('{"command": "meeting.name", "speaker": "1", "name": ""}', 400, "cannot be empty"),
        (SAMPLE, 400, "does not offer"),
        ("{", 400, "JSON"),
        (PAUSE + " " * MAX_REQUEST_BYTES, 413, "size"),
    ],
    ids=range(6),
)
def test_only_the_pages_own_commands_pass(room, display, body, status, cause):
    answer = ask(display, "command", body, display.token)
    assert (answer[0], cause in answer[1], room.commands) == (status, True, [])


def test_a_request_that_makes_no_sense_is_refused_with_its_cause(room, display):
    assert "gives no sample" in ask_for_sample(display, display.token, PAUSE)["failure"]
    for path, cause in [
        ("meetings?limit=few", "limit"),
        ("record.csv?meeting=", "meeting"),
        ("minutes.md", "no words"),
    ]:
        status, text = ask(display, path, token=display.token)
        assert (status, cause in text) == (400, True)
    assert room.commands == []


def test_a_resume_that_was_long_on_its_way_is_ignored(room, display):
    def resume(seen):
        return ask(
            display, "command", '{"command": "meeting.resume"}', display.token, **{SEEN_HEADER: str(seen)}
        )

    now = watch(display, display.token)["clock"]
    assert "took too long" in resume(now - RESUME_SECONDS - 1)[1]
    assert [resume(seen)[0] for seen in ("nan", "soon", now + 3600)] == [400] * 3
    assert room.commands == []
    assert (resume(now)[0], room.commands) == (200, [commands.Resume()])


@needs_root
@pytest.mark.parametrize(
    ("setting", "served"),
    [
        ("", False),
        (f'control_group = "{grp.getgrgid(STRANGER.pw_gid).gr_name}"', True),
        ("allow_all_local_accounts = true", True),
    ],
    ids=["default", "group", "everyone"],
)
def test_another_account_needs_the_token_unless_a_setting_lets_it_in(home, setting, served):
    def seen(token):
        viewer = python_as(STRANGER.pw_uid, WATCH, display.url, token, imports="import asyncio, aiohttp")
        return viewer.communicate()[0].strip()

    home.config.write_text(setting)
    display = Display(home)
    assert "view" in seen("") if served else seen("") == str(NEEDS_TOKEN)
    assert served or "view" in seen(display.token)


def test_it_never_controls_another_room_than_the_one_it_shows(home):
    with ScriptedRoom() as shown, ScriptedRoom() as local, local.control(home.control_socket):
        display = Display(home, "--connect", shown.endpoint)
        wait_until(lambda: watch(display)["view"]["status"] == "ok")
        assert "cannot control" in ask(display, "command", PAUSE, display.token)[1]
        assert (watch(display, display.token)["controls"], local.commands) == (False, [])


def test_a_stalled_page_gets_the_latest_view_next_and_viewers_are_limited(room, display):
    async def run():
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

            async def join():
                socket = await session.ws_connect(display.url + "live")
                await socket.send_str("")
                return socket, await socket.receive()

            (stalled, _), (lively, _) = await join(), await join()
            for speaker in "123":
                room.say(speaker, seconds=1)
                await lively.send_str("next")
                while f'"speakers":["{speaker}"]' not in await lively.receive_str():
                    await lively.send_str("next")
            await stalled.send_str("next")
            assert (await stalled.receive_json())["view"]["meeting"]["speakers"] == ["3"]

            crowd = [await join() for _ in range(MAX_VIEWERS)]
            assert [message.data for _, message in crowd[-2:]] == [aiohttp.WSCloseCode.TRY_AGAIN_LATER] * 2
            for socket in (stalled, lively, *(socket for socket, _ in crowd)):
                await socket.close()

    asyncio.run(run())
    wait_until(lambda: isinstance(watch(display), dict))
