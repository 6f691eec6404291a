"""`python -m bench service`. It exits with 1 if a target is missed."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from bench.figures import Figure, present
from bench.report import RESULTS_FOLDER, Report
from bench.service import busy, quiet, ready, replug, soak, sounds, subscribers, targets
from bench.service.soak import Meetings
from bench.service.targets import BUILT_IN, NETWORKS
from bench.systems import Configuration, System, available, open_systems
from talkstick import settings
from talkstick.engine.interface import Method
from talkstick.errors import SettingsError, TalkstickError

missed: list[str] = []


def conclude(*_: object, **__: object) -> None:
    if missed:
        raise TalkstickError(f"A target was missed in: {', '.join(missed)}")


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, result_callback=conclude)

Seconds = Annotated[float, typer.Option(min=5, max=3600, help="At real speed.")]


@dataclass
class Session:
    """What the benchmarks of one run share."""

    systems: list[System]
    recordings: list[Path]
    out: Path

    def each(self, name: str, title: str, measure: Callable[[System, Report], list[Figure]]) -> None:
        for system in self.systems:
            print(f"{title}, {system.name} ...", file=sys.stderr)
            report = Report(f"service-{name}-{system.name}", self.out)
            report.data["recordings"] = [path.name for path in self.recordings]
            if not present(report, f"{title}, {system.name}", measure(system, report)):
                missed.append(report.name)


@app.callback(invoke_without_command=True)
def options(
    context: typer.Context,
    corpus: Annotated[
        Path | None,
        typer.Option(envvar="TALKSTICK_CORPUS", help="Audio with RTTM. Default: the synthetic conversation."),
    ] = None,
    models: Annotated[Path | None, typer.Option(help="The folder with the networks.")] = None,
    configuration: Annotated[
        Configuration | None, typer.Option(help="built-in or networks. Default: each that is there.")
    ] = None,
    out: Annotated[Path, typer.Option(help="Where the tables and JSON go.")] = RESULTS_FOLDER,
) -> None:
    """Whether the daemon can be left alone. Without a command, all of them at full length."""
    if configuration not in (None, BUILT_IN, NETWORKS):
        raise SettingsError(f"--configuration: only {BUILT_IN} and {NETWORKS} have targets")
    folder = models or settings.load().models
    chosen = [configuration] if configuration else available(folder, [BUILT_IN, NETWORKS])
    systems = context.with_resource(open_systems(folder, [Method.DEFAULT], chosen))
    context.obj = Session(systems, sounds.recordings(corpus), out)
    if context.invoked_subcommand is None:
        for command in (run_ready, run_quiet, run_replug, run_busy, run_subscribers, run_soak):
            command(context)


@app.command("ready")
def run_ready(context: typer.Context, starts: Annotated[int, typer.Option(min=1)] = 5) -> None:
    """The time until systemd is told that the daemon is ready."""
    context.obj.each("ready", "Start-up", lambda system, _: ready.measure(system, starts))


@app.command("quiet")
def run_quiet(context: typer.Context, seconds: Seconds = 60) -> None:
    """The whole process's CPU time in a quiet room."""
    context.obj.each("quiet", "Quiet room", lambda system, _: quiet.measure(system, seconds))


@app.command("replug")
def run_replug(context: typer.Context, cycles: Annotated[int, typer.Option(min=1)] = 50) -> None:
    """Threads and descriptors after the microphone has come and gone."""
    context.obj.each("replug", "Replugging", lambda system, _: replug.measure(system, cycles))


@app.command("busy")
def run_busy(context: typer.Context, seconds: Seconds = 60) -> None:
    """Lost audio while other programs want every core."""
    sound = sounds.speech(context.obj.recordings, seconds)
    context.obj.each("busy", "Busy cores", lambda system, _: busy.measure(system, sound))


@app.command("subscribers")
def run_subscribers(
    context: typer.Context,
    seconds: Seconds = 120,
    count: Annotated[int, typer.Option(min=2, max=300, help="Subscribers in all.")] = 100,
    stalled: Annotated[int, typer.Option(min=1, help="Those of them that never read.")] = 10,
) -> None:
    """Loss and delivery time with many subscribers, some of them stalled."""
    if stalled >= count:
        raise SettingsError("--stalled must be less than --count")
    sound = sounds.speech(context.obj.recordings, seconds)
    context.obj.each(
        "subscribers", "Subscribers", lambda system, _: subscribers.measure(system, sound, count, stalled)
    )


@app.command("soak")
def run_soak(
    context: typer.Context,
    hours: Annotated[float | None, typer.Option(help="Of audio. Default: 24 built-in, 4 networks.")] = None,
    meetings: Annotated[Meetings | None, typer.Option(help="Default: one run of each kind.")] = None,
) -> None:
    """Memory and the cost of a step over hours of audio, at full speed."""

    def run(kind: Meetings) -> None:
        def measure(system: System, report: Report) -> list[Figure]:
            length = targets.SOAK_HOURS[system.configuration] if hours is None else hours
            return soak.measure(system, context.obj.recordings, length, kind, report)

        context.obj.each(f"soak-{kind}", f"Soak, {kind}", measure)

    for kind in [meetings] if meetings else Meetings:
        run(kind)
