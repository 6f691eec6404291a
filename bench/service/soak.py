"""Hours of audio at full speed: memory must stay flat, and a step must cost no more at the end."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path

import numpy as np

from bench.figures import Figure
from bench.report import Report, number
from bench.service import targets
from bench.service.soak_process import STEP_SAMPLES, STRETCH_SECONDS, Lap, Plan
from bench.service.sounds import quiet_room
from bench.systems import Configuration, System
from talkstick.audio.files import read_blocks
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import SettingsError, TalkstickError

SETTLE_SECONDS = 1800
LAP_SECONDS = 3600
# Far below the default, so that the hours hold mostly speech, and many meetings.
TURNOVER_SILENCE_SECONDS = 30.0
BREAK_SECONDS = 45


class Meetings(StrEnum):
    TURNING = "turning"
    ENDLESS = "endless"
    HYBRID = "hybrid"
    """Endless too, with four microphones and a far end."""


def measure(
    system: System, recordings: Sequence[Path], hours: float, meetings: Meetings, report: Report
) -> list[Figure]:
    laps: list[Lap] = []
    with tempfile.TemporaryDirectory(prefix="soak.") as folder:
        plan = prepare(Path(folder, "programme"), system.folder, recordings, hours, meetings)
        for lap in run(plan):
            laps.append(lap)
            report.data["laps"] = [each.model_dump() for each in laps]
            report.save()
            news = (
                f"{lap.resident_mb[-1]:.0f} MB, {lap.step_mean_ms:.2f} ms a step, {lap.roster} on the roster"
            )
            print(f"Lap {len(laps)} of {plan.laps}: {news}", file=sys.stderr)
    report.table(
        f"Laps of {plan.stretches * STRETCH_SECONDS / 60:.0f} min",
        ["Lap", "Memory, MB", "Step, ms", "p99", "Maximum", "Yardstick, ms", "Meetings begun", "Roster"],
        (
            [
                count,
                number(lap.resident_mb[-1]),
                *(
                    number(ms, 2)
                    for ms in (lap.step_mean_ms, lap.step_p99_ms, lap.step_max_ms, lap.yardstick_ms)
                ),
                lap.meetings,
                lap.roster,
            ]
            for count, lap in enumerate(laps, 1)
        ),
    )
    return judge(laps, system.configuration, meetings)


def prepare(path: Path, models: Path, recordings: Sequence[Path], hours: float, meetings: Meetings) -> Plan:
    """Decode one lap, once. There are at least two laps, so that the end can be compared with the start."""
    stretches = round(hours * 3600 / STRETCH_SECONDS)
    laps = max(2, math.ceil(stretches * STRETCH_SECONDS / LAP_SECONDS))
    if stretches < laps:
        raise SettingsError(f"--hours: a soak takes at least {laps * STRETCH_SECONDS} s of audio")
    stretches = math.ceil(stretches / laps)
    turning = meetings is Meetings.TURNING
    pause = [quiet_room(BREAK_SECONDS)] if turning else []
    left = stretches * STRETCH_SECONDS * SAMPLE_RATE + STEP_SAMPLES
    with path.open("wb") as programme:
        while left > 0:
            for block in chain.from_iterable(chain(pause, read_blocks(audio)) for audio in recordings):
                block.tofile(programme)
                if (left := left - len(block)) <= 0:
                    break
    silence = TURNOVER_SILENCE_SECONDS if turning else laps * LAP_SECONDS
    return Plan(
        programme=path,
        stretches=stretches,
        laps=laps,
        models=models,
        meeting_silence_seconds=silence,
        hybrid=meetings is Meetings.HYBRID,
    )


def run(plan: Plan) -> Iterator[Lap]:
    command = [sys.executable, "-m", "bench.service.soak_process", plan.model_dump_json()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]) as process:
        try:
            yield from map(Lap.model_validate_json, process.stdout or ())
            if process.wait():
                raise TalkstickError(f"The soaked process ended with {process.returncode}.")
        finally:
            process.kill()


def judge(laps: Sequence[Lap], configuration: Configuration, meetings: Meetings) -> list[Figure]:
    first, last = laps[0], laps[-1]
    resident = np.concatenate([lap.resident_mb for lap in laps])
    settled = min(SETTLE_SECONDS // STRETCH_SECONDS, len(resident) // 2)
    growth = resident[settled - 1 :].max() - resident[settled - 1]
    raw_ratio = last.step_mean_ms / first.step_mean_ms
    ratio = raw_ratio * first.yardstick_ms / last.yardstick_ms
    begun = sum(lap.meetings for lap in laps)
    fewest, most = (len(laps), None) if meetings is Meetings.TURNING else (1, 1)
    return [
        Figure("Hours of audio", len(resident) * STRETCH_SECONDS / 3600, digits=2),
        Figure("Meetings", begun, most, fewest),
        # A room that has gone deaf would pass all the rest.
        Figure("Labels in the last lap", last.labels, at_least=max(1, first.labels // 2)),
        Figure(
            f"Growth after {settled * STRETCH_SECONDS / 60:.0f} min, MB", growth, targets.GROWTH_MB, digits=1
        ),
        Figure("Peak memory, MB", last.peak_mb, targets.PEAK_MB[configuration]),
        Figure("Step cost, last lap over first", raw_ratio, digits=2),
        Figure("The same, beside the yardstick", ratio, targets.STEP_COST_RATIO, digits=2),
        Figure("Longest step, ms", max(lap.step_max_ms for lap in laps), digits=1),
        Figure("Median label delay in the first lap, s", first.label_delay_seconds, digits=2),
        Figure("Median label delay in the last lap, s", last.label_delay_seconds, digits=2),
    ]
