"""The page in Chromium, fed by the real server from a scripted room."""

import json
import re
import signal

import pytest
from playwright.sync_api import expect

from talkstick_protocol import SpeakerFloor, SpeakerMerge, SpeakerName, SpeakerRevise, commands
from tests.display.looking import row, stop_the_clock, style
from tests.support.daemon import wait_until
from tests.support.display import gather, put_on_call, take_floor

# The parts of the lane that are filled, in seconds before now.
FILLED = """(lane, seconds) => seconds.filter((s) => lane.isPointInFill(new DOMPoint(-s, 0.5)))"""
WATCH = """() => {
  window.seen = new Set();
  const note = () => seen.add(stage.innerText + stage.className);
  new MutationObserver(note).observe(stage, { subtree: true, childList: true, attributes: true });
  note();
}"""


def test_it_shows_who_speaks_and_the_roster_and_loads_nothing_from_elsewhere(page, room, display):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(display.link)
    room.say("unknown")
    expect(page.locator("#headline")).to_have_text("Someone is speaking")
    take_floor(room, "1", seconds=65)
    room.say("1", "2", seconds=25)
    expect(page.locator("#headline")).to_have_text("Speaker 1")
    expect(page.locator(".chip bdi")).to_have_text("Speaker 2")
    expect(page.locator(".row .time")).to_have_text(["1:30", "0:25"])
    expect(page.locator(".row .share")).to_have_text(["78%", "22%"])
    expect(page.locator('.row[aria-current="true"]')).to_have_count(2)
    assert asked and all(url.startswith(display.url) for url in asked)


def test_revisions_merges_and_names_change_history_and_totals_and_outlast_a_reload(page, room, display):
    page.goto(display.link)
    for speaker in "123":
        room.say(speaker, seconds=10)
    room.say()
    expect(page.locator(".row .time")).to_have_text(["0:10"] * 3)
    colour = style(row(page, 3).locator(".badge"), "backgroundColor")
    room.send(SpeakerRevise, start=0, end=4, speakers=["3"])
    room.send(SpeakerName, speaker="2", name="Maria")
    room.send(SpeakerMerge, source="2", into="1")
    for _ in ("live", "reloaded"):
        expect(page.locator(".row .name")).to_have_text(["Maria", "Speaker 3"])
        expect(page.locator(".row .time")).to_have_text(["0:16", "0:14"])
        lanes = [row(page, s).locator("path").evaluate(FILLED, [28, 22, 15, 5]) for s in "13"]
        assert lanes == [[22, 15], [28, 5]]
        assert style(row(page, 3).locator(".badge"), "backgroundColor") == colour
        page.reload()


def test_the_large_name_follows_the_floor_and_nothing_else(page, room, display):
    gather(room, [None] * 4)
    take_floor(room, "1", seconds=1)
    stop_the_clock(page, display.link)
    expect(page.locator("#headline")).to_have_text("Speaker 1")
    page.evaluate(WATCH)
    lane = row(page, 1).locator("path")
    for speakers in ([], ["1", "unknown"], ["2"], ["3"], ["4"], ["1"]):
        before = lane.get_attribute("d")
        room.say(*speakers, seconds=0.1)
        expect(lane).not_to_have_attribute("d", before)
        page.clock.run_for(100)
    assert page.evaluate("seen.size") == 1
    room.say("2", "1")
    expect(page.locator(".chip bdi")).to_have_text("Speaker 2")
    expect(page.locator("#headline")).to_have_text("Speaker 1")
    room.send(SpeakerFloor, speaker="2", start=room.at)
    expect(page.locator("#headline")).to_have_text("Speaker 2")  # with the page's clock still stopped
    expect(page.locator(".chip bdi")).to_have_text("Speaker 1")

    box = row(page, 1).locator("svg").get_attribute("viewBox")
    page.clock.run_for(300)
    assert row(page, 1).locator("svg").get_attribute("viewBox") != box, "the lanes scroll between events"

    # Silence dims the name; only the daemon takes it away.
    before = lane.get_attribute("d")
    room.say(seconds=0.3)
    expect(lane).not_to_have_attribute("d", before)
    page.clock.run_for(1500)
    expect(page.locator("#stage")).to_have_class("speaker faded")
    take_floor(room)
    expect(page.locator("#headline")).to_have_text("Nobody is speaking")


