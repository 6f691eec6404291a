"""The meeting's clock is what was heard plus what was skipped, and must match the time that passed."""

import numpy as np
import pytest

from talkstick.audio import ring as ring_module
from talkstick.audio.channels import Wiring
from talkstick.audio.ring import Ring
from talkstick.service.intake import SILENT_SECONDS, Intake
from talkstick.service.sources import CLOSED, Condition


class Rig:
    def __init__(self):
        self.now = self.counted = 0.0
        self.intake = Intake(0.0)
        self.idle = False
        self.sounds = []

    def open(self, channels=2, wiring=None):
        ring = Ring(48_000, channels, lambda: None)
        self.condition = Condition("ok", device="table", ring=ring, wiring=wiring)

    def capture(self, seconds, level=0.1, *, overflowed=False, keeping_up=True):
        """`level` is of every channel, or of each."""
        levels = np.broadcast_to(level, self.condition.ring.channels)
        block = np.outer(np.sin(np.arange(4800) * np.pi / 24), levels).astype(np.float32).tobytes()
        for _ in range(round(seconds / 0.1)):
            self.now += 0.1
            self.condition.ring.put(block, overflowed)
            if keeping_up:
                self.drain()

    def drain(self):
        while sound := self.intake.take(self.condition, self.now, idle=self.idle):
            self.sounds.append(sound)
            self.counted += (sound.gap + len(sound.samples)) / 16_000
            if self.condition.ring is None:
                return


@pytest.fixture
def rig(monkeypatch):
    rig = Rig()
    monkeypatch.setattr(ring_module, "now", lambda: rig.now)
    rig.open()
    rig.capture(2)
    return rig


def test_the_level_is_in_db_below_full_scale(rig):
    assert rig.intake.level_db == pytest.approx(-23, abs=0.2)


def test_a_sound_says_when_its_last_sample_was_heard(rig):
    assert rig.sounds[-1].captured == pytest.approx(rig.counted)


def test_the_chosen_channels_come_in_order_with_their_levels_and_the_far_end_apart(rig):
    rig.intake = Intake(rig.now, "channel:1")
    rig.open(5, Wiring((2, 4, 5), far=1))
    rig.capture(2, [0.5, 0.1, 0.9, 0.01, 0])
    sound, facts = rig.sounds[-1], rig.intake.facts()
    assert sound.channels == (2, 4, 5)
    assert [*sound.samples.max(axis=0), sound.far.max()] == pytest.approx([0.1, 0.01, 0, 0.5], rel=0.01)
    assert [(each.channel, each.level_db) for each in facts["channels"]] == [(2, -23), (4, -43), (5, None)]
    assert (facts["far_end"].audio, facts["far_end"].level_db) == ("ok", -9)

    rig.capture(SILENT_SECONDS + 0.5, [0.5, 0, 0.9, 0, 0])
    assert rig.intake.condition.audio == "silent"


def test_an_overrun_is_counted_and_leaves_no_lag(rig):
    rig.capture(10, keeping_up=False)
    assert rig.intake.lag_seconds == pytest.approx(3)
    rig.drain()
    assert rig.counted == pytest.approx(12, abs=0.05)
    assert rig.intake.dropped_seconds == pytest.approx(9.8, abs=0.05)
    assert rig.intake.lag_seconds == 0


def test_what_the_device_lost_in_an_overflow_is_counted(rig):
    rig.now += 0.6
    rig.capture(0.1, overflowed=True)
    assert rig.counted == pytest.approx(2.7, abs=0.05)
    assert rig.intake.dropped_seconds == pytest.approx(0.6, abs=0.05)


@pytest.mark.parametrize(
    ("outage", "dropped"), [(CLOSED, 0), (Condition("missing"), 0), (Condition("stalled"), 3600.5)]
)
def test_the_clock_runs_through_an_outage(rig, outage, dropped):
    rig.condition, rig.now = outage, rig.now + 3600
    rig.drain()
    assert rig.intake.level_db is None
    rig.now += 0.5
    rig.open()
    rig.capture(1)
    assert rig.counted == pytest.approx(rig.now, abs=0.05)
    assert rig.intake.dropped_seconds == pytest.approx(dropped, abs=0.05)


def test_an_empty_rooms_sound_is_batched_until_it_changes_and_no_time_is_lost(rig):
    rig.idle, heard = True, rig.counted
    rig.capture(0.4)
    assert rig.counted == heard
    rig.capture(0.3)
    assert rig.counted == pytest.approx(2.5, abs=0.05)
    for level in (0.5, 0.1, 0.1):
        rig.capture(0.1, level)
        assert rig.counted == pytest.approx(rig.now, abs=0.05)
    rig.capture(2.4)
    assert rig.counted < rig.now - 0.2
    rig.condition = CLOSED
    rig.drain()
    assert rig.counted == pytest.approx(rig.now, abs=0.05)


@pytest.mark.parametrize("gap", ["overflow", "overrun", "pause"])
def test_sound_that_was_held_back_is_not_fed_after_a_later_gap(rig, gap):
    rig.idle = True
    rig.capture(0.3)
    rig.sounds.clear()
    if gap == "overrun":
        rig.capture(5, 0, keeping_up=False)
    else:
        rig.now += 5
    if gap == "pause":
        rig.condition = CLOSED
        rig.drain()
        rig.open()
    rig.capture(0.1, 0, overflowed=gap == "overflow")
    rig.idle = False
    rig.capture(0.5, 0)
    assert not any(sound.samples.any() for sound in rig.sounds)
    assert rig.counted == pytest.approx(rig.now, abs=0.05)


def test_only_sustained_digital_zero_is_silent(rig):
    rig.capture(SILENT_SECONDS + 1, level=1e-4)
    rig.capture(SILENT_SECONDS - 1, level=0)
    assert rig.intake.condition.audio == "ok"
    rig.capture(1.1, level=0)
    assert rig.intake.condition.audio == "silent"
    rig.capture(0.1)
    assert rig.intake.condition.audio == "ok"
