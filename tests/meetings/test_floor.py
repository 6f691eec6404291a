"""`speaker.floor`."""

import random
from itertools import pairwise

import pytest

from talkstick.engine.interface import Merge
from talkstick_protocol import Timeline
from tests.meetings.stage import Stage


def floors(stage):
    return [(event.at, event.speaker, event.start) for event in stage.events if event.type == "speaker.floor"]


def played(*script):
    stage = Stage()
    for seconds, *speakers in script:
        stage.say(seconds, *speakers)
    return stage


def test_after_a_pause_the_floor_follows_the_label_at_once():
    assert floors(played((5, "1"), (0.5,), (5, "2"))) == [(0.55, "1", 0), (6.05, "2", 5.5)]


@pytest.mark.parametrize(
    "between",
    [
        [(0.2, "2")],
        [(0.8, "1", "2")],
        [(0.1,), (0.2, "2"), (0.2,)],
        [(4, "2", "1")],
        [(2.5,)],
        [(1, "unknown")],
        [(1,), (0.2, "2"), (0.1,)],
    ],
)
def test_an_interjection_an_overlap_or_a_breath_takes_no_floor(between):
    assert floors(played((5, "1"), *between, (5, "1"))) == [(0.55, "1", 0)]


def test_a_short_reply_that_is_labelled_promptly_takes_no_floor():
    stage = played((5, "1"))
    stage.say(0.4, "2", lag=0.1)
    stage.say(5, "1", lag=0.1)
    assert floors(stage) == [(0.55, "1", 0)]


def test_whoever_cuts_in_gets_it_once_the_holder_has_stopped():
    assert floors(played((5, "1"), (5, "2")))[1:] == [(5.55, "2", 5)]
    assert floors(played((5, "1"), (3, "1", "2"), (5, "2")))[1:] == [(8.45, "2", 5)]


def test_it_is_given_up_in_silence_to_an_unplaced_voice_and_at_the_end():
    assert floors(played((5, "1"), (9,)))[1:] == [(8, None, 5)]
    assert floors(played((5, "1"), (9, "unknown")))[1:] == [(6.5, None, 5)]
    stage = played((5, "1"))
    stage.end()
    assert floors(stage)[1:] == [(5, None, 5)]


def test_it_follows_a_merge():
    stage = played((5, "1"), (5, "2"))
    stage.decide(Merge, "2", "1")
    assert stage.room.state(audio="ok").floor == "1"
    stage.say(1, "1")
    assert floors(stage)[2:] == [(10, "1", 5)]


@pytest.mark.parametrize("seed", range(5))
def test_whatever_the_labels_it_names_a_speaker_and_at_most_once_a_second(seed):
    chance, stage = random.Random(seed), Stage()
    for _ in range(500):
        stage.say(
            chance.choice([0.1, 0.2, 0.4, 0.9, 2, 4]),
            *chance.sample(["1", "2", "3", "unknown"], chance.randrange(3)),
        )
    named = [at for at, speaker, _ in floors(stage) if speaker]
    assert len(named) > 30
    assert min(later - earlier for earlier, later in pairwise(named)) >= 1
    assert all(earlier.at <= later.at for earlier, later in pairwise(stage.events))
    assert all(earlier[1] != later[1] for earlier, later in pairwise(floors(stage)))
    timeline = Timeline()
    for event in stage.events:
        timeline.apply(event)
        assert event.type != "speaker.floor" or event.speaker in {None, *timeline.speakers} - {"unknown"}
