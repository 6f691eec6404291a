"""Giving a sample from the page, to the real daemon through the virtual microphone."""

import numpy as np
import pytest
from playwright.sync_api import expect

from talkstick.engine.interface import SAMPLE_RATE
from talkstick_protocol import ControlClient, commands
from tests.support.daemon import Home, wait_until
from tests.support.display import Display
from tests.support.microphone import VirtualMicrophone


@pytest.fixture(scope="module")
def running():
    with VirtualMicrophone() as microphone, Home() as home:
        home.env |= microphone.env
        home.daemon()
        yield microphone, ControlClient(home.control_socket), Display(home)


@pytest.fixture
def control(running, voice):
    """Someone talks all the time, so a sample that is not broken off is stored."""
    microphone, control, _ = running
    microphone.play(voice("ljspeech"))
    yield control
    microphone.hush()
    for person in control.people():
        control.do(commands.ForgetPerson(name=person.name))


@pytest.fixture
def link(running):
    return running[2].link


def agree(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_text("Agree and record").click()


def record(page, link):
    page.goto(link)
    page.click("#enrol")
    agree(page, "Linda")
    expect(page.locator("#sample")).to_contain_text("Linda")


def stored(control):
    wait_until(lambda: control.status().sample is None)
    return [person.name for person in control.people()]


def test_a_reload_stores_nothing(page, link, control):
    record(page, link)
    page.reload()
    assert stored(control) == []


@pytest.mark.parametrize("where", ["here", "on another screen"])
def test_stop_stores_nothing(page, link, control, where):
    record(page, link)
    if where == "here":
        page.click("#abort")
    else:
        other = page.context.new_page()
        other.goto(link)
        other.click("#stop")
    expect(page.locator("#enrolling .error")).to_have_text("The recording was stopped. Nothing was stored.")
    assert stored(control) == []


def test_a_tablet_that_drops_off_the_network_without_a_word_stores_nothing(page, link, control):
    cut = []

    def network(socket):
        server = socket.connect_to_server()
        socket.on_message(lambda message: cut or server.send(message))
        server.on_message(lambda message: cut or socket.send(message))
        socket.on_close(lambda *_: None)

    page.route_web_socket("**/sample", network)
    record(page, link)
    cut.append(True)
    expect(page.locator("#enrolling .error")).to_contain_text("does not answer. Nothing was stored.")
    assert stored(control) == []


def test_a_taken_name_is_refused_and_a_known_voice_under_a_new_one_is_warned_of(page, link, control, voice):
    sound = np.round(voice("ljspeech")[: 15 * SAMPLE_RATE] * 2**15).astype("<i2").tobytes()
    control.do(commands.EnrollFromSample(name="Lin", audio=sound))
    page.goto(link)
    page.click("#enrol")
    page.evaluate(
        "new MutationObserver(() => (window.counted = true)).observe(progress, { childList: true })"
    )
    agree(page, " LIN ")
    expect(page.locator("#enrolling .error")).to_contain_text("tick “Replace my earlier recording”")
    assert page.evaluate("window.counted") is None, "the refusal comes before the countdown"
    agree(page, "Linda")
    expect(page.locator("#progress")).to_contain_text("Your voice is remembered")
    expect(page.locator("#warning")).to_contain_text("It sounds like “Lin”")
    assert [(person.name, round(person.seconds)) for person in control.people()] == [
        ("Lin", 15),
        ("Linda", 15),
    ]
