"""Simulated senders. Each sample's value is the time at which it was heard, so a misplaced one shows."""

import numpy as np
import pytest

from talkstick.audio.pacing import Pacer

RATE = 4_000
PACKET = 80


def receive(
    seconds, *, speed=1.0, loss=0.0, outage=(0, 0), burst=0.0, backlog=0.0, stamps=None, seed=0, **options
):
    """The blocks, and by how much each block's median sample is misplaced."""
    random, pacer, blocks, arrived = np.random.default_rng(seed), Pacer(RATE, 1, **options), [], 0.0
    for first in range(round(-backlog * RATE), round(seconds * RATE * speed), PACKET):
        heard = (first + np.arange(1, PACKET + 1)) / RATE / speed
        sent = np.ceil(heard[-1] / burst) * burst if burst else heard[-1]
        arrived = max(arrived, sent + random.exponential(0.005))
        if random.random() >= loss and not outage[0] <= heard[0] < outage[1]:
            blocks += pacer.add(heard[:, None].astype(np.float32), arrived, stamps and stamps(first / RATE))
    return blocks, np.array([block.captured - 0.05 - np.median(block.frames) for block in blocks])


def stamped(seconds):
    return 1000 + seconds


def assert_time_is_accounted_for(blocks, seconds):
    """Between two breaks the daemon counts samples, so each block must begin where the last one ended."""
    steps = np.diff([block.captured for block in blocks])
    assert steps[[not block.after_break for block in blocks[1:]]] == pytest.approx(0.1)
    assert blocks[-1].captured == pytest.approx(seconds, abs=0.2)


@pytest.mark.parametrize("burst", [0, 0.3, 1.0])
def test_a_sound_sender_loses_and_gains_no_sample_however_it_bunches_its_packets(burst):
    blocks, _ = receive(30, burst=burst, stamps=stamped)
    samples = np.concatenate([block.frames[:, 0] for block in blocks])
    assert np.abs(np.diff(samples) - 1 / RATE).max() < 1e-5
    assert [block.after_break for block in blocks].count(True) == 1


@pytest.mark.parametrize("speed", [0.998, 1.002])
def test_a_drifting_clock_leaves_the_times_right(speed):
    blocks, errors = receive(300, speed=speed, stamps=stamped)
    assert np.abs(errors).max() < 0.05  # 0.6 s, left alone
    assert_time_is_accounted_for(blocks, 300)
    assert not any(block.concealed_seconds for block in blocks)


@pytest.mark.parametrize("seed", range(3))
def test_lost_packets_are_concealed_in_their_place_and_counted(seed):
    blocks, errors = receive(60, loss=0.05, stamps=stamped, seed=seed)
    assert np.abs(errors).max() < 0.05
    assert_time_is_accounted_for(blocks, 60)
    assert sum(block.concealed_seconds for block in blocks) == pytest.approx(3, abs=0.6)
    assert all(block.frames.all() for block in blocks)


@pytest.mark.parametrize("seed", range(3))
def test_without_timestamps_the_clock_shows_the_loss(seed):
    blocks, errors = receive(60, loss=0.05, seed=seed, late_for_good_seconds=0.5)
    assert np.abs(errors).max() < 0.2
    assert_time_is_accounted_for(blocks, 60)


@pytest.mark.parametrize(("stamps", "misplaced_blocks"), [(stamped, 0), (None, 6)])
def test_an_outage_is_a_break_of_its_length(stamps, misplaced_blocks):
    blocks, errors = receive(20, outage=(10, 11), stamps=stamps, late_for_good_seconds=0.5)
    assert (np.abs(errors) > 0.05).sum() <= misplaced_blocks
    assert [block.after_break for block in blocks].count(True) == 2
    assert_time_is_accounted_for(blocks, 20)


@pytest.mark.parametrize("leap", [-5000, 0.9, 5000])
def test_timestamps_that_leap_are_not_believed(leap):
    blocks, errors = receive(20, stamps=lambda seconds: 1000 + seconds + leap * (seconds > 10))
    assert np.abs(errors).max() < 0.03
    assert [block.after_break for block in blocks].count(True) == 1


def test_what_a_server_had_buffered_before_is_not_heard():
    blocks, errors = receive(5, backlog=8)
    assert 0 < blocks[0].frames.min() < 0.3
    assert np.abs(errors).max() < 0.03
