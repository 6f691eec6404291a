"""What the GLR's cuts and the GMM's statistics contribute: the same engine without each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from unittest.mock import patch

from bench.accuracy import tables
from bench.corpus import Recording
from bench.measures.score import Score, pool, score
from bench.measures.timelines import Reference
from bench.report import Report, track
from bench.systems import Run, System
from talkstick.audio.files import read_all
from talkstick.engine.interface import Floats


def _without_glr(system: System, sound: Floats) -> Run:
    with patch("talkstick.engine.frontend.segments.find_change", return_value=None):
        return system.hear([sound])


def _without_gmm(system: System, sound: Floats) -> Run:
    """The score keeps its weights, which were fitted with the statistics."""
    reference = system.models.reference
    front = replace(reference.front, projection=0 * reference.front.projection)
    return system.hear([sound], models=replace(system.models, reference=replace(reference, front=front)))


def measure(sets: Mapping[str, Sequence[Recording]], systems: Sequence[System], report: Report) -> None:
    scores: dict[tuple[str, ...], list[Score]] = {}
    for name, recording in track([(key, each) for key in sets for each in sets[key]], "Ablation"):
        sound = read_all(recording.audio)
        for system in systems:
            for left_out, hear in ("GLR", _without_glr), ("GMM", _without_gmm):
                run = hear(system, sound)
                found = score(run.events, Reference(recording.turns, run.seconds, recording.scored))
                scores.setdefault((name, system.name, left_out), []).append(found)
    pooled = {key: pool(each) for key, each in scores.items()}
    tables.side_by_side(report, "Beside the part `accuracy`", ["Set", "System", "Without"], pooled)
