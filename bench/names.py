"""How much speech carries the right name, and how much of guests' speech any: `python -m bench.names`."""

import sys
from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from bench.measures.live import percentiles
from bench.measures.names import Naming, naming
from bench.report import RESULTS_FOLDER, Report, number, percent
from bench.simulation.enrolments import Sample, Trial, Trials
from bench.systems import Configuration, System, available, open_systems
from talkstick import settings
from talkstick.engine.interface import Method, Voiceprint
from talkstick.errors import FileError, TalkstickError
from talkstick.people.enrolment import voiceprint

OTHERS_ENROLLED = 50
LEAST_RIGHT_SHARE = 0.90  # with the networks
MOST_GUEST_SHARE = 0.01
# "Screen" is what a display shows at each moment; the wait for a name is taken from it.
VIEWS = {"screen": 0.0, "1 s": 1.0, "final": None}
JUDGED_VIEWS = ("1 s", "final")

Scores = dict[str, Naming]  # by view


class MeetingSet(StrEnum):
    """Where the meetings come from."""

    ROOMS = "rooms"
    SIMULATED = "simulated"
    CALLS = "calls"


def measure(system: System, trial: Trial, others: int = OTHERS_ENROLLED) -> Scores:
    """Run one meeting. Someone whose sample is refused still counts as enrolled, and goes without a name."""
    people = {name: made for name, sample in trial.enrolled.items() if (made := _enrol(system, sample))}
    absent = ((name, made) for name, sample in trial.absent.items() if (made := _enrol(system, sample)))
    bystanders = dict(islice(absent, others))
    if len(bystanders) < others:
        raise FileError(f"The corpus has {len(bystanders)} other voices to enrol, and {others} are needed.")
    decisions = system.hear([trial.sound], people=bystanders | people).decisions
    return {view: naming(decisions, trial.reference, trial.enrolled, delay) for view, delay in VIEWS.items()}


@cache
def _enrol(system: System, sample: Sample) -> Voiceprint | None:
    try:
        return voiceprint(system.models, sample())
    except FileError as error:
        print(f"{system.name} refuses a sample: {error}", file=sys.stderr)
        return None


def main(
    corpus: Annotated[Path, typer.Argument(envvar="TALKSTICK_CORPUS", help="Holds voices/ and rooms/.")],
    models: Annotated[Path | None, typer.Option(help="The folder with the networks.")] = None,
    configurations: Annotated[
        list[Configuration] | None,
        typer.Option("--configuration", help="By default built-in and, if they are there, networks."),
    ] = None,
    sets: Annotated[
        list[MeetingSet] | None, typer.Option("--set", help="By default rooms and simulated.")
    ] = None,
    minutes: Annotated[float, typer.Option(min=0.1, help="How much of each meeting is heard.")] = 3.0,
    swap: Annotated[bool, typer.Option("--swap", help="Enrol the other half of each meeting.")] = False,
    out: Annotated[Path, typer.Option(help="The folder for names.md and names.json.")] = RESULTS_FOLDER,
) -> None:
    """Measure naming, with 15 s of enrolment from another room and 50 other people enrolled."""
    folder = settings.load(models=models).models
    configurations = configurations or available(folder, [Configuration.BUILT_IN, Configuration.NETWORKS])
    report, trials = Report("names", out), Trials(corpus, 60 * minutes, swap=swap)
    each: dict[tuple[str, ...], Scores] = {}
    pooled: dict[tuple[str, ...], Scores] = defaultdict(lambda: dict.fromkeys(VIEWS, Naming()))
    with open_systems(folder, [Method.DEFAULT], configurations) as systems:
        for kind in dict.fromkeys(sets or [MeetingSet.ROOMS, MeetingSet.SIMULATED]):
            for trial in trials.simulated() if kind is MeetingSet.SIMULATED else trials.recorded(kind):
                for system in systems:
                    print(f"{kind}/{trial.name}: {system.name}", file=sys.stderr)
                    each[system.name, kind, trial.name] = measure(system, trial)
                    for view, score in each[system.name, kind, trial.name].items():
                        pooled[system.name, kind][view] += score
    report.data["meetings"] = {"/".join(key): scores for key, scores in each.items()}
    report.data["sets"] = {"/".join(key): scores for key, scores in pooled.items()}
    _table(report, "Each meeting", ["System", "Set", "Meeting"], each)
    _table(report, "Each set", ["System", "Set"], pooled)


def meets_targets(system: str, score: Naming) -> bool:
    """A wrong name is worse than none, so every configuration is held to the limit for guests."""
    named_enough = system != Configuration.NETWORKS or score.right_share >= LEAST_RIGHT_SHARE
    return named_enough and score.guest_share <= MOST_GUEST_SHARE


def _table(report: Report, title: str, keys: list[str], scores: Mapping[tuple[str, ...], Scores]) -> None:
    def row(key: tuple[str, ...], views: Scores) -> list[str]:
        judged, waits = [views[view] for view in JUDGED_VIEWS], percentiles(views["screen"].waits)
        return [
            *key,
            f"{len(views['final'].waits)}, {views['final'].enrolled:.0f} s",
            " / ".join(percent(score.right_share) for score in judged),
            " / ".join(percent(score.wrong_share, 2) for score in judged),
            f"{views['final'].guests:.0f} s",
            " / ".join(percent(score.guest_share, 2) for score in judged),
            f"{number(waits['median'])} / {number(waits['p90'])}",
            " / ".join("yes" if meets_targets(key[0], score) else "no" for score in judged),
        ]

    columns = ["Enrolled", "Own name, %", "Wrong name, %", "Guests", "Any name, %"]
    report.table(
        f"{title}: speech that carries a name ({' / '.join(JUDGED_VIEWS)})",
        [*keys, *columns, "Own speech until named, s: median / p90", "Targets met"],
        (row(key, scores[key]) for key in sorted(scores)),
    )


if __name__ == "__main__":
    try:
        typer.run(main)
    except TalkstickError as error:
        print(f"bench: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
