import json
import math
import subprocess
import sys

import pytest

from talkstick.display.view import WINDOW_SECONDS, RoomView
from talkstick_protocol import MeetingEnd, NoFeed, Restart, SpeakerLabel, State

ENVELOPE = {"room": "r", "meeting": "m", "seq": 1, "time": "2030-01-01T09:00:00Z"}


def listening():
    view = RoomView()
    view.apply(State(**ENVELOPE, at=0, audio="ok"))
    return view


def say(view, at, *speakers):
    view.apply(SpeakerLabel(**ENVELOPE, at=at, start=at, speakers=speakers, confidence=1))


def test_overlap_counts_for_both_and_does_not_break_a_turn():
    view = listening()
    for at, *speakers in [(0, "1"), (6, "2", "1"), (8, "1"), (10, "unknown"), (12,)]:
        say(view, at, *speakers)
    roster = [(e["seconds"], e["share"], e["spans"]) for e in view.render()["meeting"]["roster"]]
    assert roster == [(10, 10 / 12, [[0, 10]]), (2, 2 / 12, [[6, 8]])]


def test_a_view_does_not_grow_with_the_meeting():
    view, sizes = listening(), []
    for at in range(10_001):
        say(view, at, str(at % 4))
        if at in (1_200, 10_000):
            sizes.append(len(json.dumps(view.render())))
    roster = view.render()["meeting"]["roster"]
    assert math.isclose(*sizes, rel_tol=0.02)
    assert sum(len(entry["spans"]) for entry in roster) == WINDOW_SECONDS
    assert [entry["seconds"] for entry in roster] == [2500] * 4


@pytest.mark.parametrize(
    ("item", "status"),
    [
        (MeetingEnd(**ENVELOPE, at=9, roster=[]), "ok"),
        (NoFeed("e", "gone"), "nofeed"),
        (Restart("e"), "nofeed"),
        (State(**ENVELOPE | {"meeting": None}, at=0, audio="ok", stopping=True), "stopping"),
    ],
)
def test_nobody_is_shown_once_the_meeting_or_the_feed_is_over(item, status):
    view = listening()
    say(view, 1, "1")
    view.apply(item)
    assert (view.render()["status"], view.render()["meeting"]) == (status, None)


def test_the_display_knows_the_daemon_only_through_the_protocol():
    code = "import sys, talkstick.display.server; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    parts = {name.split(".")[1] for name in loaded if name.startswith("talkstick.")}
    assert parts == {"display", "errors", "formats"}
