"""Every measure of one recording, or of several pooled."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields, replace
from functools import reduce
from operator import add
from typing import Any

from bench.measures import accuracy, live
from bench.measures.timelines import Output, Reference, events

CURVE_DELAYS = (0.0, 0.3, 0.5, 1.0, 2.0, None)
REPORTED_DELAYS = (0.3, 1.0, None)


def delay_name(delay: float | None) -> str:
    return "final" if delay is None else f"{delay:g} s"


@dataclass(frozen=True)
class Score:
    """`strict` and `lenient` go by `delay_name`; `counts` has each file's speakers, found and present."""

    strict: dict[str, accuracy.Errors]
    lenient: dict[str, accuracy.Errors]
    speech: accuracy.Errors
    changes: accuracy.Changes
    counts: tuple[tuple[float, float], ...]
    ghosts: float
    talkers: accuracy.Talkers
    indexing: accuracy.Indexing
    times_to_label: tuple[float, ...]
    times_to_floor: tuple[float, ...]
    flicker: live.Flicker
    calibration: live.Calibration


def score(output: Output, reference: Reference) -> Score:
    output = events(output, reference.seconds)
    people = accuracy.people(output, reference)
    return Score(
        strict={delay_name(d): accuracy.der(output, reference, d) for d in CURVE_DELAYS},
        lenient={delay_name(d): accuracy.der(output, reference, d, lenient=True) for d in REPORTED_DELAYS},
        speech=accuracy.speech_errors(output, reference),
        changes=accuracy.changes(output, reference),
        counts=(accuracy.speaker_count(output, reference),),
        ghosts=accuracy.ghosts(output, reference),
        talkers=accuracy.talkers(output, reference),
        indexing=accuracy.indexing(output, reference),
        times_to_label=tuple(live.times_to_label(output, reference, people)),
        times_to_floor=tuple(live.times_to_floor(output, reference, people)),
        flicker=live.flicker(output, reference),
        calibration=live.calibration(output, reference, people),
    )


def pool(scores: Iterable[Score]) -> Score:
    """Add up times and counts, so that each file weighs as much as its speech."""
    listed = list(scores)
    return Score(*(_add_up([getattr(each, field.name) for each in listed]) for field in fields(Score)))


def mean_of_starts(scores: Sequence[Score]) -> Score:
    """Of one recording. Errors and counts of speakers become means; the timed turns are all kept."""
    total, starts = pool(scores), len(scores)

    def mean(by_delay: dict[str, accuracy.Errors]) -> dict[str, accuracy.Errors]:
        return {key: accuracy.Errors(*(part / starts for part in astuple(by_delay[key]))) for key in by_delay}

    found, present = (sum(column) / starts for column in zip(*total.counts, strict=True))
    return replace(
        total,
        strict=mean(total.strict),
        lenient=mean(total.lenient),
        counts=((found, present),),
        ghosts=total.ghosts / starts,
        talkers=accuracy.Talkers(total.talkers.with_id / starts, total.talkers.present / starts),
    )


def _add_up(values: list[Any]) -> Any:
    if isinstance(values[0], dict):
        return {key: _add_up([value[key] for value in values]) for key in values[0]}
    return reduce(add, values)
