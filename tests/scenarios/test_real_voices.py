"""Voices as they really are: changed by a telephone or a noise suppressor, brief, many, or after noise."""

import pytest

from bench.accuracy.field import ROWS, Row
from bench.measures.starts import STARTS
from bench.systems import Configuration

# One case of each kind is enough for CI. `rapid-1` lies at the benchmark's limit, and has a test below.
BENCHMARK_ONLY = ("rapid-1", "rapid-2", "rapid-3", "children-2", "crowd-2")
# These come out right from a lucky start and wrong from the rest, so one start would hide the miss.
FROM_EVERY_START = ("one-off-guests",)


@pytest.mark.parametrize(
    ("system", "row"),
    [
        pytest.param(held, row, id=f"{held}-{row.name}")
        for row in ROWS
        for held in row.held
        if row.case not in BENCHMARK_ONLY
    ],
    indirect=["system"],
)
def test_the_final_timeline_is_right(system, corpus, row, no_worse):
    starts = STARTS if row.case in FROM_EVERY_START else 1
    checks = [check for run in row.hear(system, corpus, starts) for check in row.checks(*run)]
    no_worse(sum(max(check.shortfall, 0) for check in checks) / starts)
    assert all(check.met for check in checks), checks


@pytest.mark.parametrize("system", [Configuration.NETWORKS], indirect=True, ids=str)
def test_two_people_who_take_turns_every_second_are_told_apart(system, corpus):
    row = Row("rapid-1", most_confusion=0.13)
    checks = list(row.checks(*next(row.hear(system, corpus))))
    assert all(check.met for check in checks), checks
