"""`--geometry`, as people type it."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.engine.geometry import ARRAYS, Geometry


@pytest.mark.parametrize(
    "text",
    ["-0.04,0;0.04,0", " -.04 , +0. ; 4E-2,0; ", "\u22120.04,0\r\n0.04,0\r\n", "-0.04,\u00a00;\n0.04,0"],
)
def test_positions_are_read_however_they_are_spelt(text):
    assert Geometry.parse(text).positions == ((-0.04, 0), (0.04, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("respeaker", "respeaker-usb"),
        ("0,04,0;0,0", "X,Y"),
        ("0,0,0;0.1,0,0", "X,Y"),
        ("0,0;;0.1,0", "X,Y"),
        ("nan,0;0,0", "X,Y"),
        ("1e999,0;1e999,0", "metres"),
        ("32,0;0,32", "metres"),
        ("0,0;-", "two microphones"),
        ("0,0;0,0", "different"),
        ("0,0;0.1,0;" * 100_000, "at most 32"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_geometry_is_refused_with_its_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        Geometry.parse(text)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("0.1e-,; \n"))
def test_any_text_gives_finite_positions_or_a_refusal(text):
    try:
        positions = Geometry.parse(text).positions
    except ValueError as refusal:
        assert str(refusal).startswith("should ")
    else:
        assert all(math.isfinite(x + y) for x, y in filter(None, positions))


@pytest.mark.parametrize("name", ARRAYS)
def test_each_named_array_is_a_regular_ring(name):
    ring = [each for each in Geometry.parse(name.upper()).positions if each and any(each)]
    sides = [math.dist(ring[n - 1], ring[n]) for n in range(len(ring))]
    assert sides == pytest.approx([sides[0]] * len(ring), abs=3e-4)


def test_a_geometry_fits_all_channels_or_its_microphones_and_nothing_else():
    geometry = Geometry.parse("respeaker-usb")
    assert [count for count in range(1, 9) if not geometry.problem(count)] == [4, 5, 6]
    assert geometry.columns(4) == geometry.columns(6)[1:5] == geometry.columns(5)[1:]
    assert "lists 6 channels, but the room's input has 3" in geometry.problem(3)
