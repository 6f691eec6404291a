"""`python -m bench peer`: Talkstick and diart take turns on each recording, and so meet the same load."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from pathlib import Path
from typing import Annotated

import typer

from bench.corpus import Recording, find_sets, select
from bench.figures import Figure, present
from bench.measures.accuracy import Errors, Tally, der, errors, share
from bench.measures.starts import STARTS, from_each_start
from bench.measures.timelines import Reference, annotate
from bench.peer import environment
from bench.report import RESULTS_FOLDER, Report, percent, track
from bench.systems import Configuration, System, open_systems
from talkstick import settings
from talkstick.cli.common import check_models_flag
from talkstick.engine.interface import Floats, Method

OURS, PEER = "Talkstick", "diart"
TARGET_SET = "real"
MOST_COST_RATIO = 0.15

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@dataclass(frozen=True)
class Cost(Tally):
    cpu_seconds: float
    seconds: float


Results = dict[str, tuple[Errors, Cost]]
"""By system."""


@app.command()
def peer(
    corpus: Annotated[
        Path,
        typer.Option(metavar="DIR", envvar="TALKSTICK_CORPUS", help="Audio with RTTM, or folders of that."),
    ],
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="SET/FILE", help=f"By default '{TARGET_SET}', if there is one."),
    ] = None,
    models: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, the daemon's.")] = None,
    venv: Annotated[Path, typer.Option(metavar="DIR", help="Where diart is installed.")] = Path("build/peer"),
    out: Annotated[Path, typer.Option(metavar="DIR", help="For Markdown and JSON.")] = RESULTS_FOLDER,
    starts: Annotated[int, typer.Option(min=1, max=STARTS, help="How many starts are averaged.")] = STARTS,
) -> None:
    """Compare strict DER at 1 s and CPU time with diart's whole pipeline, on the same two networks."""
    sets = find_sets(corpus)
    sets = select(sets, only or [TARGET_SET if TARGET_SET in sets else "*"])
    check_models_flag(models)
    report = Report("peer", out)
    with (
        open_systems(settings.load(models=models).models, [Method.DEFAULT], [Configuration.NETWORKS]) as (
            ours,
        ),
        environment.running(environment.install(venv), ours.folder) as theirs,
    ):
        for name, recordings in sets.items():
            files = {
                each.audio.stem: _compare(each, ours, theirs, starts) for each in track(recordings, name)
            }
            _present(name, files, report)


def _compare(recording: Recording, ours: System, theirs: environment.Peer, starts: int) -> Results:
    sound, reference = recording.read()
    return _pooled([_hear(*each, ours, theirs) for each in from_each_start(sound, reference, starts)])


def _hear(sound: Floats, reference: Reference, ours: System, theirs: environment.Peer) -> Results:
    turns, cpu_seconds = theirs(sound)
    run = ours.hear([sound])
    return {
        OURS: (der(run.events, reference), Cost(run.cpu_seconds, run.seconds)),
        PEER: (errors(annotate(turns), reference), Cost(cpu_seconds, run.seconds)),
    }


def _pooled(results: Sequence[Results]) -> Results:
    return {
        system: (
            reduce(add, (each[system][0] for each in results)),
            reduce(add, (each[system][1] for each in results)),
        )
        for system in (OURS, PEER)
    }


def _present(name: str, files: dict[str, Results], report: Report) -> None:
    pooled = _pooled(list(files.values()))
    report.data.setdefault("sets", {})[name] = {"pooled": pooled, "files": files}
    report.table(
        f"{name}: strict DER at 1 s by recording, %",
        ["Recording", OURS, PEER],
        ([file, percent(each[OURS][0].rate), percent(each[PEER][0].rate)] for file, each in files.items()),
    )
    report.table(
        f"{name}: strict DER at 1 s and CPU, %",
        ["System", "DER", "Missed", "False alarm", "Confusion", "Of one core"],
        ([system, *_cells(*result)] for system, result in pooled.items()),
    )
    ratio = pooled[OURS][1].cpu_seconds / pooled[PEER][1].cpu_seconds
    present(
        report, f"{name}: cost", [Figure("CPU time over diart's", ratio, at_most=MOST_COST_RATIO, digits=3)]
    )


def _cells(wrong: Errors, cost: Cost) -> Sequence[str]:
    parts = (share(part, wrong.total) for part in (wrong.missed, wrong.false_alarm, wrong.confusion))
    return [percent(each) for each in (wrong.rate, *parts, share(cost.cpu_seconds, cost.seconds))]
