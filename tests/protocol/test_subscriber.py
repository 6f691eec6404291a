import asyncio
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
import zmq

from talkstick_protocol import (
    DEFAULT_ENDPOINT,
    Caption,
    Curve,
    Feed,
    History,
    Loss,
    NoFeed,
    Restart,
    SpeakerLabel,
    State,
    Subscriber,
    Timeline,
    UnreachableError,
    Unreadable,
)
from talkstick_protocol.wire import MAX_EVENT_BYTES
from tests.support.daemon import free_port
from tests.support.scripted_room import ScriptedRoom

PATIENT = 30


@pytest.fixture
def room():
    with ScriptedRoom() as room:
        yield room


def until(subscriber, kind):
    """Everything up to and with the next item of this kind."""
    items, deadline = [], time.monotonic() + PATIENT
    while not items or not isinstance(items[-1], kind):
        assert time.monotonic() < deadline, items[-5:]
        items.append(subscriber.receive(PATIENT))
    return items


def losses(items):
    return [item.count for item in items if isinstance(item, Loss)]


def test_joining_late_is_not_a_loss(room):
    room.say("1", seconds=5)
    with Subscriber(room.endpoint, quiet_seconds=PATIENT) as subscriber:
        items = until(subscriber, History)
        room.say("2", seconds=1)
        room.send_state()
        items += until(subscriber, SpeakerLabel) + until(subscriber, State)
    assert losses(items) == []
    assert Timeline.of(items).turns() == room.timeline.turns()


@pytest.mark.parametrize("next_label", [True, False])
def test_a_loss_is_counted_once_and_mended(room, next_label):
    with Subscriber(room.endpoint, quiet_seconds=PATIENT) as subscriber:
        items = until(subscriber, History)
        with room.lock:
            room.say("1", seconds=5, lost=True)
            room.say("2", seconds=5, lost=True)
            if next_label:
                room.say("3", seconds=5)
            room.send_state()
        items += until(subscriber, History)
    assert losses(items) == [2]
    assert Timeline.of(item for item in items if not isinstance(item, Loss)).turns() == room.timeline.turns()


def test_it_waits_for_the_daemon_and_outlives_it():
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with Subscriber(endpoint, quiet_seconds=0.1) as subscriber:
        assert isinstance(subscriber.receive(PATIENT), NoFeed)
        assert subscriber.receive(0.3) is None
    with Subscriber(endpoint, quiet_seconds=PATIENT) as subscriber:
        with ScriptedRoom(endpoint):
            until(subscriber, History)
        assert until(subscriber, NoFeed)[-1].reason == "the connection closed"
        with ScriptedRoom(endpoint):
            items = until(subscriber, History)
    assert (items[0], losses(items)) == (Restart(endpoint), [])


def test_it_follows_several_rooms(room):
    with (
        ScriptedRoom(room="Attic") as attic,
        Subscriber(room.endpoint, attic.endpoint, quiet_seconds=PATIENT) as subscriber,
    ):
        items = until(subscriber, History) + until(subscriber, History)
        room.say("1")
        attic.say("2")
        items += until(subscriber, SpeakerLabel) + until(subscriber, SpeakerLabel)
    labels = {item.room: item.speakers for item in items if isinstance(item, SpeakerLabel)}
    assert labels == {"Orchard": ("1",), "Attic": ("2",)}
    assert not any(isinstance(item, Loss | Restart) for item in items)


def test_it_goes_on_after_rubbish_and_after_an_oversized_message(room):
    with Subscriber(room.endpoint, quiet_seconds=1.5) as subscriber:
        until(subscriber, History)
        with room.lock:
            room.socket.send(b"rubbish")
        assert "2 frames" in str(until(subscriber, Unreadable)[-1])
        with room.lock:
            room.socket.send_multipart([b"state", bytes(MAX_EVENT_BYTES + 1)])
        until(subscriber, NoFeed)
        assert until(subscriber, State)[-1].room == "Orchard"


