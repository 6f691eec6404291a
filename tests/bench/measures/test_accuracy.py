"""Cases worked out by hand."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bench.measures import accuracy
from bench.measures.accuracy import Changes, Errors
from bench.measures.score import pool, score
from bench.measures.timelines import Reference
from talkstick.engine.interface import Change, Label, Merge, Revise
from talkstick.formats.rttm import Turn

# Ann speaks from 0 to 10 and Bob from 10 to 20; then 2 s of silence.
TWO = Reference([Turn(0, 10, "ann"), Turn(10, 20, "bob")], 22)


def label(at, start, *speakers):
    return Label(at, start, speakers, 1.0)


def parts(errors):
    return pytest.approx((errors.missed, errors.false_alarm, errors.confusion, errors.total))


@pytest.mark.parametrize(
    ("delay", "expected"),
    [(0.3, (1.2, 0.2, 1.7, 20)), (1.0, (0.5, 0, 1.0, 20)), (None, (0, 0, 0, 20))],
)
def test_a_label_reaches_back_only_as_far_as_the_delay(delay, expected):
    decisions = [label(1.5, 0, "1"), label(12, 10, "2"), label(20.5, 20)]
    assert parts(accuracy.der(decisions, TWO, delay)) == expected


def test_revisions_and_merges_count_only_in_the_final_timeline():
    decisions = [
        label(0, 0, "1"),
        label(6, 6, "3"),
        label(13, 13, "2"),
        Revise(16, 10, 13, ("2",)),
        Merge(17, "3", "1"),
        label(20, 20),
    ]
    assert parts(accuracy.der(decisions, TWO, 1.0)) == (0, 0, 7, 20)
    assert accuracy.der(decisions, TWO, None).rate == 0
    assert accuracy.speaker_count(decisions, TWO) == (2, 2)


def test_unknown_is_missed_for_der_speech_for_detection_and_wrong_for_indexing():
    decisions = [label(0, 0, "1"), label(10, 10, "unknown"), label(21, 21)]
    assert parts(accuracy.der(decisions, TWO, 1.0)) == (10, 0, 0, 20)
    assert parts(accuracy.der(decisions, TWO, None)) == (10, 0, 0, 20)
    assert parts(accuracy.speech_errors(decisions, TWO)) == (0, 1, 0, 20)
    assert accuracy.speaker_count(decisions, TWO) == (1, 2)
    indexing = accuracy.indexing(decisions, TWO)
    assert (indexing.mismatch, indexing.total) == pytest.approx((9.8, 19.6))


def test_the_last_label_holds_to_the_end_of_the_file():
    assert parts(accuracy.der([label(0, 0, "1"), label(10, 10, "2")], TWO)) == (0, 2, 0, 20)


def test_lenient_skips_overlap_and_a_quarter_second_round_each_boundary():
    reference = Reference([Turn(1, 11, "ann"), Turn(9, 19, "bob")], 20)
    decisions = [label(1, 1, "1"), label(12, 12, "2"), label(19, 19)]
    assert parts(accuracy.der(decisions, reference)) == (2, 0, 1, 20)
    assert parts(accuracy.der(decisions, reference, lenient=True)) == (0, 0, 0.75, 15)


def test_only_what_the_uem_names_is_scored():
    reference = Reference(TWO.turns, 22, scored=[(2, 8)])
    decisions = [label(0, 0, "1"), Change(9, 9), label(9, 9, "2"), label(15, 15, "3")]
    assert parts(accuracy.der(decisions, reference)) == (0, 0, 0, 6)
    assert accuracy.speaker_count(decisions, reference) == (1, 1)
    assert accuracy.changes(decisions, reference) == Changes(0, 0, 0)


def test_an_id_that_looks_like_a_person_is_not_that_person():
    reference = Reference([Turn(0, 10, "2")], 10)
    decisions = [label(0, 0, "1"), label(7, 7, "2")]
    assert parts(accuracy.der(decisions, reference)) == (0, 0, 3, 10)
    assert accuracy.indexing(decisions, reference).mismatch == pytest.approx(2.9)


def test_indexing_ignores_missed_speech_and_lists_contiguous_errors():
    decisions = [
        label(1, 1, "1"),
        label(3, 3, "2"),
        label(3.4, 3.4, "1"),
        label(9, 9, "3"),  # One error across the margin at 10 s.
        label(11, 11, "2"),
        label(20, 20),
    ]
    indexing = accuracy.indexing(decisions, TWO)
    assert indexing.lengths == pytest.approx((0.4, 2.0))
    assert indexing.rate == pytest.approx(2.2 / 19.6)


def test_changes_match_one_to_one_within_the_tolerance():
    turns = [Turn(0, 4, "ann"), Turn(5, 9, "ann"), Turn(10, 14, "bob"), Turn(15, 19, "ann")]
    decisions = [Change(20, start) for start in (5, 9.8, 10.3, 15.6)]
    found = accuracy.changes(decisions, Reference(turns, 20))
    assert (found.precision, found.recall) == (1 / 4, 1 / 2)


@pytest.mark.parametrize(
    ("decisions", "expected"),
    [
        ([label(0, 0, "1"), label(10, 10, "2"), label(20, 20)], 0),
        ([label(0, 0, "1"), label(20, 20, "unknown")], 0),
        ([label(0, 0, "1"), label(9, 9, "3"), label(10, 10, "2")], 1),
        ([label(0, 0, "1"), label(9, 9, "3"), label(10, 10, "2"), Merge(15, "3", "1")], 0),
        ([label(0, 0, "1"), label(20, 20, "2")], 1),
    ],
    ids=["right", "too few ids", "one too many", "merged away", "right count, but in silence"],
)
def test_a_ghost_is_an_id_that_stands_for_nobody(decisions, expected):
    assert accuracy.ghosts(decisions, TWO) == expected


def test_files_pool_by_speaker_time():
    perfect = score([label(0, 0, "1"), label(10, 10, "2"), label(20, 20)], TWO)
    deaf = score([], Reference([Turn(0, 5, "ann")], 5))
    pooled = pool([perfect, deaf])
    assert pooled.strict["1 s"] == Errors(missed=5, total=25)
    assert pooled.strict["1 s"].rate == 0.2
    assert pooled.counts == ((2, 2), (0, 1))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 9), st.sampled_from("abc")), min_size=1, max_size=8))
def test_the_reference_under_other_names_has_no_error(script):
    turns, decisions, now = [], [], 0
    for seconds, speaker in script:
        turns.append(Turn(now, now + seconds, speaker))
        decisions.append(label(now + 0.5, now, str(ord(speaker))))
        now += seconds
    reference = Reference(turns, now)
    assert accuracy.der(decisions, reference).rate == 0
    assert accuracy.indexing(decisions, reference).rate == 0
    assert accuracy.der(decisions, reference, 0.0).missed == pytest.approx(0.5)
