"""Several microphones: the sets `arrays` and `seats`, each beside the same engine on the channels' mean."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.accuracy import tables
from bench.accuracy.diarization import score_starts
from bench.figures import Figure, present
from bench.measures.accuracy import share
from bench.measures.live import percentiles
from bench.measures.score import Score, pool
from bench.report import Report, number, percent, track
from bench.simulation.arrays import SCENES, Scene
from bench.simulation.rendered import read_scene
from bench.systems import Configuration, System
from talkstick.engine.interface import MOST_CHANNELS, Floats

PLACE_SCENES = {scene.name: scene for scene in SCENES if scene.echo_db is None}
# People move in one, and sit in line with the microphones in the other: there place need only do no harm.
MISLEADING = ("arrays/puck-moving", "arrays/bar-women")
TOGETHER = "the rest together"
CHANNELS, MEAN = "channels", "mean"

COST_SCENE = "arrays/ring-eight"
COST_SECONDS = 60.0
COST_RUNS = 3
COST_CHANNELS = (2, 4, 8, 16, MOST_CHANNELS)
CAPSULE_NOISE_RMS = 3e-4
# Linear growth, with room for what timing varies.
MOST_GROWTH = 1.25

Key = tuple[str, str, str]  # The scene, the system, and CHANNELS or MEAN.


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
    scores: dict[Key, Score] = {}
    for scene in track(scenes, "Arrays and seats"):
        sound, reference = read_scene(corpus, scene, seed, seconds)
        for system in systems:
            for heard_as, samples in (CHANNELS, sound), (MEAN, sound.mean(axis=1)):
                scores[scene.name, system.name, heard_as] = score_starts(system, samples, reference, starts)
    if rest := [scene.name for scene in scenes if scene.name not in MISLEADING]:
        for system in systems:
            for heard_as in CHANNELS, MEAN:
                each = (scores[name, system.name, heard_as] for name in rest)
                scores[TOGETHER, system.name, heard_as] = pool(each)
    report.data |= {"seed": seed, "first_seconds_only": seconds, "starts": starts}
    report.data["results"] = {" | ".join(key): tables.summary(each) for key, each in scores.items()}
    tables.side_by_side(report, f"Seed {seed}", ["Scene", "System", "Heard as"], scores)
    if figures := judge(scores):
        present(report, "Place, beside its targets", figures)


def judge(scores: Mapping[Key, Score]) -> list[Figure]:
    """The figures for which the scenes and systems were run. The targets are for both networks."""
    figures = []
    for scene, system, _ in (key for key in scores if key[2] == MEAN):
        placed, mean = scores[scene, system, CHANNELS], scores[scene, system, MEAN]
        error, mean_error = (100 * each.strict["1 s"].rate for each in (placed, mean))
        found = []
        if scene == TOGETHER:
            confusion = share(placed.strict["0.3 s"].confusion, mean.strict["0.3 s"].confusion)
            times = percentiles(placed.times_to_label)
            found = [
                Figure("DER at 1 s over the mean's", share(error, mean_error), 0.75, digits=2),
                Figure("confusion at 0.3 s over the mean's", confusion, 0.5, digits=2),
                Figure("time to label, median, s", round(times["median"], 3), 0.2, digits=2),
                Figure("time to label, p90, s", round(times["p90"], 3), 0.5, digits=2),
            ]
        elif scene in MISLEADING:
            found = [
                Figure(f"{scene}: DER at 1 s less the mean's, points", error - mean_error, 0.5, digits=1),
                Figure(f"{scene}: ghosts", placed.ghosts, mean.ghosts, digits=1),
            ]
        if system != Configuration.NETWORKS:
            found = [each.unbounded() for each in found]
        networks = scores.get((scene, Configuration.NETWORKS, MEAN))
        if networks and (scene, system) == (TOGETHER, Configuration.BUILT_IN):
            limit = 100 * networks.strict["1 s"].rate
            found.append(Figure("DER at 1 s, against the networks on the mean, %", error, limit, digits=1))
        figures += [replace(each, name=f"{system}: {each.name}") for each in found]
    return figures


def measure_cost(
    corpus: Path, systems: Sequence[System], report: Report, *, seed: int, seconds: float | None
) -> None:
    """Each step counts with the least that it took in a few runs, since a shared machine's speed varies."""
    ring, reference = read_scene(corpus, PLACE_SCENES[COST_SCENE], seed, seconds or COST_SECONDS)
    sounds = {1: ring.mean(axis=1)} | {count: with_channels(ring, count) for count in COST_CHANNELS}
    costs = {}
    for system in track(systems, "Cost by channels"):
        runs = [[system.hear([sound]).steps for sound in sounds.values()] for _ in range(COST_RUNS)]
        shares = np.min(runs, axis=0).sum(axis=1) / reference.seconds
        costs[system.name] = dict(zip(sounds, shares.tolist(), strict=True))
    report.data["cost_by_channels"] = costs
    report.table(
        "Cost in % of a core: the mean's, and what the channels add",
        ["System", "Mean", *(f"{count} channels" for count in COST_CHANNELS)],
        (
            [name, percent(cost[1], 2), *(number(100 * (cost[n] - cost[1]), 2) for n in COST_CHANNELS)]
            for name, cost in costs.items()
        ),
    )
    figures = []
    for name, cost in costs.items():
        added = {count: 100 * (cost[count] - cost[1]) for count in COST_CHANNELS}
        figures.append(Figure(f"{name}: added at 8 channels, % of a core", added[8], 1.0, digits=2))
        # The networks' cost varies by more than a channel adds.
        if name == Configuration.BUILT_IN:
            growth = share(added[MOST_CHANNELS] / MOST_CHANNELS, max(added[8], 0) / 8)
            title = f"{name}: added for each channel, at {MOST_CHANNELS} over at 8"
            figures.append(Figure(title, growth, MOST_GROWTH, digits=2))
    present(report, "The cost of place, beside its targets", figures)


def with_channels(sound: Floats, count: int) -> Floats:
    """Fewer microphones, or more: each further one is a later copy with noise of its own."""
    rng, present_count = np.random.default_rng(0), sound.shape[1]
    if count <= present_count:
        return np.ascontiguousarray(sound[:, :: present_count // count])
    copies = [np.roll(sound[:, n % present_count], n // present_count, axis=0) for n in range(count)]
    return np.column_stack(copies) + CAPSULE_NOISE_RMS * rng.standard_normal((len(sound), count), np.float32)
