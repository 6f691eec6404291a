"""The service benchmarks see the faults that they look for, and run at a tiny size."""

import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import psutil
import pytest

from bench.figures import Figure
from bench.service import busy, memory, replug, soak, subscribers
from bench.service.soak import Meetings
from bench.service.soak_process import STRETCH_SECONDS, Lap
from bench.service.targets import BUILT_IN

HOUR = 3600 // STRETCH_SECONDS


def lap(**changes):
    steady = {"resident_mb": [200.0] * HOUR, "peak_mb": 210, "yardstick_ms": 1, "meetings": 0, "roster": 4}
    steps = {"step_mean_ms": 1, "step_p99_ms": 2, "step_max_ms": 3, "labels": 900, "label_delay_seconds": 0.3}
    return Lap(**steady | steps | changes)


@pytest.mark.parametrize(
    ("last", "missed"),
    [
        ({}, []),
        ({"step_mean_ms": 1.5, "yardstick_ms": 1.5}, []),
        ({"step_mean_ms": 1.3}, ["The same, beside the yardstick"]),
        ({"resident_mb": [200.0, 221.0] * (HOUR // 2)}, ["Growth after 30 min, MB"]),
        ({"peak_mb": 221}, ["Peak memory, MB"]),
        ({"labels": 0}, ["Labels in the last lap"]),
        ({"meetings": 1}, ["Meetings"]),
    ],
)
def test_the_soak_tells_each_kind_of_decay_from_a_slower_machine(last, missed):
    settling = np.minimum(np.linspace(100, 310, HOUR), 200).tolist()
    figures = soak.judge(
        [lap(resident_mb=settling, meetings=1), lap(), lap(**last)], BUILT_IN, Meetings.ENDLESS
    )
    assert [each.name for each in figures if each.missed] == missed


def test_a_soak_in_which_meetings_should_turn_over_fails_if_they_do_not():
    figures = soak.judge([lap(meetings=1), lap()], BUILT_IN, Meetings.TURNING)
    assert [each.name for each in figures if each.missed] == ["Meetings"]


def test_what_could_not_be_measured_misses_its_target():
    assert Figure("", float("nan"), at_most=1).missed
    assert Figure("", float("nan"), at_least=1).missed


@pytest.mark.parametrize(("seqs", "lost"), [([3, 4, 5, 6, 7], 0), ([4, 6], 1), ([4, 4, 4], 2), ([], 3)])
def test_events_lost_in_the_middle_or_at_the_end_are_counted(seqs, lost):
    events = [{"type": "state", "seq": seq} for seq in seqs] + [{"type": "history", "seq": 1}]
    assert subscribers.lost(events, {"state": 3}, {"state": 6, "history": 1}) == lost


@pytest.mark.parametrize("loss", [0, 0.5])
def test_lost_sound_slips_the_clock_and_a_late_worker_does_not(loss):
    def state(second):
        late = 0.8 * (second % 3)
        time = datetime.fromtimestamp(1e9 + second + late, UTC).isoformat()
        return {"meeting": "a", "time": time, "at": second - loss * (second > 10)}

    assert busy.clock_slip([state(second) for second in range(20)]) == pytest.approx(loss)


def test_a_leaked_descriptor_and_leaked_memory_show(monkeypatch):
    monkeypatch.setattr(replug, "LOOK_SECONDS", 0)
    leak = "input(); kept = open('/dev/null'), b'x' * 50_000_000; print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([sys.executable, "-uc", f"print(); {leak}"], **pipes) as child:
        readings = []
        for _ in range(2):
            child.stdout.readline()
            readings.append((replug.holdings(psutil.Process(child.pid)), memory.resident_mb(child.pid)))
            child.stdin.write(b"\n")
    (before, small), (after, large) = readings
    assert after == before | {"Descriptors": before["Descriptors"] + 1}
    assert large - small == pytest.approx(50, abs=2)


def run(home, name, *arguments):
    """The figures by name. The exit code says whether each met its target, whatever this machine's speed."""
    command = [sys.executable, "-m", "bench", "service", "--out", home.folder, *arguments]
    result = subprocess.run(
        command, cwd=Path(__file__).parents[3], env=home.env, capture_output=True, text=True
    )
    report = home.folder / f"service-{name}-built-in.json"
    assert report.exists(), result.stderr
    figures = [Figure(**each) for each in json.loads(report.read_text())["figures"]]
    assert result.returncode == any(each.missed for each in figures), result.stderr
    return {each.name.partition(",")[0]: each.value for each in figures}


def test_a_tiny_soak_turns_its_meetings_over(home):
    figures = run(home, "soak-turning", "soak", "--hours", "0.05", "--meetings", "turning")
    assert figures["Hours of audio"] == pytest.approx(0.05)
    assert figures["Meetings"] >= 2
    assert figures["Labels in the last lap"] > 2


def test_a_few_replugs_leak_no_thread_or_descriptor(home):
    figures = run(home, "replug", "replug", "--cycles", "2")
    assert [figures[f"{kind} gained"] for kind in ("Threads", "Descriptors", "Child processes")] == [0, 0, 0]
