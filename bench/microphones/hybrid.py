"""Meetings with people on a call: the set `hybrid` with its far end, beside the microphone alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from pathlib import Path

from bench.accuracy import tables
from bench.figures import Figure, present
from bench.measures.score import Score, mean_of_starts, score
from bench.measures.sides import Sides, wrong_side
from bench.measures.starts import from_each_start
from bench.measures.timelines import Reference
from bench.report import Report, percent, track
from bench.simulation.arrays import SCENES, Scene
from bench.simulation.rendered import read_scene
from bench.systems import Configuration, System
from talkstick.engine.interface import Floats

HYBRID_SCENES = {scene.name: scene for scene in SCENES if scene.echo_db is not None}
MOST_DER_PERCENT = {"hybrid/echo": 13.0, "hybrid/cancelled": 15.0, "hybrid/puck-echo": 7.0}
MOST_WRONG_SIDE_PERCENT = 3.0
FAR_END, ALONE = "with the far end", "microphone alone"

Key = tuple[str, str, str]  # The scene, the system, and FAR_END or ALONE.


@dataclass(frozen=True)
class Result:
    score: Score
    sides: Sides

    @property
    def der_percent(self) -> float:
        return 100 * self.score.strict["1 s"].rate


def hear(system: System, sound: Floats, reference: Reference, *, far_end: bool = True) -> Result:
    """The last channel of `sound` is the far end; without `far_end` it is left out."""
    events = system.hear([sound if far_end else sound[:, :-1]], far_end=far_end).events
    return Result(score(events, reference), wrong_side(events, reference))


def measure(
    corpus: Path,
    scenes: Sequence[Scene],
    systems: Sequence[System],
    report: Report,
    *,
    seed: int,
    seconds: float | None,
    starts: int,
) -> None:
    results: dict[Key, Result] = {}
    for scene in track(scenes, "Hybrid meetings"):
        sound, reference = read_scene(corpus, scene, seed, seconds)
        for system in systems:
            for heard in FAR_END, ALONE:
                runs = from_each_start(sound, reference, starts)
                found = [hear(system, part, truth, far_end=heard == FAR_END) for part, truth in runs]
                results[scene.name, system.name, heard] = Result(
                    mean_of_starts([each.score for each in found]),
                    reduce(add, (each.sides for each in found)),
                )
    report.data |= {"seed": seed, "first_seconds_only": seconds, "starts": starts}
    report.data["results"] = {
        " | ".join(key): tables.summary(each.score) | {"wrong_side": each.sides.rate}
        for key, each in results.items()
    }
    tables.side_by_side(
        report,
        f"Seed {seed}",
        ["Scene", "System", "Heard"],
        {key: each.score for key, each in results.items()},
        more={"Wrong side, %": lambda key: percent(results[key].sides.rate)},
    )
    present(report, "Hybrid meetings, beside their targets", judge(results))


def judge(results: Mapping[Key, Result]) -> list[Figure]:
    """The targets are for both networks."""
    figures = []
    for scene, system, _ in (key for key in results if key[2] == FAR_END):
        both, alone = results[scene, system, FAR_END], results[scene, system, ALONE]
        gain = alone.der_percent - both.der_percent
        for each in (
            Figure("DER at 1 s, %", both.der_percent, MOST_DER_PERCENT[scene], digits=1),
            Figure("gain over the microphone alone, points", gain, at_least=0.1, digits=1),
            Figure("wrong side, %", 100 * both.sides.rate, MOST_WRONG_SIDE_PERCENT, digits=1),
            Figure("ghosts", both.score.ghosts, 0),
        ):
            named = replace(each, name=f"{system}: {scene}: {each.name}")
            figures.append(named if system == Configuration.NETWORKS else named.unbounded())
    return figures
