"""The side of a call belongs to the turn, and a direction to the speaker."""

import pytest

from talkstick.engine.interface import Merge, Origin, Revise
from talkstick_protocol import Timeline
from tests.meetings.stage import Stage


@pytest.mark.parametrize("pair", [("2", "3"), ("3", "2")])
@pytest.mark.parametrize("by_hand", [False, True])
def test_someone_who_dials_in_and_then_walks_in_was_on_the_call_at_first(pair, by_hand):
    stage, person = Stage(), pair[1]
    stage.decide(Origin, "2", True)
    for seconds, speaker in [(30, "1"), (40, "2"), (20, "3")]:
        stage.say(seconds, speaker)
    stage.correct("merge", *pair) if by_hand else stage.decide(Merge, *pair)
    stage.say(10, "3")
    stage.decide(Revise, 28, 30, ("2",))
    late = Timeline.of(stage.room.history())
    for timeline in (stage.timeline, late, Timeline.restore(stage.timeline.record())):
        assert [(turn.end, turn.remote) for turn in timeline.turns()] == [
            (28, ()),
            (70, (person,)),
            (100, ()),
        ]
        entry = timeline.entry(person)
        assert (entry.seconds, entry.remote_seconds, entry.remote) == (72, 42, False)
    stage.say(5, "2")
    assert (stage.timeline.entry(person).remote, stage.room.state(audio="ok").remote) == (True, (person,))


def test_speech_that_changes_hands_stays_on_its_side():
    stage = Stage()
    stage.decide(Origin, "2", True)
    stage.say(5, "1")
    stage.say(5, "2")
    stage.correct("assign", 8, 10, "1")
    stage.correct("assign", 5, 6, "new")
    assert [(each.remote_seconds, each.seconds) for each in stage.timeline.roster()] == [
        (2, 7),
        (2, 2),
        (1, 1),
    ]
    assert stage.timeline.entry("A").remote


def test_the_roster_and_the_floor_have_the_latest_direction():
    stage = Stage()
    for azimuth in (90, 200):
        stage.decide(Origin, "1", False, None, azimuth)
        floors = [event for event in stage.say(5, "1") if event.type == "speaker.floor"]
        assert [floor.azimuth for floor in floors] == [azimuth]
        assert stage.room.state(audio="ok").roster[0].azimuth == azimuth
        assert [event.azimuth for event in stage.say(5) if event.type == "speaker.floor"] == [None]
