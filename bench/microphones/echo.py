"""Echo under stress: troubled paths, a canceller that starts cold, and the cost of a call that is silent."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.accuracy import tables
from bench.figures import Figure, present
from bench.measures.accuracy import share
from bench.measures.timelines import Reference, fold
from bench.microphones.hybrid import HYBRID_SCENES, hear
from bench.report import Report, percent, track
from bench.simulation import arrays
from bench.simulation.calls import PLAIN, TROUBLES, Trouble, with_echo
from bench.systems import Configuration, System
from talkstick.engine.interface import SAMPLE_RATE, Floats

SCENE = HYBRID_SCENES["hybrid/echo"]
COLD_CLIPS, COLD_SECONDS, COLD_NOISE = 3, 10, 0.08
SILENT_SECONDS, SILENT_RUNS = 30, 3
MOST_POINTS, MOST_COLD_PERCENT, MOST_SILENT_PERCENT = 3.0, 3.0, 0.2


def measure(corpus: Path, systems: Sequence[System], report: Report, *, seed: int) -> None:
    parts, level = arrays.parts(corpus, SCENE, arrays.generator(SCENE, seed)), SCENE.echo_db or 0.0
    reference, results, cold = Reference(parts.turns, arrays.SECONDS), {}, {}
    for name, trouble in track(list(TROUBLES.items()), "Echo"):
        sound = with_echo(parts, trouble, level)
        for system in systems:
            results[system.name, name] = hear(system, sound, reference)
            cold[system.name, name] = _cold(system, parts, trouble, level)
    tables.side_by_side(
        report,
        f"{SCENE.name}, seed {seed}",
        ["System", "Echo"],
        {key: results[key].score for key in sorted(results)},
        more={"Cold: room over remote, %": lambda key: percent(share(*cold[key[0], key[1]]))},
    )
    figures = []
    for system in systems:
        errors = [results[system.name, name].der_percent for name in TROUBLES]
        room, remote = np.sum([cold[system.name, name] for name in TROUBLES], axis=0)
        worst = max(errors) - results[system.name, PLAIN].der_percent
        for each in (
            Figure("the worst trouble adds, points", worst, MOST_POINTS, digits=1),
            Figure(
                "cold: room speech over remote, %", 100 * share(room, remote), MOST_COLD_PERCENT, digits=1
            ),
        ):
            named = replace(each, name=f"{system.name}: {each.name}")
            figures.append(named if system.configuration is Configuration.NETWORKS else named.unbounded())
    added = 100 * _silent_cost(systems[0], with_echo(parts, TROUBLES[PLAIN], level))
    figures.append(Figure("added while nothing plays, % of a core", added, MOST_SILENT_PERCENT, digits=2))
    present(report, "Echo, beside its targets", figures)


def _cold(system: System, parts: arrays.Parts, trouble: Trouble, level: float) -> tuple[float, float]:
    """The seconds of the room's speakers and of remote ones, in clips in which only the far end speaks."""
    length, seconds = COLD_SECONDS * SAMPLE_RATE, [0.0, 0.0]
    blocks = parts.far.reshape(-1, SAMPLE_RATE // 10)
    spoken = blocks[blocks.std(axis=1) > 1e-3].ravel()
    noise = np.random.default_rng(0).normal(0, COLD_NOISE, (length, 1)).astype(np.float32)
    for clip in spoken[: COLD_CLIPS * length].reshape(-1, length):
        live = system.hear([with_echo(parts._replace(room=noise, far=clip), trouble, level)], far_end=True)
        for entry in fold(live.events, live.seconds).roster():
            seconds[entry.remote] += entry.seconds
    return seconds[0], seconds[1]


def _silent_cost(system: System, sound: Floats) -> float:
    """After the call has been heard once. Each step counts with the least that it took in a few runs."""
    steps = SILENT_SECONDS * 10
    opening = sound[: 2 * SILENT_SECONDS * SAMPLE_RATE].copy()
    opening[SILENT_SECONDS * SAMPLE_RATE // 2 :, -1] = 0
    runs = [
        [
            system.hear([part], far_end=far).steps[steps:]
            for part, far in ((opening, True), (opening[:, 0], False))
        ]
        for _ in range(SILENT_RUNS)
    ]
    with_call, without = np.min(runs, axis=0).sum(axis=1)
    return float(with_call - without) / SILENT_SECONDS
