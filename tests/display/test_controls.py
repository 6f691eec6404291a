"""Which commands the page's controls send, when people are hasty, many, or on a slow network."""

import pytest
from playwright.sync_api import expect

from talkstick_protocol import MeetingEnd, Sample, SpeakerName, commands
from tests.display.looking import (
    SCREENS,
    give_name,
    held_commands,
    resize,
    row,
    stop_the_clock,
    unreadable,
    wait_for,
)
from tests.support.display import gather


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("screen", ["1080p", "phone", "phone on its side"])
def test_no_further_tap_on_pause_opens_the_microphone(page, room, display, screen):
    gather(room, ["Ana"])
    resize(page, *SCREENS[screen])
    page.goto(display.link)
    expect(page.locator("#pause")).to_be_visible()
    spot = centre(page.locator("#pause"))
    page.mouse.dblclick(*spot)
    wait_for(page, lambda: len(room.commands) == 2)
    room.audio = "paused"
    room.send_state()
    expect(page.locator("#resume")).to_be_enabled()
    for late in (spot, centre(page.locator("#pause"))):
        page.mouse.click(*late)
    page.keyboard.press("Enter")
    with page.expect_response("**/command"):
        page.click("#resume")
    assert room.commands == [commands.Pause(), commands.Pause(), commands.Resume()]


def test_resume_takes_no_tap_in_the_moment_that_it_appears(page, room, display):
    stop_the_clock(page, display.link)
    room.audio = "paused"
    room.send_state()
    expect(page.locator("#resume")).to_be_visible()
    page.clock.run_for(800)
    expect(page.locator("#resume")).to_be_disabled()
    page.clock.run_for(400)
    expect(page.locator("#resume")).to_be_enabled()


def test_a_pause_that_does_not_get_through_says_that_the_room_is_still_heard(page, room, display):
    gather(room, ["Ana"])
    resize(page, *SCREENS["small phone"])
    stop_the_clock(page, display.link)
    held, warning = held_commands(page), page.locator("#unpaused p")
    page.click("#pause")
    page.clock.run_for(1000)
    expect(warning).to_have_text("Not paused yet. The room is still being heard.")
    wait_for(page, lambda: held)
    held[0].abort()
    wait_for(
        page, lambda: page.clock.run_for(10) or "did not get through. The room is" in warning.inner_text()
    )
    expect(page.locator("#dismiss")).to_be_visible()
    assert unreadable(page) == []
    page.click("#retry")
    wait_for(page, lambda: len(held) == 2)
    held[1].continue_()
    wait_for(page, lambda: room.commands)
    room.audio = "paused"
    room.send_state()
    expect(warning).to_be_hidden()


def test_pause_can_take_back_a_resume_that_is_still_on_its_way(page, room, display):
    room.audio, room.facts["pause"] = "paused", "first"
    room.send_state()
    page.goto(display.link)
    held = held_commands(page)
    expect(page.locator("#resume")).to_be_enabled()
    expect(page.locator("#pause")).to_be_disabled()
    page.click("#resume")
    page.click("#pause")
    wait_for(page, lambda: len(held) == 2)
    sent = [route.request.post_data_json for route in held]
    assert sent == [{"command": "meeting.resume", "pause": "first"}, {"command": "meeting.pause"}]


def test_the_question_of_ending_goes_with_its_meeting_and_a_late_answer_names_it(page, room, display):
    page.goto(display.link)
    page.click("#end")
    gather(room, ["Ana"])
    expect(page.locator("#ending")).to_be_hidden()

    asked, held = room.meeting, held_commands(page)
    page.click("#end")
    page.get_by_text("End it").click()
    gather(room, ["Ben"])
    expect(page.locator(".row .name")).to_have_text(["Ben"])
    held[0].continue_()
    wait_for(page, lambda: room.commands)
    assert room.commands == [commands.EndMeeting(meeting=asked)]


def test_a_screen_that_did_not_end_the_meeting_offers_its_download_too(page, room, display):
    gather(room, ["Ana"])
    page.goto(display.link)
    expect(row(page, 1)).to_be_enabled()
    with room.lock:
        over = room.send(MeetingEnd, roster=room.timeline.roster()).meeting
        room.meeting = None
    with page.expect_request(f"**/review?meeting={over}"):
        page.get_by_text("Download the last meeting").click()


