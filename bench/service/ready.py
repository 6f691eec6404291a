"""From starting the process to its READY=1."""

import statistics
import time

from bench.figures import Figure
from bench.service import targets
from bench.systems import System
from tests.support.daemon import Home
from tests.support.microphone import VirtualMicrophone


def measure(system: System, starts: int) -> list[Figure]:
    """The first start finds numba's cache empty; the warm ones find what it left there."""
    times = []
    with VirtualMicrophone() as microphone, Home() as home:
        home.env |= microphone.env | {"NUMBA_CACHE_DIR": str(home.folder / "numba")}
        for _ in range(1 + starts):
            began = time.monotonic()
            daemon = home.daemon("--models", system.folder)
            times.append(time.monotonic() - began)
            daemon.stop()
    cold, *warm = times
    return [
        Figure("First start, s", cold, digits=1),
        Figure("Warm start, median, s", statistics.median(warm), digits=1),
        Figure(f"Warm start, longest of {starts}, s", max(warm), targets.READY_SECONDS, digits=1),
    ]
