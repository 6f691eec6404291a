"""Every screen shows whole names in text that can be read, and counts the rows that it has no room for."""

import re

import pytest
from playwright.sync_api import expect

from talkstick_protocol import Sample
from tests.display.looking import SCREENS, resize, row, style, unreadable
from tests.support.display import gather, put_on_call, take_floor

FULL_NAMES = [
    "Christopher Johnson",
    "Elizabeth Thompson",
    "Mohammed Al-Rashid",
    "Priya Subramanian",
    "Alexandra Papadopoulos",
    "Wolfgang Zimmermann",
    "Guadalupe Hernández",
    "Oluwaseun Adeyemi",
]
ODD_NAMES = [
    "Maria",
    "W" * 80,
    "李明",
    "محمد عبد الرحمن",
    "अनुराधा शर्मा",
    "Александра Воскресенская-Преображенская",
]
WALLS = ["1080p", "4K", "portrait"]


@pytest.fixture(autouse=True)
def _long_room_name(room):
    short, room.room = room.room, "Fourth floor boardroom, east wing"
    yield
    room.room = short


def size(locator):
    return float(style(locator, "fontSize").removesuffix("px"))


def screens(page):
    for screen, (width, height) in SCREENS.items():
        resize(page, width, height)
        yield screen


def counted(page):
    """The rows, and those that the notice says have none."""
    notice = page.locator("#more")
    more = int(re.match(r"\d+", notice.inner_text())[0]) if notice.is_visible() else 0
    return page.locator(".row").count(), more


@pytest.mark.parametrize(("count", "call"), [(4, False), (8, False), (8, True)])
def test_full_names_are_whole_and_large_enough_on_every_screen(page, room, display, count, call):
    gather(room, FULL_NAMES[:count], [4000])
    if call:
        put_on_call(room, "1", "3", "5")
    take_floor(room, "1", "3", seconds=1)
    page.goto(display.link)
    expect(page.locator(".chip bdi")).to_have_text(FULL_NAMES[2])
    expect(page.locator("#controls")).to_be_visible()
    for screen in screens(page):
        assert unreadable(page) == [], screen
        rows, more = counted(page)
        assert rows + more == count and rows >= (4 if "small" in screen else count), screen
        assert set(page.locator(".row .name").all_inner_texts()) <= set(FULL_NAMES)
        name = size(row(page, 1).locator(".name"))
        assert name >= (0.03 * min(SCREENS[screen]) if screen in WALLS else 15), screen
        assert size(page.locator("#headline")) >= 1.4 * name, screen


@pytest.mark.parametrize(
    "damage",
    [
        ".row .name { width: 5em; overflow: hidden; white-space: nowrap; text-overflow: ellipsis }",
        ".row .name { width: 2em }",
        ".chip bdi { font-size: 9px }",
        "#roster { max-height: 9rem }",
        "#headline { white-space: nowrap; font-size: 20rem; max-width: none }",
        "#place { margin-left: -5em }",
    ],
    ids=["cut", "broken", "tiny", "hidden row", "too wide", "overlap"],
)
def test_the_judge_of_these_tests_sees_each_kind_of_fault(page, room, display, damage):
    gather(room, FULL_NAMES[:4])
    take_floor(room, "1", "3", seconds=1)
    page.goto(display.url)
    expect(page.locator(".chip")).to_be_visible()
    assert unreadable(page) == []
    page.evaluate("(rule) => document.styleSheets[1].insertRule(rule)", damage)
    assert unreadable(page) != []


def test_a_crowd_with_any_names_fits_and_whoever_has_no_row_is_counted_and_can_be_seen(page, room, display):
    gather(room, [*ODD_NAMES, *[None] * 19], [4000])
    take_floor(room, "2", "1", "6", seconds=1)
    page.goto(display.link)
    expect(page.locator(".chip")).to_have_count(2)
    for screen in screens(page):
        assert unreadable(page) == [], screen
        assert sum(counted(page)) == 25 and counted(page)[0] >= 2, screen
    take_floor(room, "7", seconds=1)
    expect(row(page, 7)).to_be_visible()
    page.click("#more")
    expect(page.locator("#all .entry")).to_have_count(25)
    assert unreadable(page) == []


def test_a_wall_has_rows_for_twenty_who_all_look_different(page, room, display):
    gather(room, [None] * 20)
    page.goto(display.url)
    expect(page.locator(".row")).to_have_count(20)
    for screen, columns in [("portrait", 1), ("4K", 2), ("portrait", 1), ("1080p", 2)]:
        resize(page, *SCREENS[screen])
        assert (counted(page), page.locator(".column").count()) == ((20, 0), columns)
        assert page.locator(".row .badge").all_inner_texts() == [str(number + 1) for number in range(20)]
    looks = page.locator(".row .badge").evaluate_all(
        "all => all.map(getComputedStyle).map(s => s.backgroundColor + s.borderRadius + s.clipPath)"
    )
    assert len(set(looks)) == 20


def test_messages_and_the_sample_banner_fit_beside_the_rows(page, room, display):
    gather(room, FULL_NAMES)
    page.goto(display.link)
    sample = Sample(name=FULL_NAMES[4], seconds=15, left_seconds=12)
    for room.audio, room.facts["sample"] in [("paused", None), ("stalled", None), ("silent", sample)]:
        room.send_state()
        expect(page.locator("body")).to_have_attribute("data-status", room.audio)
        for screen in screens(page):
            assert (unreadable(page), sum(counted(page))) == ([], 8), (room.audio, screen)
