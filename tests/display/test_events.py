"""`GET /events`, for curl, for a browser on another site, and for the example page."""

import http.client
import json
import socket
import threading
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

from talkstick.display.events import MAX_READERS
from talkstick_protocol import Caption, SpeakerMerge, SpeakerName, Timeline
from talkstick_protocol.wire import from_json
from tests.support.daemon import Home, wait_until
from tests.support.display import Display, gather, speak, take_floor
from tests.support.scripted_room import ScriptedRoom

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def sites():
    """Two other sites that serve the examples. Only the first is in `display_origins`."""
    handler = partial(SimpleHTTPRequestHandler, directory=EXAMPLES)
    with ExitStack() as stack:
        servers = [stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler)) for _ in range(2)]
        for server in servers:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
        yield [f"http://localhost:{server.server_port}" for server in servers]


@pytest.fixture(scope="module")
def shown(sites):
    with Home() as home, ScriptedRoom(home.endpoint) as room, room.control(home.control_socket):
        home.config.write_text(f'display_origins = ["{sites[0]}"]')
        yield room, Display(home)


@contextmanager
def get(display, path="/events", method="GET", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", display.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        with connection.getresponse() as response:
            yield response


def status(display, *arguments, **headers):
    with get(display, *arguments, **headers) as response:
        return response.status


def events(response):
    return (from_json(line[6:]) for line in response if line.startswith(b"data: "))


def read_until(feed, last):
    """The events up to `last`, which the room has sent."""
    read = [next(feed)]
    while read[-1] != last:
        read.append(next(feed))
    return read


def test_a_late_reader_gets_state_history_and_then_every_event_once(room, display):
    with get(display) as early:
        earlier = events(early)
        next(earlier)
        gather(room, ["Ana", "Ben", None])
        speak(room, "2", "Two\n\ndata: lines\u2028and more")
        read_until(earlier, room.send(SpeakerMerge, source="3", into="1"))
    with get(display) as response:
        assert response.getheader("Content-Type").startswith("text/event-stream")
        feed = events(response)
        state, history = next(feed), next(feed)
        assert (state.type, state.roster, state.floor) == ("state", room.timeline.roster(), "2")
        assert (history.type, history.merges) == ("history", {"3": "1"})
        speak(room, "1", "Yes.")
        rest = read_until(feed, room.send(SpeakerName, speaker="2", name="Benjamin"))
    folded = Timeline.of([state, history, *rest])
    assert (folded.turns(), folded.roster()) == (room.timeline.turns(), room.timeline.roster())
    assert [line.text for line in folded.captions()] == ["Two\n\ndata: lines\u2028and more", "Yes."]
    seqs = dict(state.seqs, state=state.seq)
    for event in rest:
        assert event.seq == seqs.get(event.type, 0) + 1
        seqs[event.type] = event.seq


def test_a_reader_who_comes_before_the_daemon_starts_with_its_state_and_holds_up_no_stop(home):
    display = Display(home)
    with get(display) as response, ScriptedRoom(home.endpoint):
        feed = events(response)
        assert [next(feed).type, next(feed).type] == ["state", "history"]
        assert display.stop() == 0


def test_the_events_are_for_whoever_may_watch_and_other_sites_need_the_list_and_the_token(display, sites):
    listed, other = sites
    query, bearer = f"/events?token={display.token}", {"Authorization": f"Bearer {display.token}"}
    for headers in [{"X-Forwarded-For": "192.0.2.9"}, {"Origin": listed}, {"Sec-Fetch-Site": "cross-site"}]:
        answers = [status(display, path, **headers) for path in ("/events", "/events?token=%C3%A9", query)]
        assert [*answers, status(display, **headers, **bearer)] == [403, 403, 200, 200], headers
    for headers in [{"Origin": other}, {"Origin": "null"}, {"Host": "rebound.example"}]:
        with get(display, query, **headers) as response:
            assert (response.status, response.getheader("Access-Control-Allow-Origin")) == (403, None)
    for method, path in [("POST", "/command"), ("GET", "/record.json"), ("GET", "/live")]:
        assert status(display, path, method, Origin=listed, **bearer) == 403


def test_a_stalled_reader_is_cut_off_and_the_others_miss_nothing(room, display):
    with socket.socket() as stalled, get(display) as response:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", display.port))
        stalled.sendall(b"GET /events HTTP/1.1\r\nHost: localhost\r\n\r\n")
        assert stalled.recv(12) == b"HTTP/1.1 200"
        feed, text = events(response), "word " * 50_000
        next(feed)
        for _ in range(40):
            read_until(feed, room.send(Caption, caption=1, speaker="1", start=0, end=1, text=text))
        stalled.settimeout(60)
        received = sum(map(len, iter(partial(stalled.recv, 2**20), b"")))
    assert received < 30 * len(text)


def test_readers_are_limited_and_one_who_leaves_makes_room(room, display):
    with ExitStack() as stack:
        crowd = [stack.enter_context(get(display)) for _ in range(MAX_READERS + 1)]
        assert (crowd[0].status, crowd[-1].status) == (200, 503)
    wait_until(lambda: status(display) == 200)


def test_the_example_page_shows_the_floor_and_the_words_on_a_listed_site_only(page, room, display, sites):
    gather(room, ["Ana", "<i>Ben"])
    speak(room, "2", "Good morning.")
    page.goto(f"{sites[0]}/feed.html#{display.link}")
    expect(page.locator("h1, p")).to_have_text(["<i>Ben", "Good morning."])
    take_floor(room, "1", seconds=1)
    expect(page.locator("h1, p")).to_have_text(["Ana", ""])
    speak(room, "1", "Hello.")
    expect(page.locator("h1, p")).to_have_text(["Ana", "Hello."])
    fetched = "([url, headers]) => fetch(url, { headers }).then((response) => response.status)"
    assert (
        page.evaluate(fetched, [f"{display.url}events", {"Authorization": f"Bearer {display.token}"}]) == 200
    )
    page.goto(f"{sites[1]}/feed.html#{display.link}")
    expect(page.locator("h1")).to_contain_text("Refused")


def test_only_a_listed_site_may_frame_the_page_which_needs_no_storage_there(page, room, display, sites):
    def frame_in(site):
        page.goto(site)
        page.set_content(f"<iframe width=900 height=600 src={json.dumps(display.link)}></iframe>")
        return page.frame_locator("iframe")

    gather(room, ["Ana"])
    page.context.add_init_script(
        "Object.defineProperty(window, 'localStorage', { get() { throw Error('denied'); } })"
    )
    frame = frame_in(sites[0])
    expect(frame.locator("#headline")).to_have_text("Ana")
    expect(frame.locator("#pause")).to_be_visible()
    page = page.context.new_page()
    with page.expect_console_message(lambda line: "frame-ancestors" in line.text):
        frame = frame_in(sites[1])
    expect(frame.locator("#headline")).to_have_count(0)
