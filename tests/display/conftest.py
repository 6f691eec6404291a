import numpy as np
import pytest
from playwright.sync_api import expect

from talkstick.engine.interface import SAMPLE_RATE
from tests.display.looking import PATIENCE_MS, SCREENS, screen
from tests.support.daemon import Home
from tests.support.display import Display, chromium
from tests.support.scripted_room import ScriptedRoom


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with screen(browser, SCREENS["1080p"]) as page:
        yield page


@pytest.fixture(scope="module")
def shown():
    """A scripted room with a control socket, and a display of it."""
    with Home() as home, ScriptedRoom(home.endpoint) as room, room.control(home.control_socket):
        yield room, Display(home)


@pytest.fixture
def room(shown):
    """That room, at the start of a new meeting."""
    room, _ = shown
    room.facts.clear()
    room.begin()
    room.commands.clear()
    return room


@pytest.fixture
def display(shown):
    return shown[1]


@pytest.fixture
def voice(demo, demo_path):
    """All that one person says in the bundled conversation, over and over."""
    turns = [line.split() for line in demo_path.with_suffix(".rttm").read_text().splitlines()]

    def voice(name):
        spans = [(float(turn[3]), float(turn[4])) for turn in turns if turn[7] == name]
        once = np.concatenate([demo[round(s * SAMPLE_RATE) :][: round(n * SAMPLE_RATE)] for s, n in spans])
        return np.tile(once, 12)

    return voice
