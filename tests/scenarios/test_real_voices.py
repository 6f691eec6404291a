"""Voices as they really are: changed by a telephone or a noise suppressor, brief, many, or after noise."""

import pytest

from bench.accuracy.field import ROWS


@pytest.mark.parametrize(
    ("system", "row"),
    [pytest.param(held, row, id=f"{held}-{row.name}") for row in ROWS for held in row.held],
    indirect=["system"],
)
def test_the_final_timeline_is_right(system, corpus, row):
    checks = list(row.checks(*row.hear(system, corpus)))
    assert all(check.met for check in checks), checks
