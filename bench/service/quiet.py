"""What the whole process costs while it waits in a quiet room, with one subscriber."""

import time

import psutil

from bench.figures import Figure
from bench.service import targets
from bench.service.rig import listening
from bench.service.sounds import quiet_room
from bench.systems import System
from talkstick_protocol.commands import EndMeeting
from tests.support.daemon import Listener

SETTLE_SECONDS = 10.0


def cpu_seconds(process: psutil.Process) -> float:
    """Of every thread, and of its children, living or ended."""
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children()))


def measure(system: System, seconds: float) -> list[Figure]:
    with listening(system) as rig, Listener(rig.endpoint) as listener:
        rig.microphone.play(quiet_room(seconds + 3 * SETTLE_SECONDS))
        listener.read(SETTLE_SECONDS)
        if rig.control.status().meeting:  # begun by the step from digital zero to noise, and counted below
            rig.control.do(EndMeeting())
            listener.read(SETTLE_SECONDS)
        began, used = time.monotonic(), cpu_seconds(rig.process)
        states = [event for event in listener.read(seconds) if event["type"] == "state"]
        share = (cpu_seconds(rig.process) - used) / (time.monotonic() - began)
        return [
            Figure("Seconds", seconds),
            Figure("States other than `ok`", sum(state["audio"] != "ok" for state in states), 0),
            Figure("Meetings begun", len(listener.of("meeting.start"))),
            Figure("CPU, % of one core", 100 * share, targets.QUIET_PERCENT, digits=2),
            rig.peak_memory(),
        ]
