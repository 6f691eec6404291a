"""Run each system over each recording from several starts, and report accuracy, delays and engine cost."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench.accuracy import plots, tables
from bench.corpus import Recording
from bench.measures.live import percentiles
from bench.measures.score import Score, mean_of_starts, pool, score
from bench.measures.starts import STARTS, from_each_start
from bench.measures.timelines import Reference
from bench.report import Report, number, percent, track
from bench.speed.plain import PlainPipeline
from bench.systems import Configuration, Run, System
from talkstick.audio.files import read_all
from talkstick.engine.interface import Floats, Method
from talkstick.models.adapter import Models

WARM_UP_SECONDS = 30.0


@dataclass(frozen=True)
class Result:
    file: str
    score: Score
    run: Run
    plain_cost: float


def measure(
    sets: Mapping[str, Sequence[Recording]],
    systems: Sequence[System],
    report: Report,
    *,
    subsets: Sequence[str] = (),
    seconds: float | None = None,
    starts: int = STARTS,
    plot: bool,
) -> None:
    """The recordings that fit a pattern in `subsets` are also pooled under its name."""
    by_file: dict[tuple[str, str, str], Score] = {}
    results: dict[tables.Key, list[Result]] = defaultdict(list)
    timed = not any(system.cached for system in systems)
    plain = next(
        (PlainPipeline(s.folder) for s in systems if timed and s.configuration is Configuration.NETWORKS),
        None,
    )
    # The baselines compile some kernels on their first speech, which is start-up.
    opening = read_all(next(iter(sets.values()))[0].audio, max_seconds=WARM_UP_SECONDS)
    for system in systems:
        if system.method is not Method.DEFAULT:
            system.hear([opening])
    for name, recording in track([(key, each) for key in sets for each in sets[key]], "Accuracy"):
        sound, reference = recording.read(seconds)
        groups = dict.fromkeys([name, *(pattern for pattern in subsets if recording.matches(name, pattern))])
        plain_cost = plain.cost(sound) if plain else math.nan
        runs: dict[str, Run] = {}  # from the first start
        for system in systems:
            scores = []
            for part, truth in from_each_start(sound, reference, starts):
                run = system.hear([part])
                runs.setdefault(system.name, run)
                scores.append(score(run.events, truth))
            result = Result(recording.audio.stem, mean_of_starts(scores), runs[system.name], plain_cost)
            by_file[name, system.name, result.file] = result.score
            for group in groups:
                results[group, system.name].append(result)
        if plot:
            path = report.folder / "timelines" / name / f"{recording.audio.stem}.png"
            plots.timeline(path, reference, {system: run.events for system, run in runs.items()})

    results = dict(sorted(results.items(), key=lambda item: item[0][0]))
    pooled = {key: pool(result.score for result in files) for key, files in results.items()}
    report.data["first_seconds_only"], report.data["starts"] = seconds, starts
    report.data["results"] = [
        {
            "set": name,
            "system": system,
            "summary": tables.summary(pooled[name, system]),
            "files": [
                {"file": r.file, "seconds": r.run.seconds, "score": r.score}
                | ({"cpu_seconds": r.run.cpu_seconds, "plain_cost": r.plain_cost} if timed else {})
                for r in files
            ],
        }
        for (name, system), files in results.items()
    ]
    tables.headline(report, pooled)
    tables.by_set(report, pooled)
    tables.published(report)
    if timed:
        _cost_table(report, results)
    tables.by_file(report, by_file)
    if plot:
        plots.error_by_delay(report.folder / "der-by-delay.png", pooled)
        plots.distribution(
            report.folder / "time-to-label.png",
            {", ".join(key): each.times_to_label for key, each in pooled.items() if key[0] in sets},
            "Time to label (s)",
        )


def score_starts(
    system: System, sound: Floats, reference: Reference, starts: int, models: Models | None = None
) -> Score:
    """The mean of the first `starts`, with other `models` than the system's own if they are given."""
    runs = from_each_start(sound, reference, starts)
    return mean_of_starts([score(system.hear([part], models=models).events, truth) for part, truth in runs])


def _cost_table(report: Report, results: Mapping[tables.Key, Sequence[Result]]) -> None:
    rows = []
    for key, files in results.items():
        cost = sum(r.run.cpu_seconds for r in files) / sum(r.run.seconds for r in files)
        plain = float(np.average([r.plain_cost for r in files], weights=[r.run.seconds for r in files]))
        steps = percentiles([1000 * step for r in files for step in r.run.steps])
        rows.append(
            [*key, percent(cost, 2), percent(plain), number(cost / plain, 2), tables.spread(steps, 1)]
        )
    columns = ["Engine, % of a core", "Plain pipeline, %", "Ratio", f"CPU ms a 100 ms step: {tables.SPREAD}"]
    report.table("Engine cost", ["Set", "System", *columns], rows)