def test_an_encrypted_feed_needs_the_right_keys():
    public, secret = zmq.curve_keypair()
    with ScriptedRoom(curve_server=True, curve_secretkey=secret) as room:
        with Subscriber(Feed(room.endpoint, Curve(public, *zmq.curve_keypair()))) as subscriber:
            assert until(subscriber, State)[-1].room == "Orchard"
        for curve in (None, Curve(zmq.curve_keypair()[0], *zmq.curve_keypair())):
            with Subscriber(Feed(room.endpoint, curve)) as subscriber:
                assert isinstance(subscriber.receive(PATIENT), NoFeed)


@pytest.mark.parametrize(
    "feed", ["localhost:5577", "tcp://127.0.0.1", Feed("tcp://127.0.0.1:1", Curve(b"a", b"b", b"c"))]
)
def test_a_wrong_endpoint_or_key_is_one_line(feed):
    with pytest.raises(UnreachableError, match="Cannot connect to"):
        Subscriber(feed)


def test_the_manuals_plain_subscriber_works(room):
    manual = (Path(__file__).parents[2] / "docs/protocol.md").read_text()
    code = re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1]
    assert len(code.splitlines()) <= 10
    assert re.findall(r"import (\w+)", code) == ["json", "zmq"]
    room.say("7", seconds=3)
    command = [sys.executable, "-uc", code.replace(DEFAULT_ENDPOINT, room.endpoint)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "Orchard 3.0 ['7']\n"
            room.say("8", "7", seconds=1)
            assert "Orchard 4.0 ['8', '7']\n" in process.stdout
        finally:
            process.kill()


def test_async_for_gives_every_event_in_order_however_often_the_wait_is_cancelled(room):
    async def speak():
        for number in range(200):
            room.say(str(number), seconds=1)
            await asyncio.sleep(number % 3 / 1000)

    async def follow():
        async with Subscriber(room.endpoint, quiet_seconds=PATIENT) as subscriber, asyncio.timeout(PATIENT):
            async for item in subscriber:
                if isinstance(item, History):
                    break
            speaking, heard, cancelled = asyncio.create_task(speak()), [], 0
            while len(heard) < 200 or not cancelled:
                try:
                    item = await asyncio.wait_for(subscriber.receive_async(), 0.001)
                    heard += item.speakers if isinstance(item, SpeakerLabel) else ()
                except TimeoutError:
                    cancelled += 1
            await speaking
            return heard, subscriber.source

    assert asyncio.run(follow()) == ([str(number) for number in range(200)], room.endpoint)


def test_async_for_notices_a_missing_daemon_and_its_return_without_spinning(monkeypatch):
    endpoint, looks = f"tcp://127.0.0.1:{free_port()}", []
    collect = Subscriber._collect
    monkeypatch.setattr(Subscriber, "_collect", lambda *given: looks.append(collect(*given)))

    async def follow():
        async with Subscriber(endpoint, quiet_seconds=0.5) as subscriber, asyncio.timeout(PATIENT):
            items = aiter(subscriber)
            assert isinstance(await anext(items), NoFeed)
            assert len(looks) < 30
            with ScriptedRoom(endpoint):
                assert isinstance(await anext(items), State)

    asyncio.run(follow())


def test_a_room_that_never_stops_holds_up_no_other(room):
    with (
        ScriptedRoom(room="Attic") as attic,
        Subscriber(room.endpoint, attic.endpoint, quiet_seconds=PATIENT) as subscriber,
    ):
        until(subscriber, History), until(subscriber, History)
        for _ in range(500):
            room.say("1", seconds=1)
        attic.say("2")
        time.sleep(0.5)
        assert "Attic" in [until(subscriber, SpeakerLabel)[-1].room for _ in range(10)]


def test_with_topics_no_others_arrive_and_none_of_them_counts_as_lost(room):
    with Subscriber(room.endpoint, quiet_seconds=PATIENT, topics=["speaker."]) as subscriber:
        items = until(subscriber, State)
        room.send(Caption, caption=1, speaker="1", start=0, end=1, text="Secret")
        room.say("1", lost=True)
        room.say("2")
        room.send_state()
        items += until(subscriber, SpeakerLabel) + until(subscriber, State)
    assert {type(item) for item in items} == {State, SpeakerLabel, Loss}
    assert losses(items) == [1]
