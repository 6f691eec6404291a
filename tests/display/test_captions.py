"""Captions on the room's screen and in the overlay."""

import pytest
from playwright.sync_api import expect

from talkstick_protocol import Caption, MeetingEnd, SpeakerMerge, SpeakerName, SpeakerRevise
from tests.display.looking import SCREENS, resize, row, style, unreadable
from tests.support.display import gather, put_on_call, speak, take_floor

LONG = "We looked at the figures for the third quarter again and they still do not add up, " * 5 + "sadly."
# Whether the first and the last letter of a passage are in its visible part.
ENDS_IN_SIGHT = """(words) => [[words.firstChild, 0], [words.lastChild, -1]].map(([line, place]) => {
  const [text, range] = [line.firstChild, new Range()];
  range.setStart(text, (text.length + place) % text.length);
  range.setEnd(text, range.startOffset + 1);
  const [letter, box] = [range.getBoundingClientRect(), words.getBoundingClientRect()];
  const middle = (letter.top + letter.bottom) / 2;
  return box.top < middle && middle < Math.min(box.bottom, innerHeight);
})"""


@pytest.fixture(autouse=True)
def _captions_on(room):
    room.facts["captions"] = True


def expect_passages(page, *passages):
    expect(page.locator(".passage:visible bdi")).to_have_text([name for name, _ in passages])
    expect(page.locator(".passage:visible .words")).to_have_text(
        [words for _, words in passages], use_inner_text=True
    )


def test_lines_follow_interims_names_merges_and_revisions_and_reach_a_late_screen(page, room, display):
    page.goto(display.url)
    speak(room, "1", "Good morning.")
    number = speak(room, "2", "Mourning", final=False)
    expect_passages(page, ("Speaker 1", "Good morning."), ("Speaker 2", "Mourning"))
    room.send(Caption, caption=number, speaker="2", start=4, end=8, text="Morning, all.")
    room.send(SpeakerName, speaker="1", name="Maria")
    speak(room, "3", "Shall we?")
    expect_passages(
        page, ("Maria", "Good morning."), ("Speaker 2", "Morning, all."), ("Speaker 3", "Shall we?")
    )
    room.send(SpeakerMerge, source="2", into="1")
    room.send(SpeakerRevise, start=8, end=12, speakers=["4"])
    for _ in ("live", "late"):
        expect_passages(page, ("Maria", "Good morning. Morning, all."), ("Speaker 4", "Shall we?"))
        badges = [page.locator(".passage .badge").last, row(page, 4).locator(".badge")]
        assert len({style(badge, "backgroundColor") for badge in badges}) == 1
        page.reload()


def test_words_stay_text_and_leave_the_wall_with_time_and_with_their_meeting(page, room, display):
    text = '<img src=x onerror="boom()"> &amp; </p>'
    speak(room, "1", text)
    page.goto(display.url)
    expect_passages(page, ("Speaker 1", text))
    expect(page.locator("img")).to_have_count(0)
    room.say(seconds=200)
    speak(room, "2", "Later.")
    expect_passages(page, ("Speaker 2", "Later."))
    with room.lock:
        room.send(MeetingEnd, roster=room.timeline.roster())
        room.meeting = None
    expect(page.locator("#detail")).to_contain_text("Its words are written down")
    assert "Later." not in page.content()


def test_every_screen_says_when_words_are_written_down(page, room, display):
    room.send_state()
    page.goto(display.url)
    expect(page.locator("#writing")).to_have_text("Words are written down")
    expect(page.locator("#writing")).to_be_visible()
    room.audio = "paused"
    room.send_state()
    expect(page.locator("#writing")).to_have_text("Captions are on")
    room.facts.clear()
    room.send_state()
    expect(page.locator("#writing:visible, #captions:visible")).to_have_count(0)


def test_the_end_of_a_long_line_and_its_name_can_be_read_on_every_screen(page, room, display):
    gather(room, ["Christopher Johnson", "Alexandra Papadopoulos", "李明", "Mohammed Al-Rashid", None, None])
    put_on_call(room, "3")
    speak(room, "3", "我们下周再讨论这个问题。")
    speak(room, "2", LONG, 25)
    page.goto(display.link)
    expect(page.locator(".passage")).to_have_count(2)
    for screen, (width, height) in SCREENS.items():
        resize(page, width, height)
        assert unreadable(page) == [], screen
        words = page.locator(".words").last
        assert words.evaluate(ENDS_IN_SIGHT)[1] and page.locator(".passage bdi").last.is_visible(), screen
        assert page.locator("#writing").is_visible() and page.locator(".row").count() >= 2, screen
        size = float(style(words, "fontSize").removesuffix("px"))
        assert size >= (18 if "phone" in screen else 0.04 * min(width, height)), screen
        assert words.bounding_box()["height"] > 2 * size, screen
    room.audio = "paused"
    put_on_call(room, audio="paused")
    expect(page.locator("#resume")).to_be_visible()
    for screen in ("small phone on its side", "small phone", "tablet", "1080p"):
        resize(page, *SCREENS[screen])
        assert unreadable(page) == [], screen


def test_a_long_line_leaves_room_for_someone_who_is_still_talking(page, room, display):
    speak(room, "1", "and if I may just finish", final=False)
    speak(room, "2", LONG, 25)
    page.goto(display.url)
    expect(page.locator(".passage:visible bdi")).to_have_text(["Speaker 1", "Speaker 2"])
    assert [words.evaluate(ENDS_IN_SIGHT) for words in page.locator(".words").all()] == [
        [True, True],
        [False, True],
    ]
    assert unreadable(page) == []


def test_the_overlay_has_only_the_name_and_the_caption_on_a_transparent_ground(page, room, display):
    gather(room, ["Ana", "<b>Ben"])
    page.goto(f"{display.url}?view=overlay#token={display.token}")
    expect_passages(page, ("<b>Ben", ""))
    assert page.locator("body").inner_text().split() == ["B", "<b>Ben"]
    corner = {"x": 0, "y": 0, "width": 1920, "height": 800}
    blank = page.context.new_page().screenshot(omit_background=True, clip=corner)
    assert page.screenshot(omit_background=True, clip=corner) == blank

    speak(room, "2", LONG, 25)
    take_floor(room, "1", seconds=1)
    expect_passages(page, ("<b>Ben", LONG), ("Ana", ""))
    assert page.locator(".words").first.evaluate(ENDS_IN_SIGHT) == [False, True]
    assert unreadable(page) == []
    room.say("1", seconds=5)
    expect_passages(page, ("Ana", ""))
    room.say("unknown", seconds=1)
    expect_passages(page)
    room.say("1")
    expect_passages(page, ("Ana", ""))
    room.audio = "paused"
    room.send_state()
    expect_passages(page)
