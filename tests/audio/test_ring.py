import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.audio import ring as module
from talkstick.audio.ring import CAPACITY_BLOCKS, KEPT_AFTER_OVERRUN_BLOCKS, Ring


def put(ring, number):
    ring.put(np.full((ring.block_frames, ring.channels), number, np.float32).tobytes())


def test_an_overrun_drops_the_oldest_and_says_how_much():
    ring = Ring(48_000, 2, lambda: None)
    for number in range(100):
        put(ring, number)
    block = ring.get()
    assert block.frames.shape == (4800, 2)
    assert (block.frames == 100 - KEPT_AFTER_OVERRUN_BLOCKS).all()
    assert block.overrun_seconds == pytest.approx(0.1 * (100 - KEPT_AFTER_OVERRUN_BLOCKS))
    assert ring.waiting_seconds < 0.25


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2 * CAPACITY_BLOCKS), st.integers(0, 70)), max_size=8))
def test_every_block_is_got_in_order_or_counted_as_dropped(bursts):
    ring, position = Ring(200, 1, lambda: None), 0
    for puts, gets in [*bursts, (0, CAPACITY_BLOCKS)]:
        for _ in range(puts):
            put(ring, ring.written)
        for block in filter(None, (ring.get() for _ in range(gets))):
            position += round(block.overrun_seconds / ring.block_seconds)
            assert (block.frames == position).all()
            position += 1
    assert position == ring.written


def test_what_comes_after_a_stall_is_too_old_to_take(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(module, "now", lambda: clock[0])
    ring = Ring(200, 1, lambda: None, stall_seconds=1)
    put(ring, 1)
    clock[0] = 0.9
    assert not ring.stalled
    clock[0] = 1.1
    put(ring, 2)
    assert ring.stalled
    assert ring.written == 1
