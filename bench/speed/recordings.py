"""How long users wait for recordings: `python -m bench recordings`.

These are wall times of whole commands, start-up included, so nothing else should run meanwhile.
"""

import os
import resource
import subprocess
import time
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
import typer

from bench.corpus import find_recordings
from bench.figures import Figure, present
from bench.report import RESULTS_FOLDER, Report
from bench.speed.plain import PlainPipeline
from talkstick.audio.files import read_all, stated_seconds
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import TalkstickError
from tests.support.daemon import Home
from tests.support.microphone import write_wav

FOLDER_SET, LONG_SET, WORDS_SET = "real", "long", "words"
CORES = 2
MOST_WALL_OVER_CPU = 0.6
MOST_WALL_OVER_PLAIN = 0.2


class Times(NamedTuple):
    """Seconds, of a command and all its processes."""

    wall: float
    cpu: float


def timed(home: Home, *arguments: object) -> Times:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before, began = cpu(), time.monotonic()
    process = home.spawn("file", *arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    complaint = process.communicate()[1]
    if process.returncode:
        raise TalkstickError(f"`talkstick file` ended with {process.returncode}: {complaint.strip()}")
    return Times(time.monotonic() - began, cpu() - before)


def folder(home: Home, recordings: Path, models: Path) -> list[Figure]:
    times = timed(home, recordings, "--rttm", home.folder / "rttm", "--models", models)
    seconds = sum(stated_seconds(each.audio) or 0.0 for each in find_recordings(recordings))
    return [
        Figure("A folder: wall time over CPU time", times.wall / times.cpu, MOST_WALL_OVER_CPU, digits=2),
        Figure("A folder: seconds of sound in a second", seconds / times.wall),
    ]


def long_file(home: Home, audio: Path, models: Path, seconds: float) -> list[Figure]:
    sound = np.resize(read_all(audio, max_seconds=seconds), round(seconds * SAMPLE_RATE))
    path, plain = write_wav(home.folder / "long.wav", sound), PlainPipeline(models)
    # A shared machine's speed drifts, so the yardstick is taken on both sides.
    before = plain.cost(sound)
    times = timed(home, path, "--rttm", home.folder / "two.rttm", "--models", models)
    alone = timed(home, path, "--rttm", home.folder / "one.rttm", "--models", models, "--jobs", 1)
    if (home.folder / "two.rttm").read_text() != (home.folder / "one.rttm").read_text():
        raise TalkstickError("The second core has changed the timeline.")
    yardstick = seconds * (before + plain.cost(sound)) / 2
    name = f"One file of {seconds:.0f} s"
    return [
        Figure(f"{name}: wall time over plain CPU", times.wall / yardstick, MOST_WALL_OVER_PLAIN, digits=2),
        Figure(f"{name}: CPU time over plain CPU", times.cpu / yardstick, digits=2),
        Figure(f"{name}, --jobs 1: wall time over plain CPU", alone.wall / yardstick, digits=2),
        Figure(f"{name}: seconds of sound in a second", seconds / times.wall),
    ]


def minutes(home: Home, audio: Path, models: Path) -> list[Figure]:
    times = timed(home, audio, "--transcript", home.folder / "minutes.md", "--models", models)
    return [
        Figure("Minutes: wall time over CPU time", times.wall / times.cpu, digits=2),
        Figure(
            "Minutes: seconds of sound in a second", (stated_seconds(audio) or 0.0) / times.wall, digits=1
        ),
    ]


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    corpus: Annotated[Path, typer.Option(envvar="TALKSTICK_CORPUS")],
    models: Annotated[Path, typer.Option(help="A folder with both networks.")],
    seconds: Annotated[float, typer.Option(min=1, help="The long file's length.")] = 600.0,
    words: Annotated[bool, typer.Option(help="Time --transcript too, which needs the recogniser.")] = False,
    out: Path = RESULTS_FOLDER,
) -> None:
    """On two cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    long = find_recordings(corpus / LONG_SET)[0].audio
    with Home() as home:
        # The first run compiles the kernels and builds the networks' faster copies.
        timed(home, write_wav(home.folder / "first.wav", read_all(long, max_seconds=20)), "--models", models)
        figures = [*folder(home, corpus / FOLDER_SET, models), *long_file(home, long, models, seconds)]
        if words:
            figures += minutes(home, find_recordings(corpus / WORDS_SET)[0].audio, models)
    present(Report("recordings", out), "Recordings", figures)
