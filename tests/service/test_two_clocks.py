"""Room and far end come from two simulated devices. Each sample's value is the time when it was heard."""

import heapq
from dataclasses import dataclass, replace

import numpy as np
import pytest

from talkstick.audio import ring as ring_module
from talkstick.audio.ring import Ring
from talkstick.service.intake import Intake
from talkstick.service.sources import CLOSED, Condition

RATE, BLOCK = 16_000, 1600
SCALE = 1000  # seconds to full scale


@dataclass
class Device:
    start: float = 0.01
    end: float = np.inf
    ppm: float = 0
    slip: tuple[float, float] = (np.inf, 0)
    """When it loses sound without saying so, and how much."""
    fate: str = "missing"

    def blocks(self, side, seconds, rng):
        """Each comes late, by up to 40 ms and now and then by 200."""
        ring = Ring(RATE, 1, lambda: None)
        time, arrived, step = self.start, 0.0, 1 / RATE / (1 + self.ppm / 1e6)
        slip_at, slip_seconds = self.slip
        while time < min(seconds, self.end):
            if time > slip_at:
                time, slip_at = time + slip_seconds, np.inf
            times, time = time + step * np.arange(BLOCK), time + step * BLOCK
            arrived = max(arrived + 1e-6, time + rng.uniform(0, 0.2 if rng.random() < 0.02 else 0.04))
            yield arrived, side, Condition("ok", ring=ring), (times / SCALE).astype(np.float32)
        if self.end < seconds:
            yield arrived + 1.0, side, Condition(self.fate), None


def hear(rooms, calls, seconds, seed=0):
    """For each sample that the engine gets: its place on the clock, the room's and the far end's time, and
    when it was handed over. Silence is NaN."""
    rng, intake = np.random.default_rng(seed), Intake(0.0, "speakers")
    conditions, rows, position = [Condition("missing"), Condition("missing")], [], 0
    devices = [each.blocks(side, seconds, rng) for side, some in enumerate((rooms, calls)) for each in some]
    for now, side, condition, block in heapq.merge(*devices, key=lambda each: each[0]):
        conditions[side] = condition
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ring_module, "now", lambda now=now: now)
            if block is not None:
                condition.ring.put(block.tobytes())
        if sound := intake.take(replace(conditions[0], far=conditions[1]), now):
            count, position = len(sound.samples), position + sound.gap
            far = np.zeros(count) if sound.far is None else sound.far
            clock = (position + np.arange(count)) / RATE
            rows.append(np.stack([clock, sound.samples[:, 0] * SCALE, far * SCALE, np.full(count, now)]))
            position += count
    table = np.concatenate(rows, axis=1)
    table[1:3][table[1:3] == 0] = np.nan
    return table


def assert_unbroken(room):
    np.testing.assert_allclose(np.diff(room), 1 / RATE, atol=4e-5)


def assert_in_step(room, far):
    """The far end comes before its echo, and leaves the canceller most of its half second."""
    assert np.isfinite(far - room).mean() > 0.98
    assert 0 < np.nanmin(far - room) <= np.nanmax(far - room) < 0.12


@pytest.mark.parametrize("ppm", [-1000, -100, 0, 100, 1000])
def test_streams_that_start_apart_and_drift_stay_in_step(ppm):
    room_start, call_start = np.random.default_rng(1000 + ppm).uniform(0.01, 0.8, 2)
    table = hear(
        [Device(room_start)], [Device(call_start, ppm=ppm)], 150 if abs(ppm) > 100 else 30, 1000 + ppm
    )
    clock, room, far, handed = table[:, table[0] > 2]
    assert_in_step(room, far)
    assert_unbroken(room)
    assert np.median(handed - room) < 0.2
    assert (np.abs(np.diff(far)) > 0.001).sum() <= 1 + clock[-1] * abs(ppm) / 1e6 / 0.02


@pytest.mark.parametrize("slipping", [0, 1])
def test_they_are_in_step_again_two_seconds_after_a_slip(slipping):
    devices = [Device(), Device(0.33)]
    devices[slipping].slip = (10, 0.3)
    _, room, far, _ = hear(devices[:1], devices[1:], 20)
    assert_in_step(room[room > 12.3], far[room > 12.3])


@pytest.mark.parametrize("fate", ["missing", "stalled"])
def test_the_room_goes_on_while_the_far_end_is_away(fate):
    _, room, far, handed = hear([Device()], [Device(end=5, fate=fate), Device(10.07)], 15)
    assert_unbroken(room[RATE:])
    assert np.isnan(far[(room > 5.2) & (room < 9.8)]).all()
    assert np.nanmax(handed - room) < 0.7
    assert_in_step(room[room > 11], far[room > 11])


@pytest.mark.parametrize("fate", ["missing", "stalled"])
def test_the_call_goes_on_while_the_microphone_is_away(fate):
    clock, room, far, _ = hear([Device(end=5, fate=fate), Device(10.07)], [Device(0.2)], 15)
    away = (clock > 5.2) & (clock < 9.8)
    assert away.sum() == pytest.approx(4.6 * RATE, abs=2)
    assert np.isnan(room[away]).all()
    assert_in_step(clock[away], far[away])
    assert np.nanmax(np.abs(clock - room)) < 0.1
    assert_in_step(room[room > 11], far[room > 11])


def test_a_pause_shows_on_the_far_end_too():
    intake = Intake(0.0, "speakers")
    assert intake.take(CLOSED, 1.0).far is None
    assert intake.facts()["far_end"].audio == "paused"
