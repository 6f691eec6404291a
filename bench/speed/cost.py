"""What whole processes cost: CPU time, peak memory and start-up."""

import math
import re
import resource
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench.report import Report, number, percent, track
from bench.simulation import scenes
from bench.simulation.noises import hiss
from bench.simulation.voices import held_out_voices
from bench.speed.plain import PlainPipeline
from bench.systems import Configuration, System
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import TalkstickError
from tests.support.daemon import Home
from tests.support.microphone import write_wav

RECORDING_SECONDS = 600.0
EMPTY_ROOM_RMS = 0.003
START_UP_SOUND_SECONDS = 0.1
START_UP_RUNS = 3
POLL_SECONDS = 0.02
CROWD_GUESTS = 30
CROWD_PARTS = 4


@dataclass(frozen=True)
class Cost:
    """`meeting`, `empty_room` and `plain` are CPU seconds per second of audio."""

    system: str
    meeting: float
    empty_room: float
    plain: float
    peak_megabytes: float
    first_start_seconds: float
    start_seconds: float


def measure(audio: Path, systems: Sequence[System], report: Report, *, seconds: float | None) -> None:
    sound = read_all(audio, max_seconds=seconds or RECORDING_SECONDS)
    room = EMPTY_ROOM_RMS * hiss(len(sound), np.random.default_rng(0))
    length = len(sound) / SAMPLE_RATE
    costs = []
    for system in track(systems, "Cost"):
        with Home() as home:
            home.env["NUMBA_CACHE_DIR"] = str(home.folder / "kernels")
            meeting_file = write_wav(home.folder / "meeting.wav", sound)
            empty_file = write_wav(home.folder / "empty.wav", room)
            brief_file = write_wav(
                home.folder / "brief.wav", room[: round(START_UP_SOUND_SECONDS * SAMPLE_RATE)]
            )
            first_start, start = _start(home, system), _start(home, system)
            start_up = min(_diarize(home, system, brief_file)[0] for _ in range(START_UP_RUNS))
            empty, _ = _diarize(home, system, empty_file)
            # A shared machine's speed drifts, so the yardstick is taken on both sides.
            plain = PlainPipeline(system.folder) if system.configuration is Configuration.NETWORKS else None
            before = plain.cost(sound) if plain else math.nan
            meeting, peak = _diarize(home, system, meeting_file)
            after = plain.cost(sound) if plain else math.nan
        # A few seconds of sound can cost less than start-up varies.
        meeting, empty = (
            (cpu - start_up) / length if cpu > start_up else math.nan for cpu in (meeting, empty)
        )
        costs.append(Cost(system.name, meeting, empty, (before + after) / 2, peak, first_start, start))
    report.data |= {"recording": audio.stem, "seconds": length, "results": costs}
    report.table(
        f"Cost of talkstick file on {length:.0f} s of {audio.stem}, and the daemon's start-up",
        [
            *("System", "Meeting, % of a core", "Empty room, %", "Plain pipeline, %", "Meeting / plain"),
            *("Peak memory, MB", "First start, s", "Later start, s"),
        ],
        (
            [
                *(c.system, percent(c.meeting, 2), percent(c.empty_room, 2), percent(c.plain)),
                *(number(c.meeting / c.plain, 2), number(c.peak_megabytes, 0)),
                *(number(c.first_start_seconds), number(c.start_seconds)),
            ]
            for c in costs
        ),
    )


def measure_crowd(voices: Path, systems: Sequence[System], report: Report, *, seconds: float | None) -> None:
    """Whether the engine's cost grows as one new speaker after another is heard."""
    sound = scenes.in_room(scenes.chair_and_guests(held_out_voices(voices), CROWD_GUESTS))
    sound = sound[: round(seconds * SAMPLE_RATE) if seconds else None]
    shares = {}
    for system in track(systems, "A crowd"):
        run = system.hear([sound])
        step_seconds = run.seconds / len(run.steps)
        shares[system.name] = [part.mean() / step_seconds for part in np.array_split(run.steps, CROWD_PARTS)]
    report.data["crowd"] = shares
    report.table(
        f"Engine cost while a chair calls on {CROWD_GUESTS} people, in % of a core",
        ["System", *(f"Part {part + 1} of {CROWD_PARTS}" for part in range(CROWD_PARTS))],
        ([name, *(percent(share, 2) for share in parts)] for name, parts in shares.items()),
    )


def _start(home: Home, system: System) -> float:
    """Seconds from the launch until the daemon says that it is ready."""
    began = time.monotonic()
    daemon = home.daemon(*system.flags)
    seconds = time.monotonic() - began
    daemon.stop()
    return seconds


def _diarize(home: Home, system: System, audio: Path) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of `talkstick file`."""
    before, peak, log = _children_cpu_seconds(), 0, home.folder / "log"
    with log.open("w") as errors:
        process = home.spawn(
            "file", audio, "--jobs", "1", *system.flags, stdout=subprocess.DEVNULL, stderr=errors
        )
    # A child's ru_maxrss starts at the size of its parent, so the peak is read from the living process.
    while process.poll() is None:
        if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text()):
            peak = int(found[1])
        time.sleep(POLL_SECONDS)
    if process.returncode:
        raise TalkstickError(f"`talkstick file` ended with {process.returncode}: {log.read_text().strip()}")
    return _children_cpu_seconds() - before, peak * 1024 / 1e6


def _children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
