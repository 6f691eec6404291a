from math import inf

import pytest

from bench.measures.names import Naming, naming
from bench.measures.timelines import Reference
from talkstick.engine.interface import Label, Merge, Name, Revise
from talkstick.formats.rttm import Turn

# Ann has enrolled, Gus is a guest, and they overlap from 18 to 20 s.
REFERENCE = Reference([Turn(0, 10, "Ann"), Turn(10, 20, "Gus"), Turn(18, 30, "Ann")], 30)


def label(start, *speakers):
    return Label(start, start, speakers, 1.0)


RIGHT = [label(0, "1"), Name(4, "1", "Ann"), label(10, "2"), label(18, "2", "1"), label(20, "1")]


def score(*more, delay, base=RIGHT):
    return naming(sorted([*base, *more], key=lambda decision: decision.at), REFERENCE, {"Ann"}, delay)


@pytest.mark.parametrize(("delay", "wait"), [(0, 4), (1, 3), (None, 0)])
def test_a_name_reaches_back_only_as_far_as_the_delay(delay, wait):
    assert score(delay=delay) == Naming(22, 22 - wait, 0, 8, 0, [wait])


def test_a_name_that_is_withdrawn_was_still_shown():
    mistake = Name(12, "2", "Zed"), Name(15, "2", None)
    assert score(*mistake, delay=1).guest_share == pytest.approx(3 / 8)
    assert score(*mistake, delay=None).guest_share == 0


def test_a_guest_taken_for_an_enrolled_speaker_carries_that_name():
    assert score(Revise(30, 10, 14, ("1",)), delay=None).guests_named == 4
    assert score(Revise(30, 10, 14, ("1",)), delay=1).guests_named == 0
    assert score(Merge(25, "2", "1"), delay=None).guests_named == 8


def test_missed_overlapped_and_misnamed_speech_is_not_right():
    deaf = [label(0, "1"), Name(0, "1", "Ann"), label(5), label(10, "2"), label(20, "1")]
    assert score(base=deaf, delay=None).enrolled_right == 15
    misnamed = score(Name(5, "1", "Zed"), delay=None)
    assert (misnamed.right_share, misnamed.wrong_share, misnamed.waits) == (0, 1, [inf])
