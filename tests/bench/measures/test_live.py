"""Cases worked out by hand."""

from math import inf

import pytest

from bench.measures import live
from bench.measures.timelines import Reference
from talkstick.engine.interface import Label
from talkstick.formats.rttm import Turn

PEOPLE = {"1": "ann", "2": "bob"}
OPENING = [Turn(0, 6, "ann"), Turn(6, 12, "bob")]


def label(at, *speakers, start=None, confidence=1.0):
    return Label(at, at if start is None else start, speakers, confidence)


@pytest.mark.parametrize(
    ("decisions", "expected"),
    [
        ([label(13.4, "1", start=13)], 0.4),
        ([label(13.2, "unknown"), label(13.3, "2"), label(13.9, "2", "1")], 0.9),
        ([label(17, "1")], 4.0),
        ([label(17.1, "1")], inf),
        ([label(13.1, "3")], inf),
        ([label(0.1, "1")], inf),
    ],
)
def test_time_runs_until_a_label_names_the_person(decisions, expected):
    reference = Reference([*OPENING, Turn(13, 16, "ann")], 20)
    assert live.times_to_label(decisions, reference, PEOPLE) == [pytest.approx(expected)]


@pytest.mark.parametrize(
    "turns",
    [
        [*OPENING, Turn(13, 14.4, "ann")],
        [*OPENING, Turn(11.9, 16, "ann")],
        [*OPENING, Turn(13, 16, "bob")],
        [Turn(0, 4.9, "ann"), Turn(6, 12, "bob"), Turn(13, 16, "ann")],
    ],
    ids=["short", "starts in overlap", "same person", "not heard for 5 s"],
)
def test_some_turns_are_not_timed(turns):
    assert live.times_to_label([label(13.4, "1", "2")], Reference(turns, 20), PEOPLE) == []


def test_a_turn_on_every_limit_is_timed():
    turns = [Turn(0, 2.1, "ann"), Turn(3, 5.9, "ann"), Turn(6, 14.9, "bob"), Turn(14.9, 16.4, "ann")]
    assert live.times_to_label([label(15, "1")], Reference(turns, 20), PEOPLE) == [pytest.approx(0.1)]


def test_percentiles_keep_infinite_times():
    assert live.percentiles([*range(1, 10), inf]) == {"median": 5, "p90": 9, "p99": inf, "max": inf}


def test_flicker_ignores_silence_unknown_and_second_speakers():
    shown = [("1",), (), ("1",), ("unknown",), ("1", "2"), ("2",), ("1",), ("unknown",), ("2",)]
    decisions = [label(at, *speakers) for at, speakers in enumerate(shown)]
    reference = Reference([*OPENING, Turn(13, 14, "bob"), Turn(15, 16, "ann")], 20)
    assert live.flicker(decisions, reference) == live.Flicker(shown=3, true=2)


def test_a_label_is_judged_on_the_stretch_that_it_claims():
    decisions = [
        label(0.2, "1", start=0, confidence=0.9),
        label(3.3, "2", start=3, confidence=0.3),
        label(3.5, "1", start=3, confidence=0.8),
        label(6.2, "unknown", start=6),
        label(7, "3", start=6, confidence=0.5),
        label(12, start=12),
    ]
    judged = live.calibration(decisions, Reference(OPENING, 13), PEOPLE)
    assert judged == live.Calibration((0.9, 0.3, 0.8, 0.5), (True, False, True, False))


def test_confidence_must_be_both_true_and_informative():
    right = (True,) * 9 + (False,) + (True,) * 5 + (False,) * 5
    honest = live.Calibration((0.9,) * 10 + (0.5,) * 10, right)
    assert (honest.error, honest.skill) == pytest.approx((0, 1 - 0.17 / 0.21))
    assert honest.calibrated
    boastful = live.Calibration((1.0,) * 10 + (0.8,) * 10, right)
    assert boastful.error == pytest.approx(0.2)
    assert not boastful.calibrated
    assert not live.Calibration((0.71,) * 20, right).calibrated
    assert not live.Calibration().calibrated
