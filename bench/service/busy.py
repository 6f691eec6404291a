"""Other programs want every core. The daemon must still hear everything."""

import math
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import datetime

import psutil

from bench.figures import Figure
from bench.service import targets
from bench.service.rig import listening
from bench.systems import System
from talkstick.engine.interface import SAMPLE_RATE, Floats
from tests.support.daemon import Json, Listener

SPINNERS_PER_CORE = 2
BUSY_PERCENT = 95.0
# Each stops by itself, should the benchmark be killed.
SPIN = "import sys, time\nend = time.monotonic() + float(sys.argv[1])\nwhile time.monotonic() < end: pass"
SPARE_SECONDS = 10.0


@contextmanager
def spinning(seconds: float) -> Iterator[None]:
    """At the same priority as the daemon."""
    with ExitStack() as stack:
        for _ in range(SPINNERS_PER_CORE * len(os.sched_getaffinity(0))):
            spinner = stack.enter_context(subprocess.Popen([sys.executable, "-c", SPIN, str(seconds)]))
            stack.callback(spinner.kill)
        yield


def clock_slip(states: Sequence[Json]) -> float:
    """How far the meeting's clock, which counts samples, fell behind the wall's.

    This also shows sound that was lost before it reached the daemon, which `dropped_seconds` cannot.
    Waiting only ever adds to the difference, so the least of the first and last quarters is taken.
    """
    behind = [
        datetime.fromisoformat(state["time"]).timestamp() - state["at"]
        for state in states
        if state["meeting"] and state["meeting"] == states[-1]["meeting"]
    ]
    quarter = len(behind) // 4
    return min(behind[-quarter:]) - min(behind[:quarter]) if quarter else math.nan


def measure(system: System, sound: Floats) -> list[Figure]:
    seconds = len(sound) / SAMPLE_RATE
    with listening(system) as rig, Listener(rig.endpoint, "state") as listener:
        with spinning(seconds + SPARE_SECONDS):
            psutil.cpu_percent()
            rig.microphone.play(sound)
            states = listener.read(seconds)
            load = psutil.cpu_percent()
        return [
            Figure("Seconds of speech", seconds),
            Figure("Load of the machine, %", load, at_least=BUSY_PERCENT),
            Figure("Audio dropped, s", rig.control.status().dropped_seconds, 0, digits=2),
            Figure(
                "Slip of the meeting's clock, s", clock_slip(states), targets.CLOCK_SLIP_SECONDS, digits=3
            ),
            Figure("Longest lag, s", max(state["lag_seconds"] for state in states), digits=2),
            rig.peak_memory(),
        ]
