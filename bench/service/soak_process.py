"""The process that is soaked: the daemon's `Room` at full speed, with none of the benchmark's libraries.

`python -m bench.service.soak_process PLAN` prints a `Lap` as a line of JSON after each lap of the programme.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import BaseModel

import talkstick.cli
import talkstick.service.daemon  # noqa: F401 (their memory counts)
from bench.service.memory import peak_mb, resident_mb
from talkstick.engine.interface import SAMPLE_RATE, Floats, Method
from talkstick.library.engines import create_engine
from talkstick.models import adapter
from talkstick.service.room import Room
from talkstick.service.settle import settle
from talkstick.settings import Settings
from talkstick_protocol import Event, MeetingStart, SpeakerLabel, encode

STEP_SAMPLES = SAMPLE_RATE // 10
STEPS_PER_STATE = 10
# Sound is read, memory is sampled and the yardstick is run once in each stretch.
STRETCH_SECONDS = 10
STRETCHES_PER_HISTORY = 6
GAIN_DB = 3.0
SEAT_DELAYS = (
    (2000, 2002, 2004, 2002),
    (0, 2, 4, 2),
    (4, 2, 0, 2),
    (2, 0, 2, 4),
)  # The first is the loudspeaker.


class Plan(BaseModel):
    """`programme` holds raw float32 samples. Each lap plays its first `stretches`."""

    programme: Path
    stretches: int
    laps: int
    models: Path
    meeting_silence_seconds: float
    hybrid: bool = False


class Lap(BaseModel):
    """`resident_mb` has a value for each stretch. Times are the process's CPU time."""

    resident_mb: list[float]
    peak_mb: float
    step_mean_ms: float
    step_p99_ms: float
    step_max_ms: float
    yardstick_ms: float
    labels: int
    label_delay_seconds: float
    meetings: int
    roster: int


def yardstick() -> Callable[[], None]:
    """Fixed work of the engine's kind, whose cost shows how fast the machine is at the moment."""
    frames = np.random.default_rng(0).standard_normal((32, 512), np.float32)

    def work() -> None:
        for _ in range(4):
            spectra = np.abs(np.fft.rfft(frames))
            np.log(spectra @ spectra.T).sum()

    return work


def run_lap(room: Room, plan: Plan, number: int) -> Lap:
    # No lap is a copy of another: each has its own gain, and meets the engine's frames elsewhere.
    rng = np.random.default_rng(number)
    gain = np.float32(10 ** (rng.uniform(-GAIN_DB, GAIN_DB) / 20))
    steps = np.empty((plan.stretches, STRETCH_SECONDS * SAMPLE_RATE // STEP_SAMPLES))
    work, yardsticks, resident, delays = yardstick(), [], [], []
    meetings = roster = 0
    with plan.programme.open("rb") as programme:
        programme.seek(int(rng.integers(STEP_SAMPLES)) * np.float32().nbytes)
        for stretch, costs in enumerate(steps):
            samples = np.fromfile(programme, np.float32, STRETCH_SECONDS * SAMPLE_RATE) * gain
            samples, far = as_hybrid(samples, stretch) if plan.hybrid else (samples, None)
            for event in hear(room, samples, far, costs):
                meetings += isinstance(event, MeetingStart)
                if isinstance(event, SpeakerLabel):
                    delays.append(event.at - event.start)
            if stretch % STRETCHES_PER_HISTORY == 0:  # as if someone had subscribed
                for event in room.history():
                    encode(event)
            roster = max(roster, len(room.state(published=False, audio="ok").roster))
            began = time.process_time()
            work()
            yardsticks.append(time.process_time() - began)
            resident.append(resident_mb())
    return Lap(
        resident_mb=resident,
        peak_mb=peak_mb(),
        step_mean_ms=1000 * steps.mean(),
        step_p99_ms=1000 * np.percentile(steps, 99),
        step_max_ms=1000 * steps.max(),
        yardstick_ms=1000 * np.mean(yardsticks),
        labels=len(delays),
        label_delay_seconds=np.median(delays or [0.0]),
        meetings=meetings,
        roster=roster,
    )


def as_hybrid(samples: Floats, stretch: int) -> tuple[Floats, Floats]:
    """Four microphones and a far end. The sound comes from another seat each minute, or from the call."""
    seat = stretch // STRETCHES_PER_HISTORY % len(SEAT_DELAYS)
    room = np.column_stack([np.roll(samples, delay) for delay in SEAT_DELAYS[seat]])
    room += np.random.default_rng(stretch).normal(0, 1e-4, room.shape)
    return room, samples * (seat == 0)


def hear(room: Room, samples: Floats, far: Floats | None, costs: np.ndarray) -> list[Event]:
    """All that the worker does for these samples, short of the socket. Fills `costs` with each step's."""
    heard = []
    before = time.process_time()
    for step in range(len(costs)):
        block = slice(step * STEP_SAMPLES, (step + 1) * STEP_SAMPLES)
        events = room.feed(samples[block], None if far is None else far[block])
        if step % STEPS_PER_STATE == 0:
            events.append(room.state(audio="ok"))
        for event in events:
            encode(event)
        heard += events
        now = time.process_time()
        costs[step], before = now - before, now
    return heard


def main(plan: Plan) -> None:
    models = adapter.load(plan.models, strict=True)
    settle(models, Method.DEFAULT)
    settings = Settings(room="soak", meeting_silence_seconds=plan.meeting_silence_seconds)
    room = Room(partial(create_engine, models, Method.DEFAULT), settings)
    for number in range(plan.laps):
        print(run_lap(room, plan, number).model_dump_json(), flush=True)


if __name__ == "__main__":
    main(Plan.model_validate_json(sys.argv[1]))
