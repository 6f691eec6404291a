"""From a source's blocks to an unbroken account of time: every second is either heard or skipped."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from talkstick.audio.channels import Wiring
from talkstick.audio.far_end import Follower
from talkstick.audio.meter import Meter
from talkstick.audio.ring import BLOCK_SECONDS, Block, Ring
from talkstick.audio.sound import Sound
from talkstick.audio.stream import Stream
from talkstick.engine.interface import SAMPLE_RATE, Floats, far_end_playing
from talkstick.service.sources import CLOSED, Condition
from talkstick_protocol import ChannelLevel, FarEnd

# Longer than the pauses in a conversation, which a noise gate also turns into digital zero.
SILENT_SECONDS = 5.0
# Sound whose blocks have stayed within 10 dB for this long is an empty room's. It is passed on in batches,
# which costs half as much, since the processor's caches go cold between blocks.
STEADY_SECONDS = 2.0
STEADY_POWER_RATIO = 10.0
BATCH_SECONDS = 0.5
# A call goes on while the microphone is away. After a longer break than this, the machine has slept.
LONGEST_STAND_IN_SECONDS = 5.0


class Intake:
    """While sound flows, time is kept by counting samples; across a break, by the ring's clock.

    `far_end` is the setting, if there is one.
    """

    def __init__(self, now: float, far_end: str | None = None) -> None:
        self.dropped_seconds = 0.0
        self._far_end = far_end
        self._condition = CLOSED
        self._stream: Stream | None = None
        self._wiring = Wiring((1,))
        self._waiting: Floats = np.empty((0, 1), np.float32)
        self._follower = Follower()
        self._meter, self._far_meter = Meter(), Meter()
        self._accounted_until = now
        self._call_played = -math.inf
        self._zero_seconds = self._late_seconds = 0.0
        self._energies: deque[float] = deque(maxlen=round(STEADY_SECONDS / BLOCK_SECONDS))

    @property
    def condition(self) -> Condition:
        """The source's condition at the last `take`, with what only the samples show."""
        if self._condition.ring and self._zero_seconds >= SILENT_SECONDS:
            problem = "The microphone sends only digital zero. It may be muted."
            return replace(self._condition, audio="silent", problem=problem)
        return self._condition

    @property
    def far_condition(self) -> Condition | None:
        """A channel of the microphone fares as the microphone does."""
        return self._condition.far or self._condition if self._far_end else None

    @property
    def lag_seconds(self) -> float:
        return self._condition.ring.waiting_seconds if self._condition.ring else 0.0

    @property
    def level_db(self) -> float | None:
        """The loudest channel's. None without sound."""
        return self._meter.level_db

    def facts(self) -> dict[str, object]:
        """The fields of `state` that are about sound."""
        condition, far_end = self.condition, None
        if self._far_end and (far := self.far_condition):
            far_end = FarEnd(
                source=self._far_end,
                audio=far.audio,
                audio_problem=far.problem,
                device=far.device,
                level_db=self._far_meter.level_db if far.ring else None,
            )
        channels = self._wiring.room if self._stream else ()
        levels = self._meter.levels_db or (None,) * len(channels)
        return {
            "audio": condition.audio,
            "audio_problem": condition.problem,
            "device": condition.device,
            "level_db": self.level_db,
            "channels": [
                ChannelLevel(channel=n, level_db=db) for n, db in zip(channels, levels, strict=True)
            ],
            "far_end": far_end,
            "lag_seconds": round(self.lag_seconds + (self._late_seconds if self._stream else 0.0), 3),
            "dropped_seconds": round(self.dropped_seconds, 3),
        }

    def take(self, condition: Condition, now: float, *, idle: bool = False) -> Sound | None:
        """The next block, or the time that has passed without a device. None if it is too early.

        If `idle`, nobody waits for a decision, and steady sound may be held back until it changes.
        """
        was_stalled = self._condition.audio == "stalled"
        self._condition = condition
        if self._far_end:
            fresh = self._follower.collect(condition.far.ring if condition.far else None)
            self._far_meter.add(fresh[:, None])
            if far_end_playing(fresh):
                self._call_played = now
        if condition.ring is None:
            return self._without_microphone(now)
        gap = 0
        if block := condition.ring.get():
            stream = self._stream
            if not stream and block.late_seconds and block.captured <= self._accounted_until:
                return None  # Its time has been skipped already, while the stream was away.
            self._late_seconds = max(0.0, block.late_seconds)
            self.dropped_seconds += block.concealed_seconds
            if not (stream and stream.continues_with(condition.ring, block)):
                began = block.captured - condition.ring.block_seconds
                gap = self._gap_until(began, lost=was_stalled or stream is not None)
                stream = self._begin(condition.ring, condition.wiring)
            self._add(stream, block, may_hold=idle and not gap and now > self._call_played + STEADY_SECONDS)
        return self._hand_over(self._stream, gap, now) if self._stream else None

    def _begin(self, ring: Ring, wiring: Wiring | None) -> Stream:
        """What the last stream held back is older than the gap, and has gone into it."""
        self._wiring = wiring or Wiring(tuple(range(1, ring.channels + 1)))
        self._waiting, self._meter = np.empty((0, len(self._wiring.columns)), np.float32), Meter()
        self._stream = Stream(ring, self._wiring.columns)
        return self._stream

    def _add(self, stream: Stream, block: Block, *, may_hold: bool) -> None:
        frames = stream.add(block)
        room = frames[:, :-1] if self._wiring.far else frames
        energy = float(np.vdot(frames, frames))
        self._energies.append(energy)
        is_zero = not (room.any() if self._wiring.far else energy)
        self._zero_seconds = self._zero_seconds + stream.ring.block_seconds if is_zero else 0.0
        if not (may_hold and stream.held_seconds < BATCH_SECONDS and self._is_steady()):
            samples = stream.convert()
            self._waiting = np.concatenate([self._waiting, samples]) if len(self._waiting) else samples

    def _hand_over(self, stream: Stream, gap: int, now: float) -> Sound | None:
        """As much of the room's sound as the far end has come for."""
        start = stream.time_of(stream.converted - len(self._waiting))
        ready = self._follower.ready(start, now)
        count = len(self._waiting) if ready is None else min(ready, len(self._waiting))
        if not (count or gap):
            return None
        sound, self._waiting = Sound.of(self._waiting[:count], self._wiring, gap), self._waiting[count:]
        self._accounted_until = start + count / SAMPLE_RATE
        self._meter.add(sound.samples)
        if sound.far is not None:
            self._far_meter.add(sound.far[:, None])
        far = self._follower.take(start, count) if sound.far is None else sound.far
        arrived = max(stream.arrived, self._follower.arrived)
        return Sound(gap, sound.samples, sound.channels, far, arrived, self._accounted_until)

    def _without_microphone(self, now: float) -> Sound:
        """A call is heard on, beside a silent room."""
        self._stream, self._zero_seconds, self._meter = None, 0.0, Meter()
        start, channels = self._accounted_until, self._wiring.room
        count = self._follower.ready(start, now)
        if count is None or now - start > LONGEST_STAND_IN_SECONDS:
            gap = self._gap_until(now, lost=self._condition.audio == "stalled")
            return Sound(gap, np.empty((0, len(channels)), np.float32), channels, None, now, now)
        self._gap_until(start + count / SAMPLE_RATE, lost=self._condition.audio == "stalled")
        silence, far = np.zeros((count, len(channels)), np.float32), self._follower.take(start, count)
        return Sound(0, silence, channels, far, self._follower.arrived, self._accounted_until)

    def _is_steady(self) -> bool:
        energies = self._energies
        return len(energies) == energies.maxlen and max(energies) <= STEADY_POWER_RATIO * min(energies)

    def _gap_until(self, moment: float, *, lost: bool) -> int:
        gap = max(0, round((moment - self._accounted_until) * SAMPLE_RATE))
        self._accounted_until += gap / SAMPLE_RATE
        if lost:
            self.dropped_seconds += gap / SAMPLE_RATE
        return gap
