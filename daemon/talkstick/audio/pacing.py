"""Puts a sender's samples on this machine's clock, so that one second of them is one second in the room.

A sound card delivers every sample once and on time. A stream starts with a backlog, loses packets, and
follows a clock of its own. Packets come late by varying amounts and never early, so the earliest ones
tell the time.
"""

import math
from dataclasses import dataclass

import numpy as np

from talkstick.audio.ring import BLOCK_SECONDS
from talkstick.engine.interface import Floats

# A stream has stalled after this long without sound. An Ogg sender gathers a second of it into one page.
STALL_SECONDS = 1.5
# The samples may be this far ahead of the clock, or behind it, before some are dropped or made up.
TOLERANCE_SECONDS = 0.03
# The backlog is over once the stream has not gained on the clock for this long.
SETTLING_SECONDS = 0.2
# Sound that is late for this long will not catch up. It is longer than any sender's burst.
LATE_FOR_GOOD_SECONDS = 3.0
# Timestamps are rounded, so a smaller step is no loss, until the steps add up.
ROUNDING_SECONDS = 0.003
# Timestamps that go back further than this have started again.
RESTART_SECONDS = 1.0
# A hole up to this length is filled with the sound before it. A longer one is a break.
LONGEST_CONCEALED_SECONDS = 0.2


@dataclass(frozen=True, slots=True)
class PacedBlock:
    """One of the ring's blocks, [frames, channels] at `rate`."""

    frames: Floats
    rate: int
    captured: float
    """When its last sample would have come by the quickest way, on the ring's clock."""
    after_break: bool
    concealed_seconds: float
    """How much of it stands in for lost sound."""


class Pacer:
    """For one run of a stream, in one format."""

    def __init__(
        self, rate: int, channels: int, *, late_for_good_seconds: float = LATE_FOR_GOOD_SECONDS
    ) -> None:
        self.rate = rate
        self.backlog_seconds = 0.0
        """How much was thrown away at the start."""
        self.settled = False
        self._block_frames = round(BLOCK_SECONDS * rate)
        self._window_seconds = late_for_good_seconds
        self._held: Floats = np.empty((0, channels), np.float32)
        self._last_block = self._held
        # The time on the ring's clock, and by the sender's timestamps, at which the samples so far end.
        self._end = math.inf
        self._stamped_end: float | None = None
        self._window_start = self._gained = 0.0
        self._least_late = math.inf
        self._after_break = True
        self._concealed_seconds = 0.0

    def add(self, frames: Floats, arrived: float, timestamp: float | None = None) -> list[PacedBlock]:
        """Take [frames, channels], of which `timestamp` dates the first. Returns the full blocks."""
        seconds = len(frames) / self.rate
        skipped = self._skipped_by_sender(timestamp, seconds)
        if not self.settled:
            self._end, skipped = self._end + max(0.0, skipped), 0.0
            if not self._settle(seconds, arrived):
                return []
        # A leap in the timestamps is believed only as far as the clock bears it out.
        if 0 < skipped <= arrived - self._end - seconds + LONGEST_CONCEALED_SECONDS:
            self._fill(skipped, lost=True)
        if arrived > self._window_start + self._window_seconds:
            if TOLERANCE_SECONDS < self._least_late < math.inf:
                self._fill(self._least_late, lost=self._least_late > 2 * TOLERANCE_SECONDS)
            self._window_start, self._least_late = arrived, math.inf
        late = arrived - self._end - seconds
        if late < -TOLERANCE_SECONDS:
            frames = frames[round(-late * self.rate) :]
        self._least_late = min(self._least_late, late)
        self._hold(frames)
        return self._full_blocks()

    def _skipped_by_sender(self, timestamp: float | None, seconds: float) -> float:
        if timestamp is None:
            return 0.0
        expected = timestamp if self._stamped_end is None else self._stamped_end
        if -RESTART_SECONDS < timestamp - expected <= ROUNDING_SECONDS:
            timestamp = expected
        self._stamped_end = timestamp + seconds
        return timestamp - expected

    def _settle(self, seconds: float, arrived: float) -> bool:
        """Whether the backlog is over. It is from before anyone listened, perhaps from during a pause."""
        earliest = min(self._end, arrived - seconds)
        self._gained, self._end = self._gained + self._end - earliest, earliest
        if self._gained > TOLERANCE_SECONDS:
            self._window_start, self._gained = arrived, 0.0
        self.settled = arrived > self._window_start + SETTLING_SECONDS
        if not self.settled:
            self._end += seconds
            self.backlog_seconds += seconds
        return self.settled

    def _fill(self, seconds: float, *, lost: bool) -> None:
        """Digital zero would be heard as the end of a turn, and as the room's noise floor."""
        self._least_late -= seconds
        recent = np.concatenate([self._last_block, self._held])
        if seconds > LONGEST_CONCEALED_SECONDS or not len(recent):
            self._held, self._after_break = self._held[:0], True
            self._end += seconds
            return
        count = round(seconds * self.rate)
        self._hold(np.resize(recent[-count:], (count, recent.shape[1])))
        self._concealed_seconds += seconds if lost else 0.0

    def _hold(self, frames: Floats) -> None:
        self._held = np.concatenate([self._held, frames])
        self._end += len(frames) / self.rate

    def _full_blocks(self) -> list[PacedBlock]:
        blocks = []
        while len(self._held) >= self._block_frames:
            frames, self._held = self._held[: self._block_frames], self._held[self._block_frames :]
            captured = self._end - len(self._held) / self.rate
            blocks.append(PacedBlock(frames, self.rate, captured, self._after_break, self._concealed_seconds))
            self._last_block, self._after_break, self._concealed_seconds = frames, False, 0.0
        return blocks
