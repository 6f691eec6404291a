"""Each verdict on a field case passes the truth, and fails the fault that the case is about."""

import pytest

from bench.accuracy import field
from bench.measures.timelines import Reference
from bench.simulation.field import recording
from talkstick.engine.interface import Label

ROWS = {row.name: row for row in field.ROWS}
# What each case's speaker is called by an engine with that case's fault.
FAULTS = {
    "three": lambda turn: "ghost" if turn.start < 2 else turn.speaker,
    "phone": lambda turn: turn.speaker + str(turn.start > 60 and turn.speaker == "1088"),
    "short-answers": lambda turn: "unknown" if turn.end - turn.start < 1 and turn.end > 65 else turn.speaker,
    "ten-seconds": lambda turn: "unknown" if turn.speaker == "226" else turn.speaker,
    "one-off-guests": lambda turn: "unknown" if turn.speaker >= "g15" else turn.speaker,
}


def misses(row, turns, call, before=()):
    labels = list(before)
    for turn in turns:
        labels += [Label(turn.start, turn.start, (call(turn),), 1), Label(turn.end, turn.end, (), 1)]
    return [check.found for check in row.checks(labels, Reference(turns, turns[-1].end + 1)) if not check.met]


@pytest.mark.parametrize("name", FAULTS)
def test_the_truth_is_right_and_the_fault_is_not(corpus, name):
    turns = recording(corpus, name).turns
    assert not misses(ROWS[name], turns, lambda turn: turn.speaker)
    assert misses(ROWS[name], turns, FAULTS[name])


def test_a_known_id_on_the_lead_in_is_a_miss(corpus):
    turns = recording(corpus, "lead-in").turns
    music = [Label(5, 5, (turns[0].speaker,), 1), Label(6, 6, (), 1)]
    assert misses(ROWS["lead-in"], turns, lambda turn: turn.speaker, music) == [
        "1.0 s of the lead-in have an id"
    ]
