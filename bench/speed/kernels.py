"""Times each kernel beside its equivalent, on one thread."""

import time
import timeit
from collections.abc import Callable
from typing import Any

from threadpoolctl import threadpool_limits

from bench.report import Report, number, track
from bench.speed.equivalents import pairs
from talkstick.errors import TalkstickError

TIMED_SECONDS = 0.02
ROUNDS = 7


def measure(report: Report) -> None:
    results = []
    with threadpool_limits(1):
        for pair in track(sorted(pairs(), key=lambda pair: pair.kernel), "Kernels"):
            if not pair.agrees:
                raise TalkstickError(f"{pair.kernel} and {pair.library} give different results")
            results.append((pair, _microseconds(pair.ours), _microseconds(pair.theirs)))
    report.data["results"] = [
        {"kernel": pair.kernel, "input": pair.size, "library": pair.library}
        | {"kernel_microseconds": ours, "library_microseconds": theirs}
        for pair, ours, theirs in results
    ]
    report.table(
        "Kernels, in µs of CPU time a call",
        ["Kernel", "Input", "Beside", "numba", "Library", "Library / numba"],
        (
            [pair.kernel, pair.size, pair.library, number(ours), number(theirs), number(theirs / ours)]
            for pair, ours, theirs in results
        ),
    )


def _microseconds(call: Callable[[], Any]) -> float:
    """The best of several rounds, since other work on the machine can only add time."""
    calls = max(1, round(TIMED_SECONDS / min(timeit.repeat(call, number=1))))
    return 1e6 * min(timeit.repeat(call, timer=time.process_time, number=calls, repeat=ROUNDS)) / calls
