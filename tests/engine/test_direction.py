"""Azimuths, from plane waves in a room to the roster, the floor and a camera."""

import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pythonosc.osc_message import OscMessage

from talkstick import Diarizer
from talkstick.engine.frontend.direction import DirectionFinder, degrees_apart
from talkstick.engine.frontend.features import TICK_SAMPLES
from talkstick.engine.frontend.microphones import Microphones
from talkstick.engine.geometry import ARRAYS, Geometry
from talkstick.engine.interface import SAMPLE_RATE
from talkstick_protocol import SpeakerFloor
from tests.support import rooms

CAMERA = Path(__file__).parents[2] / "examples/camera.py"


def arriving(sound, geometry, azimuth, elevation=15):
    """What an array hears of a far source. A channel that is no microphone carries a late copy."""
    azimuth, elevation = np.radians([azimuth, elevation])
    towards = np.cos(elevation) * np.array([np.cos(azimuth), np.sin(azimuth)])
    early = [towards @ each / 343 if each else -0.02 for each in Geometry.parse(geometry).positions]
    hertz = np.fft.rfftfreq(len(sound), 1 / SAMPLE_RATE)
    direct = np.fft.irfft(np.fft.rfft(sound) * np.exp(2j * np.pi * np.outer(early, hertz)), len(sound)).T
    reverberation = rooms.heard(sound[:, None], [[0] * len(early)], [[0] * len(early)])
    return (direct / 2 + reverberation).astype(np.float32)


def found(models, sound, geometry):
    microphones = Microphones(sound.shape[1], models.reference.front)
    signature = sum(microphones(tick).signature for tick in sound.reshape(-1, TICK_SAMPLES, sound.shape[1]))
    return DirectionFinder(Geometry.parse(geometry).columns(sound.shape[1])).azimuth(signature)


@pytest.fixture(scope="module")
def words(demo):
    return demo[SAMPLE_RATE : 3 * SAMPLE_RATE]


@pytest.mark.parametrize("geometry", [*ARRAYS, "0,0; 0.3,0; 0,0.2"])
def test_an_array_finds_a_voice_at_the_table_or_under_the_ceiling(built_in, words, geometry):
    azimuths = np.random.default_rng(len(geometry)).uniform(0, 360, 2)
    for azimuth, elevation in zip(azimuths, (15, 40), strict=True):
        sound = arriving(words, geometry, azimuth, elevation)
        assert degrees_apart(found(built_in, sound, geometry), azimuth) <= 5


@pytest.mark.parametrize(
    ("line", "azimuth", "reported"),
    [
        ("-0.04,0; 0.04,0", 60, 60),
        ("0.04,0; -0.04,0", 300, 60),
        ("0,0; 0,0.05; 0,0.1", 150, 30),
        ("0,0; 0,0.05; 0,0.1", 320, 320),
        ("0,0; 0.05,-0.05", 200, 70),
    ],
)
def test_a_line_reports_the_mirror_image_of_what_is_behind_it(built_in, words, line, azimuth, reported):
    assert degrees_apart(found(built_in, arriving(words, line, azimuth), line), reported) <= 5


def test_sound_from_everywhere_has_no_direction(built_in, words):
    assert found(built_in, rooms.heard(words[:, None], [[0] * 4], [[0] * 4]), "respeaker-usb") is None


@pytest.fixture(scope="module")
def walking(demo):
    """The first person speaks from 30 degrees, and after 6 s from 250."""
    parts = demo[SAMPLE_RATE : 7 * SAMPLE_RATE], demo[round(15.2 * SAMPLE_RATE) :][: 4 * SAMPLE_RATE]
    return np.concatenate(
        [arriving(*each) for each in zip(parts, ["respeaker-usb"] * 2, (30, 250), strict=True)]
    )


def test_the_azimuth_follows_a_change_of_seat_and_changes_nothing_else(built_in, walking):
    def said(events):
        return [each.model_dump(exclude={"instance", "meeting", "time", "azimuth"}) for each in events]

    live = Diarizer(channels=6, models=built_in, geometry="respeaker-usb")
    events = live.feed(walking[: 6 * SAMPLE_RATE])
    [floor] = [each for each in events if isinstance(each, SpeakerFloor)]
    assert floor.azimuth == pytest.approx(30, abs=5)
    events += live.feed(walking[6 * SAMPLE_RATE : 8 * SAMPLE_RATE])
    assert [entry.azimuth for entry in live.timeline.roster()] == [pytest.approx(250, abs=10)]

    plain = Diarizer(channels=6, models=built_in)
    assert said(plain.feed(walking[: 8 * SAMPLE_RATE])) == said(events)
    assert [entry.azimuth for entry in plain.timeline.roster()] == [None]

    live.use_channels(3)
    live.feed(walking[8 * SAMPLE_RATE :, :3])
    assert [entry.azimuth for entry in live.timeline.roster()] == [None], "the geometry no longer fits"


def test_the_example_turns_a_camera_to_the_floor(home, walking):
    soundfile.write(recording := home.folder / "walking.wav", walking, SAMPLE_RATE)
    with socket.socket(type=socket.SOCK_DGRAM) as camera:
        camera.bind(("127.0.0.1", 0))
        camera.settimeout(90)
        arguments = [*map(str, camera.getsockname()), "--ahead", "90", "--connect", home.endpoint]
        with subprocess.Popen([sys.executable, CAMERA, *arguments]) as example:
            try:
                home.daemon("--input", recording, "--geometry", "respeaker-usb")
                messages = [OscMessage(camera.recv(1024))]
                while messages[-1].params[0] > 0:
                    messages.append(OscMessage(camera.recv(1024)))
            finally:
                example.kill()
    assert {each.address for each in messages} == {"/camera/pan"}
    assert [messages[0].params[0], messages[-1].params[0]] == pytest.approx([60, -160], abs=10)
