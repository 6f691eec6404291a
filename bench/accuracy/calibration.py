"""Real speech, cross-validated by recording: each is scored with weights that were fitted without it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.accuracy import tables
from bench.accuracy.diarization import score_starts
from bench.corpus import find_recordings
from bench.measures.score import Score, pool
from bench.report import Report, number, track
from bench.simulation.voices import HELD_OUT_EVERY
from bench.systems import System
from talkstick.engine.kernels.score import WEIGHTS
from talkstick.training import calibration, recordings

REAL_SETS = ("real", "long")


def measure(corpus: Path, systems: Sequence[System], report: Report, *, starts: int) -> None:
    """The material is that of the shipped weights, heard by the system with the most networks."""
    models = max((system.models for system in systems), key=lambda each: len(each.in_use))
    voices = recordings.read_voices(recordings.find_voices(corpus / "voices", HELD_OUT_EVERY), _quiet)
    real = recordings.read_conversations(corpus / name for name in REAL_SETS)
    material = calibration.gather(models, voices, real, np.random.default_rng(0), _quiet)
    fitted = calibration.fit(material, models.calibration)
    report.data["weights"] = {cues: weights.tolist() for cues, weights in vars(fitted).items()}
    report.table(
        "The score's weights",
        ["Cues", "Weights", *WEIGHTS],
        (
            [cues, kind, *(number(weight) for weight in vars(each)[cues].tolist())]
            for cues in vars(fitted)
            for kind, each in (("in use", models.calibration), ("fitted now", fitted))
        ),
    )

    files = {each.audio.stem: (name, each) for name in REAL_SETS for each in find_recordings(corpus / name)}
    scores: dict[tuple[str, str], list[Score]] = {}
    for held_out, weights in track(list(calibration.folds(material, models.calibration)), "Cross-validation"):
        for name, recording in map(files.__getitem__, held_out):
            sound, reference = recording.read()
            for system in systems:
                refitted = replace(
                    system.models, reference=replace(system.models.reference, calibration=weights)
                )
                found = score_starts(system, sound, reference, starts, refitted)
                scores.setdefault((name, system.name), []).append(found)
    pooled: dict[tuple[str, ...], Score] = {key: pool(each) for key, each in sorted(scores.items())}
    report.data["results"] = {"/".join(key): tables.summary(each) for key, each in pooled.items()}
    tables.side_by_side(report, f"{calibration.FOLDS} folds by recording", ["Set", "System"], pooled)


def _quiet(stage: str, done: int, total: int) -> None:
    pass