def test_a_voice_that_is_not_placed_dims_the_name_and_is_called_someone_only_after_a_second(
    page, room, display
):
    gather(room, ["Ana"])
    stop_the_clock(page, display.link)
    expect(page.locator("#stage")).to_have_class("speaker")
    room.say("unknown", seconds=0.1)
    expect(page.locator("#stage")).to_have_class("speaker faded")
    take_floor(room)
    expect(page.locator("#stage")).to_have_class("message")
    page.clock.run_for(1500)
    lane = row(page, 1).locator("path")
    before = lane.get_attribute("d")
    room.say("unknown", seconds=0.1)
    expect(lane).not_to_have_attribute("d", before)
    page.clock.run_for(800)
    expect(page.locator("#headline")).to_have_text("Nobody is speaking")
    page.clock.run_for(400)
    expect(page.locator("#headline")).to_have_text("Someone is speaking")


def test_someone_who_dials_in_and_then_walks_in_counts_for_each_side_in_turn(page, room, display):
    gather(room, ["Ana", "Ben"], [40, 40])
    put_on_call(room, "2")
    room.on_call.clear()
    room.timeline.locate("2", remote=False, channel=None)
    take_floor(room, "2", seconds=20)
    page.goto(display.url)
    expect(page.locator("#sides")).to_have_text("Room 60% · Call 40%")
    expect(page.locator(".remote:visible")).to_have_count(0)


def test_the_words_on_the_spread_of_talk_stand_beside_its_figures(page, room, display):
    gather(room, [None] * 2, [75, 25])
    page.goto(display.url)
    expect(page.locator(".row .share")).to_have_text(["75%", "25%"])
    expect(page.locator("#spread")).to_have_text("One voice has most of the talk")
    first, second = (part.bounding_box()["width"] for part in page.locator("#shares i").all())
    assert first / second == pytest.approx(3, rel=0.02)


def test_a_call_shows_who_is_on_it_their_share_and_that_it_is_listened_to(page, room, display):
    gather(room, ["Ana", "Ben", "Cho"], [60, 10, 30])
    page.goto(display.url)
    expect(page.locator("#headline")).to_have_text("Cho")
    expect(page.get_by_text("call").locator("visible=true")).to_have_count(0)
    put_on_call(room, "2", "3")
    expect(page.locator("#status")).to_have_text("Listening to the room and the call")
    expect(page.locator(".row:has(.remote:visible) .name")).to_have_text(["Ben", "Cho"])
    expect(page.locator("#now .remote")).to_be_visible()
    expect(page.locator("#sides")).to_have_text("Room 60% · Call 40%")

    # Either side goes on without the other.
    room.audio = "missing"
    room.send_state()
    expect(page.locator("#about [role=status]:visible")).to_have_text(
        ["No microphone", "Listening to the call"]
    )
    expect(page.locator("#headline")).to_have_text("Cho")
    room.audio = "ok"
    put_on_call(room, audio="missing")
    expect(page.locator("#about [role=status]:visible")).to_have_text(
        ["Listening", "The call cannot be heard"]
    )
    room.audio = "paused"
    put_on_call(room, audio="paused")
    expect(page.locator("#about [role=status]:visible")).to_have_text(["Paused"])


def test_each_state_of_the_microphone_is_plain_and_names_no_speaker(page, room, display):
    take_floor(room, "1", seconds=5)
    page.goto(display.url)
    for room.audio, status, headline in [
        ("paused", "Paused", "Paused"),
        ("missing", "No microphone", "No microphone"),
        ("stalled", "No microphone", "Microphone not responding"),
        ("silent", "Listening, no sound", "No sound"),
        ("ok", "Listening", "Speaker 1"),
    ]:
        room.send_state()
        expect(page.locator("#status")).to_have_text(status)
        expect(page.locator("#headline")).to_have_text(headline)
    room.facts["stopping"] = True
    room.send_state()
    expect(page.locator("#status")).to_have_text("Stopping")


def test_a_frozen_server_shows_as_no_feed_and_catches_up(page, room, display):
    take_floor(room, "1", seconds=5)
    page.goto(display.url)
    expect(page.locator("#headline")).to_have_text("Speaker 1")
    display.process.send_signal(signal.SIGSTOP)
    try:
        take_floor(room, "2", seconds=7)
        expect(page.locator("#headline")).to_have_text("No feed")
        expect(page.locator("#board")).to_be_hidden()
    finally:
        display.process.send_signal(signal.SIGCONT)
    expect(page.locator("#headline")).to_have_text("Speaker 2")
    expect(page.locator(".row .time")).to_have_text(["0:05", "0:07"])


