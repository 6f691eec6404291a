"""Users name, merge and assign, and the engine does not undo it."""

import random

import pytest

from talkstick.engine.interface import Label, Merge, Name, Revise
from talkstick.errors import SettingsError
from talkstick_protocol import Timeline
from tests.meetings.stage import Stage


@pytest.fixture
def stage():
    """The meeting begins at the engine's 100 s."""
    stage = Stage()
    for seconds, *speakers in [(100,), (5, "1"), (1,), (4, "2"), (2, "2", "3"), (3, "3")]:
        stage.say(seconds, *speakers)
    yield stage
    subscriber = Timeline.of(stage.events)
    subscriber.advance(stage.timeline.at)
    assert subscriber.turns() == stage.timeline.turns()


def test_a_given_name_outranks_recognition_and_takes_nobody_elses_away(stage):
    stage.decide(Name, "3", "Maria")
    stage.correct("name", "2", "maria")
    stage.decide(Name, "2", "Ola")
    assert stage.names() == {"1": None, "2": "maria", "3": "Maria"}
    stage.decide(Merge, "2", "1")
    assert stage.names() == {"1": "maria", "3": "Maria"}
    stage.correct("name", "2", None)
    assert stage.names() == {"1": None, "3": "Maria"}


def test_a_merge_holds_whatever_the_engine_says_later(stage):
    stage.decide(Name, "3", "Maria")
    stage.correct("merge", "3", "2")
    assert [(each.speaker, each.name, each.seconds) for each in stage.timeline.roster()][1:] == [
        ("2", "Maria", 9)
    ]
    assert [event.speakers for event in stage.say(2, "3") if event.type == "speaker.label"] == [("2",)]
    stage.decide(Revise, 103, 115, ("4",))
    assert stage.decide(Merge, "2", "3") == []
    assert stage.turns() == [(0, 3, "1"), (3, 6, "4"), (6, 17, "2")]
    assert stage.names()["2"] == "Maria"


def test_the_engine_learns_of_a_merge_once_a_quick_undo_is_past(stage):
    stage.correct("merge", "3", "2")
    stage.say(59, "1")
    assert stage.engine.taught == []
    stage.say(1, "1")
    assert stage.engine.taught == [Merge(175, "3", "2")]
    stage.correct("merge", "1", "2")
    stage.correct("assign", 0, 5, "new")
    assert stage.engine.taught[1:] == [Merge(175, "1", "2"), Revise(175, 100, 105, ("A",))]


def test_the_speech_in_a_stretch_changes_hands_and_its_pauses_stay(stage):
    stage.correct("assign", 4, 11, "3")
    expected = [(0, 4, "1"), (4, 5, "3"), (6, 11, "3"), (11, 12, "2", "3"), (12, 15, "3")]
    assert stage.turns() == expected
    assert [entry.seconds for entry in stage.timeline.roster()] == [4, 1, 10]
    assert stage.engine.taught[0] == Revise(115, 104, 105, ("3",))
    assert stage.decide(Revise, 104, 111, ("1",)) == stage.decide(Merge, "3", "1") == []
    assert stage.turns() == expected


def test_one_speakers_part_and_someone_new(stage):
    stage.correct("assign", 0, 99, "new", "2")
    stage.correct("assign", 4.2, 5.8, "new")
    assert stage.turns() == [(0, 4.2, "1"), (4.2, 5, "B"), (6, 10, "A"), (10, 12, "A", "3"), (12, 15, "3")]
    assert list(stage.names()) == ["1", "3", "A", "B"]


def test_a_label_does_not_reach_back_into_a_correction(stage):
    stage.correct("assign", 12, 14.5, "1")
    stage.decide(Label, 113.5, ("2",), 0.9)
    assert stage.turns()[-2:] == [(12, 14.5, "1"), (14.5, 15, "2")]


def test_the_engine_does_not_merge_two_people_whom_users_have_named(stage):
    stage.correct("name", "1", "Ann")
    stage.decide(Name, "2", "Bob")
    assert stage.decide(Merge, "1", "2") == []
    stage.correct("merge", "1", "2")
    assert stage.names() == {"2": "Bob", "3": None}


@pytest.mark.parametrize(
    ("correction", "cause"),
    [
        (("name", "7", "Maria"), r"no speaker '7'\. It has: 1, 2, 3"),
        (("merge", "1", "1"), "one already"),
        (("merge", "unknown", "1"), "no speaker"),
        (("assign", 5, 5, "1"), "must end after"),
        (("assign", 15, 20, "1"), "runs from 0:00 to 0:15"),
        (("assign", 5.2, 5.8, "1"), "Nobody speaks from 0:05.2 to 0:05.8"),
        (("undo",), "no merge or assignment"),
        (("assign", 0, 5, "9"), "no speaker"),
        (("assign", 0, 5, "3", "2"), "2 says nothing"),
    ],
)
def test_a_correction_that_does_not_fit_changes_nothing(stage, correction, cause):
    before = stage.timeline.record()
    with pytest.raises(SettingsError, match=cause):
        stage.correct(*correction)
    assert (stage.timeline.record(), stage.engine.taught) == (before, [])


@pytest.mark.parametrize("seed", range(5))
def test_revisions_change_every_second_but_those_that_were_assigned(seed):
    chance, stage = random.Random(seed), Stage()
    for speaker in "123":
        stage.say(20, speaker)
    expected, assigned = [speaker for speaker in "123" for _ in range(20)], set()
    for _ in range(100):
        start = chance.randrange(59)
        end, speaker = min(60, start + chance.randint(1, 6)), chance.choice(expected)
        if by_hand := chance.random() < 0.15:
            stage.correct("assign", start, end, speaker)
            assigned |= {*range(start, end)}
        else:
            stage.decide(Revise, start, end, (speaker,))
        for second in range(start, end):
            expected[second] = speaker if by_hand or second not in assigned else expected[second]
        assert [who for a, b, who in stage.turns() for _ in range(round(b - a))] == expected
