"""How much speech carries the right name, and how much of guests' speech any."""

import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from bench.measures.live import percentiles
from bench.measures.names import Naming, naming
from bench.measures.starts import from_each_start
from bench.report import Report, number, percent, track
from bench.simulation.enrolments import Sample, Trial, Trials
from bench.systems import Configuration, System
from talkstick.engine.interface import Voiceprint
from talkstick.errors import FileError
from talkstick.people.enrolment import voiceprint

MEETING_SECONDS = 180.0
LEAST_OTHERS_ENROLLED = 50
# The first two hold with the networks. A wrong name is worse than none, so the last holds always.
LEAST_RIGHT_SHARE = {"1 s": 0.85, "final": 0.93}
LONGEST_MEDIAN_WAIT_SECONDS = 3.0
MOST_GUEST_SHARE = {"1 s": 0.01, "final": 0.005}
# "Screen" is what a display shows at each moment; the wait for a name is taken from it.
VIEWS = {"screen": 0.0, "1 s": 1.0, "final": None}
JUDGED_VIEWS = ("1 s", "final")

Scores = dict[str, Naming]  # by view


def measure(
    trials: Trials, names: Sequence[str], systems: Sequence[System], report: Report, *, starts: int
) -> None:
    """`names` are among `trials.makers`."""
    each: dict[tuple[str, ...], Scores] = {}
    pooled: dict[tuple[str, ...], Scores] = defaultdict(lambda: dict.fromkeys(VIEWS, Naming()))
    for name in track(names, "Names"):
        trial, (kind, meeting) = trials.makers[name](), name.split("/")
        for system in systems:
            each[system.name, kind, meeting] = scores = _hear(system, trial, starts)
            for view, score in scores.items():
                pooled[system.name, kind][view] += score
    report.data["meetings"] = {"/".join(key): scores for key, scores in each.items()}
    report.data["sets"] = {"/".join(key): scores for key, scores in pooled.items()}
    _table(report, "Each meeting", ["System", "Set", "Meeting"], each)
    _table(report, "Each set", ["System", "Set"], pooled)


def _hear(system: System, trial: Trial, starts: int) -> Scores:
    """Someone whose sample is refused still counts as enrolled, and goes without a name."""
    people, others = (
        {name: made for name, sample in samples.items() if (made := _enrol(system, sample))}
        for samples in (trial.enrolled, trial.absent)
    )
    if trial.absent and len(others) < LEAST_OTHERS_ENROLLED:
        raise FileError(
            f"only {len(others)} other voices could be enrolled, of {LEAST_OTHERS_ENROLLED} needed"
        )
    scores = dict.fromkeys(VIEWS, Naming())
    for sound, reference in from_each_start(trial.sound, trial.reference, starts):
        output = system.hear([sound], people=others | people).events
        for view, delay in VIEWS.items():
            scores[view] += naming(output, reference, trial.enrolled, delay)
    return scores


@cache
def _enrol(system: System, sample: Sample) -> Voiceprint | None:
    try:
        return voiceprint(system.models, sample())
    except FileError as error:
        print(f"{system.name} refuses a sample: {error}", file=sys.stderr)
        return None


def misses(system: str, views: Scores) -> list[str]:
    """The targets that are not met."""
    met = {f"guests ({view})": not views[view].guest_share > MOST_GUEST_SHARE[view] for view in JUDGED_VIEWS}
    if system == Configuration.NETWORKS:
        met["own name"] = all(views[view].right_share >= LEAST_RIGHT_SHARE[view] for view in JUDGED_VIEWS)
        met["wait"] = percentiles(views["screen"].waits)["median"] <= LONGEST_MEDIAN_WAIT_SECONDS
    return [target for target in met if not met[target]]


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
            ", ".join(misses(key[0], views)) or "none",
        ]

    columns = ["Enrolled", "Own name, %", "Wrong name, %", "Guests", "Any name, %"]
    report.table(
        f"{title}: speech that carries a name ({' / '.join(JUDGED_VIEWS)})",
        [*keys, *columns, "Own speech until named, s: median / p90", "Targets missed"],
        (row(key, scores[key]) for key in sorted(scores)),
    )