def test_light_and_dark_follow_the_system_until_chosen_and_keep_their_contrast(page, room, display):
    def luminance(colour):
        parts = [int(part) / 255 for part in re.findall(r"\d+", colour)]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in parts]
        return 0.05 + 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    gather(room, [None] * 8)
    page.goto(display.url)
    expect(page.locator(".row")).to_have_count(8)
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        expect(page.locator("html")).to_have_css("color-scheme", theme)
        panel = style(page.locator("#board"), "backgroundColor")
        pairs = [(style(page.locator(text).first, "color"), panel) for text in (".name", ".time", "#status")]
        pairs += page.locator(".row .badge").evaluate_all(
            "all => all.map(getComputedStyle).map(s => [s.color, s.backgroundColor])"
        )
        assert min(max(map(luminance, pair)) / min(map(luminance, pair)) for pair in pairs) >= 4.5
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_a_name_stays_text_on_the_page_and_in_its_downloads(page, room, display):
    name = "=<img src=x onerror=\"boom()\"> & 'co'"
    take_floor(room, "1", seconds=5)
    room.send(SpeakerName, speaker="1", name=name)
    page.goto(display.link)
    expect(page.locator("#headline")).to_have_text(name)
    expect(page.locator(".row .name")).to_have_text(name)
    expect(page.locator("img")).to_have_count(0)
    texts = {}
    page.click("#end")
    page.get_by_text("End it").click()
    for form in ("csv", "vtt", "json", "rttm", "svg"):
        with page.expect_download() as download:
            page.click(f'button[value="record.{form}"]')
        assert re.fullmatch(rf"meeting-[\d-]+\.{form}", download.value.suggested_filename)
        texts[form] = download.value.path().read_text()
    assert json.loads(texts["json"])["speakers"][0]["name"] == name
    assert texts["csv"].startswith("\ufeff") and "\"'=<img" in texts["csv"]
    assert texts["rttm"].startswith("SPEAKER") and len(texts["rttm"].split()) == 10
    # The browser's own parser is the judge of WebVTT.
    blank = page.context.new_page()
    cues = blank.evaluate(
        """text => new Promise((resolve) => {
          const track = document.createElement("video").appendChild(document.createElement("track"));
          track.src = URL.createObjectURL(new Blob([text]));
          track.track.mode = "hidden";
          const read = (cue) => [cue.endTime, cue.getCueAsHTML().textContent];
          track.onload = () => resolve([...track.track.cues].map(read));
        })""",
        texts["vtt"],
    )
    assert cues == [[5, name]]


def test_only_the_link_brings_controls_and_its_token_leaves_the_address_bar(page, room, display):
    take_floor(room, "1", seconds=5)
    page.goto(display.url)
    expect(row(page, 1)).to_be_disabled()
    expect(page.locator("#controls")).to_be_hidden()
    page.goto(display.link)
    expect(row(page, 1)).to_be_enabled()
    assert page.url == display.url
    room.send(SpeakerName, speaker="1", name="Maria")
    page.reload()
    page.get_by_label("Speaking now").get_by_text("Maria").click()
    page.get_by_text("Remove name").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert room.commands == [
        commands.NameSpeaker(speaker="1", name=None, meeting=room.meeting, seen={"1": "Maria"})
    ]


def test_a_viewer_from_elsewhere_is_told_to_get_the_link(page, room, display):
    page.set_extra_http_headers({"X-Forwarded-For": "192.0.2.9"})
    page.goto(display.url)
    expect(page.locator("#headline")).to_have_text("This screen needs its link")
    expect(page.locator("#detail")).to_contain_text("Ask whoever looks after this room")


def test_an_old_link_takes_nothing_from_a_screen_that_has_a_good_token(page, room, display):
    page.goto(display.link)
    expect(page.locator("#controls")).to_be_visible()
    for headers in ({}, {"X-Forwarded-For": "192.0.2.9"}):
        page.set_extra_http_headers(headers)
        page.goto("about:blank")
        page.goto(f"{display.url}#token={'x' * 43}")
        expect(page.locator("#controls")).to_be_visible()
        assert (page.url, page.evaluate("localStorage.token")) == (display.url, display.token)


def test_a_tap_on_the_theme_outlasts_a_reload_of_the_kiosk_but_not_a_new_setting(page, display):
    page.goto(f"{display.url}?theme=dark")
    page.click("#theme")
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "light")
    page.click("#theme")
    page.goto(f"{display.url}?theme=light")
    expect(page.locator("html")).to_have_css("color-scheme", "light")


def test_the_page_reloads_itself_after_an_upgrade(page, display):
    versions, loads = iter([1, 2, 2]), []

    def server(socket):
        message = {"controls": False, "view": {"status": "paused", "meeting": None}}
        socket.on_message(
            lambda _: (e := next(versions, 0)) and socket.send(json.dumps(message | {"version": e}))
        )

    page.route_web_socket("**/live", server)
    page.on("domcontentloaded", lambda _: loads.append(1))
    page.goto(display.url)
    wait_until(lambda: page.wait_for_timeout(50) or len(loads) == 2)
    expect(page.locator("#status")).to_have_text("Paused")
