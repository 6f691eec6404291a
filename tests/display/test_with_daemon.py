"""Sound into the virtual microphone, through the real daemon and server, onto the page; and back."""

import json
import signal

import pytest
from playwright.sync_api import expect

from talkstick_protocol import ControlClient
from tests.display.looking import give_name, row
from tests.support.daemon import wait_until
from tests.support.display import Display


def test_a_meeting_from_the_first_word_to_its_record(home, microphone, page, voice):
    home.env |= microphone.env
    status, named = page.locator("#status"), page.locator(".row", has_text="Jürgen 李")
    control, display = ControlClient(home.control_socket), Display(home)
    page.goto(display.link)
    expect(status).to_have_text("No feed")
    daemon = home.daemon()

    microphone.play(voice("ljspeech"))
    expect(page.locator("#headline")).to_contain_text("Speaker")
    wait_until(lambda: sum(entry.seconds for entry in control.status().roster) > 8)

    # Another takes over; the room is paused; he is named by a tap.
    known = ["unknown", *(entry.speaker for entry in control.status().roster)]
    microphone.hush()
    microphone.play(voice("john"))
    page.wait_for_selector("#now[data-speaker]" + "".join(f':not([data-speaker="{id}"])' for id in known))
    with page.expect_response("**/command"):
        page.click("#pause")
    expect(status).to_have_text("Paused")
    assert control.status().audio == "paused"
    give_name(page, page.locator(".row").last, "Jürgen 李")
    expect(named).to_have_count(1)

    # A new server gets the history from the daemon, and the page finds it by itself.
    display.process.kill()
    expect(status).to_have_text("No feed")
    Display(home, port=display.port)
    expect(named).to_have_count(1)
    expect(page.locator(".lane path").first).not_to_have_attribute("d", "")

    daemon.process.send_signal(signal.SIGSTOP)
    expect(status).to_have_text("No feed")
    daemon.process.send_signal(signal.SIGCONT)

    # Corrections reach the running meeting.
    before = sum(entry.seconds for entry in control.status().roster)
    page.locator(".row").first.click()
    page.get_by_role("button", name="Give a turn to someone else").click()
    page.get_by_label("Who really spoke").select_option(label="Someone who is not listed")
    page.get_by_text("Give it to them").click()
    give_name(page, row(page, "A"), "Jürgen 李")
    page.get_by_role("button", name="One person").click()
    expect(row(page, "A")).to_have_count(0)
    expect(named).to_have_count(1)
    assert sum(entry.seconds for entry in control.status().roster) == pytest.approx(before, abs=1)

    page.click("#end")
    page.get_by_text("End it").click()
    expect(page.locator("#board")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()
    record = json.loads(download.value.path().read_text())
    assert record["ended"] and "Jürgen 李" in [speaker["name"] for speaker in record["speakers"]]
    assert sum(speaker["seconds"] for speaker in record["speakers"]) > 8

    # With the daemon gone, the page says so in its own words.
    daemon.stop()
    expect(status).to_have_text("No feed")
    page.get_by_role("button", name="JSON").click()
    expect(page.locator("#record .error")).to_contain_text("Talkstick does not answer on the room's computer")
    page.keyboard.press("Escape")

    # A new daemon is still paused, and still has the record; then it finds no microphone.
    microphone.stop()
    home.daemon()
    page.click("#list")
    expect(page.locator("#meetings button")).to_have_count(1)
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Resume").click()
    expect(status).to_have_text("No microphone")
