"""Voices as they really are: each field case's final timeline against the result that is right for it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyannote.core import Segment

from bench.accuracy.tables import with_parts
from bench.measures import accuracy
from bench.measures.starts import from_each_start
from bench.measures.timelines import Output, Reference, holder, hypothesis
from bench.report import Report, percent, track
from bench.simulation import field, room_cases
from bench.systems import Configuration, System
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.formats.rttm import Turn

LEAST_SHORT_ANSWERS = 9
LEAST_GUESTS = 16


@dataclass(frozen=True)
class Check:
    found: str
    met: bool
    shortfall: float = 0.0  # how far from right, in the check's own unit


Judge = Callable[[Output, Reference], Check]


def _own_ids(output: Output, reference: Reference) -> dict[str, bool]:
    """For each person, whether most of their speech has an id that holds most of nobody else's."""
    heard = hypothesis(output, reference.seconds)
    ids = {person: holder(heard, reference.turns_of(person)) for person in reference.annotation.labels()}
    return {person: own is not None and list(ids.values()).count(own) == 1 for person, own in ids.items()}


def _an_id_each(output: Output, reference: Reference) -> Check:
    own = _own_ids(output, reference)
    return Check(
        f"{sum(own.values())} of {len(own)} have their own id",
        all(own.values()),
        len(own) - sum(own.values()),
    )


def _most_guests(output: Output, reference: Reference) -> Check:
    guests = _own_ids(output, reference)
    chair, count = guests.pop("chair"), sum(guests.values())
    found = f"{count} of {len(guests)} guests have their own id{'' if chair else ', and the chair has none'}"
    return Check(found, chair and count >= LEAST_GUESTS, LEAST_GUESTS - count * chair)


def _kept(output: Output, reference: Reference, early: Sequence[Turn], late: Sequence[Turn]) -> int:
    heard = hypothesis(output, reference.seconds)
    own = holder(heard, early)
    return sum(own is not None and holder(heard, [turn]) == own for turn in late)


def _same_id(output: Output, reference: Reference) -> Check:
    turns = reference.turns_of(reference.turns[0].speaker)
    changed = [turn for turn in turns if turn.start >= field.VOICE_CHANGES_AT_SECONDS]
    kept = _kept(output, reference, turns[: -len(changed)], changed)
    return Check(
        f"{kept} of {len(changed)} changed turns keep the id", kept == len(changed), len(changed) - kept
    )


def _short_answers(output: Output, reference: Reference) -> Check:
    turns, count = reference.turns_of(reference.turns[-1].speaker), field.SHORT_ANSWERS
    kept = _kept(output, reference, turns[:-count], turns[-count:])
    return Check(
        f"{kept} of {count} answers are theirs", kept >= LEAST_SHORT_ANSWERS, LEAST_SHORT_ANSWERS - kept
    )


def _nobody_in_lead_in(output: Output, reference: Reference) -> Check:
    seconds = sum(
        span.duration
        for span, _ in hypothesis(output, reference.seconds)
        .crop(Segment(0, field.LEAD_IN_SECONDS))
        .itertracks()
    )
    return Check(f"{seconds:.1f} s of the lead-in have an id", not seconds, seconds)


@dataclass(frozen=True)
class Row:
    """Every row also asks for no ghost and little confusion. Both networks are held to it, unless said."""

    case: str
    judges: tuple[Judge, ...] = (_an_id_each,)
    max_speakers: int | None = None
    most_confusion: float = 0.03
    held: tuple[Configuration, ...] = (Configuration.NETWORKS,)

    @property
    def name(self) -> str:
        return self.case + (f"-at-most-{self.max_speakers}" if self.max_speakers else "")

    def hear(self, system: System, corpus: Path, starts: int = 1) -> Iterator[tuple[Output, Reference]]:
        recording = (field if self.case in field.CASES else room_cases).recording(corpus, self.case)
        whole = read_all(recording.audio)
        for sound, reference in from_each_start(
            whole, Reference(recording.turns, len(whole) / SAMPLE_RATE), starts
        ):
            yield system.hear([sound], max_speakers=self.max_speakers).events, reference

    def checks(self, output: Output, reference: Reference) -> Iterator[Check]:
        for judge in self.judges:
            yield judge(output, reference)
        ghosts, errors = accuracy.ghosts(output, reference), accuracy.der(output, reference, None)
        confusion = errors.confusion / errors.total
        yield Check(f"ghosts: {ghosts}", not ghosts, ghosts)
        yield Check(
            f"confusion {percent(confusion)} %",
            confusion <= self.most_confusion,
            100 * (confusion - self.most_confusion),
        )


_BOTH = (Configuration.BUILT_IN, Configuration.NETWORKS)
ROWS = [
    Row("three"),
    Row("three", max_speakers=3),
    Row("phone", (_an_id_each, _same_id)),
    Row("suppressed"),
    Row("lead-in", (_an_id_each, _nobody_in_lead_in)),
    Row("short-answers", (_an_id_each, _short_answers)),
    Row("six", held=_BOTH),
    Row("ten-seconds", held=_BOTH),
    Row("one-off-guests", (_most_guests,), most_confusion=0.1),
    Row("shout", (_an_id_each, _same_id), held=()),
    Row("whisper", (_an_id_each, _same_id), held=()),
    *(Row(case, most_confusion=0.1) for kind in ("rapid", "children") for case in room_cases.NAMES[kind]),
    *(Row(case, (), most_confusion=0.1) for case in room_cases.NAMES["crowd"]),
]


def measure(
    corpus: Path, rows: Sequence[Row], systems: Sequence[System], report: Report, *, starts: int
) -> None:
    table, report.data["results"] = [], []
    for system, row in track([(system, row) for system in systems for row in rows], "Field cases"):
        runs = list(row.hear(system, corpus, starts))
        checks, held = [list(row.checks(*run)) for run in runs], system.configuration in row.held
        live, final = (
            sum((accuracy.der(*run, delay) for run in runs), accuracy.Errors()) for delay in (1.0, None)
        )
        count = accuracy.speaker_count(*runs[0])
        right = sum(all(check.met for check in each) for each in checks)
        found = "; ".join(check.found + ("" if check.met else " (!)") for check in checks[0])
        verdict = f"{right} of {starts}" + ("" if held else " (not required)")
        table.append(
            [
                system.name,
                row.name,
                with_parts(live),
                with_parts(final),
                verdict,
                "{} / {}".format(*count),
                found,
            ]
        )
        report.data["results"].append(
            {"system": system.name, "case": row.name, "required": held, "checks": checks}
            | {"count": count, "1 s": live, "final": final}
        )
    report.table(
        "Voices as they really are: strict DER in % (missed + false alarm + confusion)",
        [
            "System",
            "Case",
            "1 s",
            "Final",
            "Starts that are right",
            "First start: ids / people",
            "Found; (!) is a miss",
        ],
        table,
    )