def test_on_a_slow_network_no_name_is_dropped_and_a_failure_is_told(page, room, display):
    gather(room, [None] * 4)
    page.goto(display.link)
    held = held_commands(page)
    for speaker, name in [(1, "Anna"), (2, "Ben"), (3, "Cho"), (1, "Ana")]:
        give_name(page, row(page, speaker), name)
        expect(page.locator("#naming")).to_have_attribute("aria-busy", "true")
        page.keyboard.press("Escape")
    row(page, 4).click()
    page.get_by_label("Name", exact=True).fill("Half typ")
    assert len(held) == 3, "a second name for one speaker must not overtake the first"
    held[2].abort()
    expect(page.locator("#failing")).to_contain_text("“Cho” was not saved")
    for index in (1, 0, 3):
        wait_for(page, lambda index=index: len(held) > index)
        with page.expect_response("**/command"):
            held[index].continue_()
    assert [(sent.speaker, sent.name) for sent in room.commands] == [
        ("2", "Ben"),
        ("1", "Anna"),
        ("1", "Ana"),
    ]
    assert room.commands[-1].seen == {"1": "Anna"}, "a screen's own name does not make its next one stale"
    page.locator("#failing .close").click()
    expect(page.get_by_label("Name", exact=True)).to_be_visible()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half typ")


def test_escape_closes_a_dialog_that_has_only_just_become_busy(page, room, display):
    gather(room, [None])
    page.goto(display.link)
    held_commands(page)
    for _ in range(5):
        give_name(page, row(page, 1), "Ana")
        page.keyboard.press("Escape")
        expect(page.locator("#naming")).to_be_hidden()
    give_name(page, row(page, 1), "Ana")
    expect(page.locator("#naming")).to_be_focused()


def test_remember_this_voice_keeps_the_name_just_typed(page, room, display):
    gather(room, [None])
    page.goto(display.link)
    row(page, 1).click()
    page.get_by_label("Name", exact=True).fill("Ana")
    page.get_by_text("Remember this voice").click()
    expect(page.get_by_label("Your name")).to_have_value("Ana")
    assert room.commands == [
        commands.NameSpeaker(speaker="1", name="Ana", meeting=room.meeting, seen={"1": None})
    ]


def test_namesakes_from_anywhere_are_asked_about_until_someone_answers(page, room, display):
    gather(room, ["Maria", "Ben", "maria"])
    page.goto(display.link)
    page.click("#namesake")
    page.get_by_role("button", name="Two people").click()
    expect(page.locator("#namesakes")).to_be_hidden()
    room.timeline.distinguish(*room.commands.pop().speakers)
    expect(page.locator("#namesake")).to_be_hidden()
    room.send(SpeakerName, speaker="2", name="Maria")
    page.click("#namesake")
    page.get_by_role("button", name="One person").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    seen = {"1": "Maria", "2": "Maria"}
    assert room.commands == [commands.MergeSpeakers(source="2", into="1", meeting=room.meeting, seen=seen)]


def test_every_screen_says_that_a_sample_is_recorded_and_any_with_controls_can_stop_it(page, room, display):
    room.facts["sample"] = Sample(name="<b>Ana", seconds=15, left_seconds=11.5)
    page.goto(display.url)
    expect(page.locator("#sample")).to_have_text(
        "Recording a voice sample of <b>Ana 12 s", use_inner_text=True
    )
    page.goto(display.link)
    with page.expect_response("**/command"):
        page.click("#stop")
    assert room.commands == [commands.StopSample()]
    room.facts.clear()
    expect(page.locator("#sample")).to_be_hidden()


def test_closing_the_dialog_during_the_countdown_records_nothing(page, room, display):
    stop_the_clock(page, display.link)
    page.click("#enrol")
    page.get_by_label("Your name").fill("Maria")
    page.get_by_text("Agree and record").click()
    expect(page.locator("#progress")).to_have_text("Starting in 3…")
    page.keyboard.press("Escape")
    expect(page.locator("#progress")).to_have_text("")
    page.clock.run_for(4000)
    with page.expect_response("**/command"):
        page.click("#pause")
    assert room.commands == [commands.Pause()]
