"""The list of records and corrections to them, against the real daemon and its archive."""

import json

import pytest
from playwright.sync_api import expect

from talkstick.settings import Settings
from talkstick.storage.records import Records
from talkstick_protocol import ControlClient
from tests.display.looking import SCREENS, give_name, resize, unreadable
from tests.meetings.stage import Stage
from tests.support.daemon import Home
from tests.support.display import Display

MEETINGS = 33


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Meeting n lasts n minutes and a half. All were held before a reboot, so only the archive has them."""
    with Home() as home, pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_RUNTIME_DIR", str(tmp_path_factory.mktemp("before")))
        records = Records.of(Settings(state=home.folder / "state/talkstick", archive_days=7))
        records.open()
        for minutes in range(1, MEETINGS + 1):
            stage = Stage(records.keep)
            for seconds, speaker in [(60 * minutes, "1"), (10.04, "2"), (10, "3"), (9.96, "2")]:
                stage.say(seconds, speaker)
            stage.correct("name", "1", "Alexandra Papadopoulos")
            stage.end()
            records.tend()
        home.config.write_text("archive_days = 7")
        home.daemon()
        yield ControlClient(home.control_socket), Display(home)


@pytest.fixture
def control(page, running):
    """The page has the list open."""
    control, display = running
    page.goto(display.link)
    page.click("#list")
    return control


def choose(page, control, minutes):
    page.locator("#meetings").get_by_text(f"{minutes} min of talk", exact=True).click()
    expect(page.locator("#attendees .entry:visible")).to_have_count(3)
    return next(summary.meeting for summary in control.meetings() if summary.seconds // 60 == minutes)


def attendee(page, speaker):
    return page.locator(f'#attendees [data-speaker="{speaker}"]')


def turns(control, meeting, minutes):
    """Those after the first speaker's, in seconds from there."""
    rest = control.export(meeting).turns[1:]
    return [(round(t.start - 60 * minutes, 3), round(t.end - 60 * minutes, 3), *t.speakers) for t in rest]


def test_records_are_listed_by_time_talk_and_names_and_the_chosen_one_is_downloaded(page, control):
    lines = page.locator("#meetings button")
    expect(lines).to_have_count(30)
    expect(lines.first.locator("span")).to_have_text(
        ["1 min of talk", "\u2068Alexandra Papadopoulos\u2069 and 2 others"]
    )
    started = control.meetings()[0].started.astimezone()
    expect(lines.first.locator("b")).to_contain_text(f"{started:%-I:%M}")
    page.click("#older")
    expect(lines).to_have_count(len(control.meetings()))
    expect(page.locator("#older")).to_be_hidden()
    meeting = choose(page, control, MEETINGS)
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON").click()
    assert json.loads(download.value.path().read_text())["meeting"] == meeting


def test_a_name_given_twice_is_asked_about_and_totals_follow_the_merge(page, control):
    meeting = choose(page, control, 29)
    for speaker, name in [(2, "Mary"), (2, "Maria"), (3, "Maria")]:
        give_name(page, attendee(page, speaker), name)
        expect(attendee(page, speaker).locator("bdi")).to_have_text(name)
    expect(page.locator("#namesakes h2")).to_have_text("Two speakers are called Maria. Are they one person?")
    page.get_by_role("button", name="One person").click()
    expect(page.locator("#attendees .time")).to_have_text(["29:00", "0:30"])
    assert turns(control, meeting, 29) == [(0, 30, "2")]


def test_any_two_can_be_merged_and_the_name_stays(page, control):
    meeting = choose(page, control, 28)
    attendee(page, 1).click()
    page.get_by_text("Same person as…").click()
    page.get_by_label("is the same person as").select_option("3")
    page.get_by_text("Merge them").click()
    expect(page.locator("#attendees .entry")).to_have_count(2)
    roster = {entry.name: entry.seconds for entry in control.export(meeting).roster}
    assert roster == {"Alexandra Papadopoulos": 28 * 60 + 10, None: 20}


def test_a_turn_or_a_part_of_one_is_given_to_someone_else(page, control):
    meeting = choose(page, control, 27)
    attendee(page, 3).click()
    page.click("#reassign")
    expect(page.get_by_label("From")).to_have_value("27:10.0")
    page.get_by_label("Who really spoke").select_option("2")
    page.get_by_text("Give it to them").click()
    expect(page.locator("#attendees .entry")).to_have_count(2)
    assert turns(control, meeting, 27) == [(0, 30, "2")]

    page.click("#stretch")
    page.get_by_label("Who really spoke").select_option("new")
    for start, cause in [("27.05", "as in 12:05"), ("28:00", "must end after"), (" 27:05,5", "")]:
        page.get_by_label("From").fill(start)
        page.keyboard.press("Enter")
        expect(page.locator("#assigning .error")).to_contain_text(cause)
    expect(page.locator("#attendees .entry")).to_have_count(3)
    assert turns(control, meeting, 27) == [(0, 5.5, "2"), (5.5, 30, "A")]


def test_a_record_is_deleted_only_when_that_is_confirmed(page, control):
    meeting, before = choose(page, control, 26), {summary.meeting for summary in control.meetings()}
    page.click("#delete")
    expect(page.locator("#to-delete")).to_contain_text("26 min")
    page.keyboard.press("Enter")
    expect(page.locator("#deleting")).to_be_hidden()
    assert len(control.meetings()) == len(before)
    page.click("#delete")
    page.get_by_text("Delete it").click()
    expect(page.locator("#meetings").get_by_text("26 min of talk")).to_have_count(0)
    assert before - {summary.meeting for summary in control.meetings()} == {meeting}


def test_the_dialogs_can_be_read_on_a_phone(page, control):
    resize(page, *SCREENS["small phone"])
    expect(page.locator("#meetings button")).to_have_count(30)
    assert unreadable(page) == []
    choose(page, control, 25)
    assert unreadable(page) == []
    for opener in ("#merge", "#reassign"):
        attendee(page, 1).click()
        assert unreadable(page) == []
        page.click(opener)
        expect(page.locator("dialog[open] select").first).to_be_enabled()
        assert unreadable(page) == []
        page.keyboard.press("Escape")
