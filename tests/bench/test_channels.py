"""The measures and verdicts for several microphones and for calls, on cases worked out by hand."""

import numpy as np
import pytest

from bench.measures.score import score
from bench.measures.sides import Sides, wrong_side
from bench.measures.timelines import Reference
from bench.microphones import hybrid, place
from talkstick.engine.interface import Label, Origin
from talkstick.formats.rttm import Turn

CALL = Reference([Turn(0, 10, "ann"), Turn(8, 20, "remote-bob")], 22)
TURNS = Reference([Turn(6 * n, 6 * n + 6, "ab"[n % 2]) for n in range(6)], 36)


def label(at, start, *speakers):
    return Label(at, start, speakers, 1.0)


@pytest.mark.parametrize(("remote", "wrong"), [("2", 3), ("", 10), ("12", 8), ("1", 18)])
def test_only_one_sided_time_can_be_on_the_wrong_side(remote, wrong):
    """The first id is shown for 3 s too long, beside the second."""
    decisions = [label(0, 0, "1"), label(8, 8, "2", "1"), label(13, 13, "2")]
    decisions += [Origin(22, speaker, remote=True) for speaker in remote]
    assert wrong_side(decisions, CALL) == Sides(18, wrong)


def late_by(seconds):
    return score([label(turn.start + seconds, turn.start, turn.speaker) for turn in TURNS.turns], TURNS)


@pytest.mark.parametrize(("late", "misses"), [(0.2, 0), (0.4, 1), (2.0, 5)])
def test_place_is_judged_against_the_mean(late, misses):
    scores = {
        (scene, "networks", heard_as): late_by(seconds)
        for scene in (place.TOGETHER, place.MISLEADING[0])
        for heard_as, seconds in ((place.CHANNELS, late), (place.MEAN, 1.5))
    }
    assert sum(figure.missed for figure in place.judge(scores)) == misses


def test_a_far_end_that_changes_nothing_misses_its_target():
    same = hybrid.Result(late_by(0.2), Sides(10, 0))
    figures = hybrid.judge(
        {("hybrid/echo", "networks", heard): same for heard in (hybrid.FAR_END, hybrid.ALONE)}
    )
    assert [figure.name for figure in figures if figure.missed] == [
        "networks: hybrid/echo: gain over the microphone alone, points"
    ]


@pytest.mark.parametrize("count", place.COST_CHANNELS)
def test_the_channels_that_are_timed_all_differ(count):
    sound = place.with_channels(np.random.default_rng(0).standard_normal((100, 8), np.float32), count)
    assert np.unique(sound, axis=1).shape == (100, count)
