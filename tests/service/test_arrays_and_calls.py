"""Several microphones and a call, from each sound server through the daemon to a plain SUB socket."""

import numpy as np
import pytest

from talkstick.engine.interface import SAMPLE_RATE
from talkstick.formats.rttm import read_rttm
from tests.service.test_end_to_end import hear, main_speaker
from tests.support import rooms
from tests.support.daemon import wait_until
from tests.support.microphone import PipeWireMicrophone

SECONDS = 21
TURNS = ((0, 6.5), (7.5, 13.5), (14.5, 19.5))  # one voice, another, and the first again


@pytest.fixture(scope="module")
def apart(demo, demo_path):
    return rooms.tracks(demo, read_rttm(demo_path.with_suffix(".rttm")))[: SECONDS * SAMPLE_RATE]


def test_a_meeting_on_four_channels(home, sound_server, listener, apart):
    with sound_server(channels=4) as microphone:
        home.env |= microphone.env
        home.daemon()
        listener.wait_for("state", audio="ok")
        hear(microphone, listener, rooms.seats(apart))
        state = listener.wait_for("state")
    first, other, back = (main_speaker(listener.events, *turn) for turn in TURNS)
    assert first == back
    assert [(entry["speaker"], entry["channel"]) for entry in state["roster"]] == [(first, 3), (other, 1)]
    assert state["place_in_use"]
    assert [each["channel"] for each in state["channels"]] == [1, 2, 3, 4]


def test_a_call_through_the_loudspeaker_and_a_room_into_the_microphone(home, desktop, listener, apart):
    home.daemon("--far-end", "speakers")
    listener.wait_for("state", audio="ok")
    far = apart[:, 1].copy()
    # Under PulseAudio the echo may come before its cause, so there it is only what a speakerphone leaves.
    echo = (0.5 if isinstance(desktop, PipeWireMicrophone) else 0.002) * rooms.echo(far, 0.25)
    player = desktop.play_room_and_call(rooms.heard(apart[:, :1], [[0]])[:, 0] + echo, far)
    while player.poll() is None:
        listener.read(0.2)
    listener.read(0.5)
    assert player.returncode == 0
    state = listener.wait_for("state")
    first, other, back = (main_speaker(listener.events, *turn) for turn in TURNS)
    assert first == back
    assert [(entry["speaker"], entry["remote"]) for entry in state["roster"]] == [
        (first, False),
        (other, True),
    ]
    assert (state["far_end"]["source"], state["far_end"]["audio"]) == ("speakers", "ok")

    # A pause closes both streams.
    desktop.play_call(np.tile(far[7 * SAMPLE_RATE : 14 * SAMPLE_RATE], 3))
    wait_until(lambda: len(desktop.recordings()) == 2)
    assert home.run("meeting", "pause").returncode == 0
    assert listener.wait_for("state", audio="paused")["far_end"]["audio"] == "paused"
    wait_until(lambda: not desktop.recordings())


def test_the_call_is_followed_to_a_headset_while_the_microphone_is_away(home, desktop, listener, demo):
    home.daemon("--far-end", "speakers")
    listener.wait_for("state", audio="ok")
    desktop.unplug()
    listener.wait_for("state", audio="missing")
    desktop.add_output("bluez_sink.headset")
    desktop.play_call(demo[: 7 * SAMPLE_RATE]).wait()
    listener.read(0.5)
    state = listener.wait_for("state")
    assert [entry["remote"] for entry in state["roster"]] == [True]
    assert (state["audio"], state["far_end"]["audio"]) == ("missing", "ok")
