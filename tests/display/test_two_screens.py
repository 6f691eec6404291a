"""Two tablets and the real daemon. A command acts on what its sender saw, or is refused in plain words."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from talkstick.display.link import TOKEN_FILE
from talkstick_protocol import commands
from tests.display.cued_daemon import CuedDaemon
from tests.display.looking import give_name, held_commands, row, screen, wait_for
from tests.support.daemon import Home
from tests.support.display import Display

TABLET = (1024, 768)
NAMES = {"1": "Maria", "2": "Ben", "3": None, "4": None}
IDS_OR_BARE_SECONDS = re.compile(r"[0-9a-f]{8}|\d\.\d+ s|\d{3} s")


@pytest.fixture(scope="module")
def running(browser):
    with Home() as home, screen(browser, TABLET) as a, screen(browser, TABLET) as b:
        daemon, display = CuedDaemon(home), Display(home)
        for page in (a, b):
            page.goto(display.link)
        yield daemon, a, b, home


@pytest.fixture
def daemon(running):
    return running[0]


@pytest.fixture
def a(running):
    return running[1]


@pytest.fixture
def b(running):
    return running[2]


@pytest.fixture(autouse=True)
def meeting(daemon, a, b):
    """A new meeting of four, on both screens. No record of an earlier one is kept."""
    daemon.control.do(commands.Resume())
    daemon.end()
    for line in daemon.control.meetings():
        daemon.control.do(commands.DeleteMeeting(meeting=line.meeting))
    meeting = daemon.hear(
        (130, "1", "Shall we <b>begin</b>?"), (20, "2"), (9, None), (10, "3"), (5, "4", "Agreed.")
    )
    for speaker in "12":
        daemon.control.do(commands.NameSpeaker(speaker=speaker, name=NAMES[speaker]))
    for page in (a, b):
        expect(page.locator(".row .name")).to_have_text(["Maria", "Ben", "Speaker 3", "Speaker 4"])
    yield meeting
    for page in (a, b):
        page.unroute_all()
        assert not IDS_OR_BARE_SECONDS.search(" ".join(page.locator(".error, .notice").all_text_contents()))
        page.evaluate("document.querySelectorAll('dialog').forEach((dialog) => dialog.close())")


def button(page, name):
    return page.get_by_role("button", name=name).locator("visible=true").last


def attendee(page, speaker):
    return page.locator(f'#attendees [data-speaker="{speaker}"]')


def choose_merge(page, speaker, into):
    speaker.click()
    button(page, "Same person as").click()
    page.get_by_label("is the same person as").select_option(into)


def merge(page, speaker, into):
    choose_merge(page, speaker, into)
    button(page, "Merge them").click()
    expect(page.locator("#merging")).to_be_hidden()


def choose_turn(page, speaker, receiver):
    speaker.click()
    page.click("#reassign")
    page.get_by_label("Who really spoke").select_option(receiver)


def open_record(page):
    page.click("#list")
    page.locator("#meetings button").first.click()
    expect(attendee(page, 1)).to_be_enabled()


@contextmanager
def slow_network(page):
    """The command that the page sends in this block arrives at its end."""
    held = held_commands(page)
    yield lambda: wait_for(page, lambda: held)
    with page.expect_response("**/command"):
        held[0].continue_()


def one_person(page):
    give_name(page, row(page, 4), "Ben")
    expect(page.locator("#namesakes")).to_be_visible()


def save_name(page):
    row(page, 4).click()
    page.get_by_label("Name", exact=True).fill("Cho")


def remove_name(page):
    give_name(page, row(page, 4), "Cho")
    expect(row(page, 4)).to_contain_text("Cho")
    row(page, 4).click()


DIALOGS = {
    "Merge them": lambda page: choose_merge(page, row(page, 4), "2"),
    "Give it to them": lambda page: choose_turn(page, row(page, 4), "2"),
    "Save name": save_name,
    "Remove name": remove_name,
    "One person": one_person,
}


@pytest.mark.parametrize("confirm", DIALOGS)
def test_a_correction_to_someone_who_was_merged_away_does_not_hit_maria(daemon, meeting, a, b, confirm):
    DIALOGS[confirm](a)
    with slow_network(a) as sent:
        button(a, confirm).click()
        sent()
        merge(b, row(b, 4), "1")
        before = daemon.control.export(meeting)
    expect(a.locator("dialog[open] .error")).to_contain_text("has meanwhile been merged into")
    after = daemon.control.export(meeting)
    assert (after.roster, after.turns) == (before.roster, before.turns)


def test_an_open_dialog_says_at_once_that_its_speaker_has_changed(daemon, meeting, a, b):
    choose_merge(a, row(a, 4), "2")
    give_name(b, row(b, 4), "Cho")
    expect(a.locator("#merging .notice")).to_contain_text("Speaker 4 is now called “Cho”")
    merge(b, row(b, 4), "3")
    expect(a.locator("#merging .notice")).to_contain_text("Speaker 4 is no longer listed")
    expect(a.locator("#merging button:visible")).to_have_text(["Close"])


def test_a_merge_into_someone_who_was_renamed_is_refused(daemon, meeting, a, b):
    choose_merge(a, row(a, 4), "3")
    give_name(b, row(b, 3), "Cho")
    expect(row(b, 3)).to_contain_text("Cho")
    button(a, "Merge them").click()
    expect(a.locator("#merging .error")).to_contain_text("Speaker 3 has meanwhile been named Cho")
    assert daemon.names(meeting) == NAMES | {"3": "Cho"}


def test_a_name_typed_on_the_way_to_a_merge_does_not_make_it_stale(daemon, meeting, a):
    row(a, 4).click()
    a.get_by_label("Name", exact=True).fill(" Zoe\u0308   Li ")
    button(a, "Same person as").click()
    a.get_by_label("is the same person as").select_option("3")
    button(a, "Merge them").click()
    expect(a.locator(".row .name")).to_have_text(["Maria", "Ben", "Zoë Li"])


def test_a_letter_in_a_record_never_comes_to_mean_someone_else(daemon, meeting, a, b):
    daemon.end()
    for page in (a, b):
        open_record(page)
    choose_turn(b, attendee(b, 4), "new")
    button(b, "Give it to them").click()
    with slow_network(a) as sent:
        give_name(a, attendee(a, "A"), "Cho")
        sent()
        merge(b, attendee(b, "A"), "1")
        choose_turn(b, attendee(b, 3), "new")
        button(b, "Give it to them").click()
        expect(attendee(b, "B")).to_be_visible()
    expect(a.locator("#naming .error")).to_contain_text("Nothing was changed")
    assert daemon.names(meeting) == {"1": "Maria", "2": "Ben", "B": None}


def test_a_dialog_that_outlives_its_meeting_says_so_and_spares_the_next(daemon, meeting, a):
    save_name(a)
    daemon.end()
    later = daemon.hear((5, "4"))
    expect(a.locator("#naming .notice")).to_contain_text("That meeting is over")
    expect(a.locator("#remember")).to_be_hidden()
    button(a, "Save name").click()
    expect(a.locator("#naming")).to_be_hidden()
    assert (daemon.names(meeting)["4"], daemon.names(later)) == ("Cho", {"4": None})


def test_the_other_screen_undoes_a_wrong_merge_and_the_words_go_back(daemon, meeting, a, b):
    before = daemon.control.export(meeting)
    merge(a, row(a, 4), "1")
    b.click("#undo")
    expect(b.locator("#undone")).to_have_text("Speaker 4 was merged into Maria.")
    button(b, "Undo it").click()
    for page in (a, b):
        expect(page.locator(".row .time")).to_have_text(["2:10", "0:20", "0:10", "0:05"])
        expect(page.locator("#undo")).to_be_hidden()
    after = daemon.control.export(meeting)
    assert (after.turns, after.captions) == (before.turns, before.captions)


def test_undo_takes_back_only_the_correction_that_it_showed(daemon, meeting, a, b):
    merge(a, row(a, 4), "1")
    a.click("#undo")
    with slow_network(a) as sent:
        button(a, "Undo it").click()
        sent()
        merge(b, row(b, 3), "2")
    expect(a.locator("#undoing .error")).to_contain_text("another correction has followed it")
    assert daemon.names(meeting) == {"1": "Maria", "2": "Ben"}


def test_two_people_is_answered_once_for_every_screen_and_the_record(daemon, meeting, a, b):
    one_person(a)
    b.click("#namesake")
    button(a, "Two people").click()
    expect(b.locator("#namesakes .notice")).to_contain_text("they are two people")
    b.reload()
    expect(row(b, 4)).to_be_enabled()
    for page in (a, b):
        expect(page.locator("#namesake")).to_be_hidden()
    daemon.end()
    open_record(b)
    expect(b.locator("#record .namesake")).to_be_hidden()


def test_an_open_record_follows_the_other_screen_up_to_its_deletion(daemon, meeting, a, b):
    daemon.end()
    for page in (a, b):
        open_record(page)
    choose_turn(b, attendee(b, 4), "2")
    button(b, "Give it to them").click()
    expect(a.locator("#attendees .time")).to_have_text(["2:10", "0:25", "0:10"])
    button(a, "Undo the moved turn").click()
    button(a, "Undo it").click()
    give_name(b, attendee(b, 4), "Cho")
    expect(a.locator("#attendees bdi")).to_have_text(["Maria", "Ben", "Speaker 3", "Cho"])
    expect(a.locator("#meetings .names")).to_contain_text("Cho")

    attendee(a, 3).click()
    b.click("#delete")
    button(b, "Delete it").click()
    expect(a.locator("#record .error")).to_contain_text("It was deleted")
    expect(a.locator("#naming")).to_be_hidden()
    expect(a.locator("#attendees .entry, #meetings button")).to_have_count(0)


def test_a_silent_stretch_and_one_outside_the_meeting_are_refused_in_minutes_and_seconds(a):
    choose_turn(a, row(a, 2), "3")
    for start, end, cause in [("2:32", "2:38", "2:32 to 2:38"), ("50:00", "51:00", "is not in it")]:
        a.get_by_label("From").fill(start)
        a.get_by_label("To", exact=True).fill(end)
        button(a, "Give it to them").click()
        expect(a.locator("#assigning .error")).to_contain_text(cause)


def test_the_last_meeting_is_not_the_small_talk_a_stray_word_or_a_deleted_one(daemon, meeting, a, b):
    daemon.end()
    daemon.hear((9, "1"), (500, None), (8, "2"))
    daemon.end()
    daemon.hear((1, "unknown"))
    b.click("#end")
    button(b, "End it").click()
    expect(b.locator("dialog[open]")).to_have_count(0)
    b.click("#list")
    expect(b.locator("#meetings .facts")).to_have_text(["17 s of talk", "2 min of talk"])
    expect(b.locator("#meetings .names")).to_have_text(
        ["2 speakers", re.compile("Maria.*Ben.* and 2 others")]
    )

    a.click("#offer")
    with a.expect_download() as download:
        button(a, "Minutes").click()
    assert re.fullmatch(r"minutes-[\d-]+\.md", download.value.suggested_filename)
    minutes = download.value.path().read_text()
    assert re.search("Maria.*Shall we.*Speaker 4.*Agreed", minutes, re.DOTALL) and "<b>" not in minutes
    a.keyboard.press("Escape")
    for line in daemon.control.meetings():
        daemon.control.do(commands.DeleteMeeting(meeting=line.meeting))
    expect(b.locator("#none")).to_be_visible()
    expect(a.locator("#offer")).to_be_hidden()


def test_a_late_resume_does_not_undo_a_later_pause(daemon, a, b):
    a.click("#pause")
    with slow_network(a) as sent:
        a.click("#resume")
        sent()
        b.click("#resume")
        b.click("#pause")
        expect(b.locator("#status")).to_have_text("Paused")
    expect(a.locator("#failing")).to_contain_text("paused again after that")
    assert daemon.control.status().audio == "paused"


def test_an_open_record_is_gone_once_the_token_is_withdrawn(running, daemon, page):
    home, state = running[3], running[3].folder / "other-state"
    daemon.end()
    home.env["XDG_STATE_HOME"] = str(state)
    display = Display(home)
    page.goto(display.link)
    open_record(page)
    display.stop()
    (state / "talkstick" / TOKEN_FILE).unlink()
    Display(home, port=display.port)
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#status")).to_have_text("Listening")
    assert "Maria" not in page.content()
