"""The microphone goes and comes back, again and again. Nothing may be left over from any time."""

import time
from collections.abc import Callable

import numpy as np
import psutil

from bench.figures import Figure
from bench.report import track
from bench.service import targets
from bench.service.memory import resident_mb
from bench.service.rig import listening
from bench.systems import System
from tests.support.daemon import Listener

# In one cycle of this many, the whole sound server goes in place of the device.
SERVER_EVERY = 5
# The daemon retries at fixed times; a varying absence meets them at every phase.
LONGEST_ABSENCE_SECONDS = 1.5
LOOKS = 20
LOOK_SECONDS = 0.1


def holdings(process: psutil.Process) -> dict[str, int]:
    """The least of several looks, since a question to the sound server briefly takes a pipe and a child."""
    looks = []
    for _ in range(LOOKS):
        looks.append((process.num_threads(), process.num_fds(), len(process.children())))
        time.sleep(LOOK_SECONDS)
    return dict(
        zip(("Threads", "Descriptors", "Child processes"), np.min(looks, axis=0).tolist(), strict=True)
    )


def measure(system: System, cycles: int) -> list[Figure]:
    rng = np.random.default_rng(0)
    noticed, resumed = [], []
    with listening(system) as rig, Listener(rig.endpoint) as listener:

        def seconds_until(audio: str, act: Callable[[], None]) -> float:
            began = time.monotonic()
            act()
            listener.wait_for("state", audio=audio)
            return time.monotonic() - began

        microphone = rig.microphone
        listener.wait_for("state")  # its connection is one of the descriptors
        before, memory = holdings(rig.process), resident_mb(rig.process.pid)
        for cycle in track(range(1, cycles + 1), "Replugging"):
            server = cycle % SERVER_EVERY == 0
            noticed.append(seconds_until("missing", microphone.stop if server else microphone.unplug))
            listener.read(rng.uniform(0, LONGEST_ABSENCE_SECONDS))
            resumed.append(seconds_until("ok", microphone.start if server else microphone.plug))
        after = holdings(rig.process)
        return [
            Figure("Cycles", cycles),
            *(
                Figure(f"{name} gained, from {before[name]}", after[name] - before[name], 0)
                for name in before
            ),
            Figure("Memory gained, MB", resident_mb(rig.process.pid) - memory, targets.GROWTH_MB, digits=1),
            Figure("Longest until `missing`, s", max(noticed), targets.NOTICE_SECONDS, digits=2),
            Figure("Longest until `ok` again, s", max(resumed), targets.RESUME_SECONDS, digits=2),
        ]
