"""Voices as they really are: changed by a telephone or a noise suppressor, brief, many, or after noise."""

import pytest

from bench.accuracy.field import ROWS

# One case of each kind is enough for CI.
BENCHMARK_ONLY = ("rapid-2", "rapid-3", "children-2", "crowd-2")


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
    checks = list(row.checks(*next(row.hear(system, corpus))))
    no_worse(sum(max(check.shortfall, 0) for check in checks))
    assert all(check.met for check in checks), checks
