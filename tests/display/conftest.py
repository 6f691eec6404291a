import numpy as np
import pytest
from playwright.sync_api import expect

from talkstick.engine.interface import SAMPLE_RATE
from tests.support.daemon import Home
from tests.support.display import Display, chromium
from tests.support.scripted_room import ScriptedRoom

PATIENCE_MS = 30_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A 1080p screen. A script error, or anything that the page's own policy blocks, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1920, "height": 1080}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield page
    assert not faults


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
