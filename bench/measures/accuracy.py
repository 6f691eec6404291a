"""How right a timeline is. All results are seconds or counts, so that files pool by adding."""

from dataclasses import dataclass, fields
from itertools import pairwise
from math import nan
from typing import Self

from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.detection import DetectionErrorRate
from pyannote.metrics.diarization import DiarizationErrorRate
from pyannote.metrics.identification import IdentificationErrorRate
from pyannote.metrics.segmentation import SegmentationPrecision

from bench.measures.timelines import Output, Reference, events, hypothesis
from talkstick_protocol import UNKNOWN, SpeakerChange

HEADLINE_DELAY_SECONDS = 1.0
# pyannote's collars are whole widths: ±0.25 s and ±0.1 s.
LENIENT_COLLAR_SECONDS = 0.5
INDEXING_COLLAR_SECONDS = 0.2
CHANGE_TOLERANCE_SECONDS = 0.5
TALKER_SECONDS = 3.0
ROUNDING_SECONDS = 1e-6


def share(part: float, whole: float) -> float:
    return part / whole if whole else nan


class Tally:
    """A dataclass whose fields add up."""

    def __add__(self, other: Self) -> Self:
        names = (field.name for field in fields(self))  # type: ignore[arg-type]
        return type(self)(*(getattr(self, name) + getattr(other, name) for name in names))


@dataclass(frozen=True)
class Errors(Tally):
    """Seconds of each error, and of the reference's speech."""

    missed: float = 0.0
    false_alarm: float = 0.0
    confusion: float = 0.0
    total: float = 0.0

    @property
    def rate(self) -> float:
        return share(self.missed + self.false_alarm + self.confusion, self.total)


@dataclass(frozen=True)
class Talkers(Tally):
    """The people who say `TALKER_SECONDS` or more, and those of them who have an id on the final timeline."""

    with_id: float = 0
    present: float = 0


@dataclass(frozen=True)
class Changes(Tally):
    matched: int = 0
    reported: int = 0
    true: int = 0

    @property
    def precision(self) -> float:
        return share(self.matched, self.reported)

    @property
    def recall(self) -> float:
        return share(self.matched, self.true)


@dataclass(frozen=True)
class Indexing(Tally):
    """Kwon and Narayanan's measure, with the length of each contiguous error."""

    mismatch: float = 0.0
    total: float = 0.0
    lengths: tuple[float, ...] = ()

    @property
    def rate(self) -> float:
        return share(self.mismatch, self.total)


def der(
    output: Output,
    reference: Reference,
    delay: float | None = HEADLINE_DELAY_SECONDS,
    *,
    lenient: bool = False,
) -> Errors:
    """The diarization error of the timeline at `delay`; None is the final one."""
    return errors(hypothesis(output, reference.seconds, delay), reference, lenient=lenient)


def errors(heard: Annotation, reference: Reference, *, lenient: bool = False) -> Errors:
    metric = DiarizationErrorRate(collar=LENIENT_COLLAR_SECONDS if lenient else 0.0, skip_overlap=lenient)
    parts = metric.compute_components(reference.annotation, heard, uem=reference.uem)
    return Errors(parts["missed detection"], parts["false alarm"], parts["confusion"], parts["total"])


def people(
    output: Output, reference: Reference, delay: float | None = HEADLINE_DELAY_SECONDS
) -> dict[str, str]:
    """The person that each id stands for, one to one, as for strict DER. Surplus ids are left out."""
    heard = hypothesis(output, reference.seconds, delay)
    return dict(DiarizationErrorRate().optimal_mapping(reference.annotation, heard, uem=reference.uem))


def speech_errors(output: Output, reference: Reference) -> Errors:
    """Speech against silence on the final timeline, where "unknown" is speech."""
    heard = hypothesis(output, reference.seconds, keep_unknown=True)
    parts = DetectionErrorRate().compute_components(reference.annotation, heard, uem=reference.uem)
    return Errors(missed=parts["miss"], false_alarm=parts["false alarm"], total=parts["total"])


def changes(output: Output, reference: Reference) -> Changes:
    """Reported changes, matched one to one with the starts of turns by another person."""
    true = {turn.start for turn in reference.handovers}
    starts = (each.start for each in events(output, reference.seconds) if isinstance(each, SpeakerChange))
    reported = list(filter(reference.counts, starts))

    def cut_at(times: set[float]) -> Timeline:
        return Timeline([Segment(*ends) for ends in pairwise([-1.0, *sorted(times), reference.seconds + 1])])

    metric = SegmentationPrecision(tolerance=CHANGE_TOLERANCE_SECONDS)
    matched = metric.compute_components(cut_at(true), cut_at(set(reported)))["number of matches"]
    return Changes(int(matched), len(reported), len(true))


def speaker_count(output: Output, reference: Reference) -> tuple[int, int]:
    """How many speakers the final timeline holds, and how many there were."""
    heard = hypothesis(output, reference.seconds)
    return len(heard.crop(reference.uem).labels()), len(reference.annotation.crop(reference.uem).labels())


def ghosts(output: Output, reference: Reference) -> int:
    """Ids on the final timeline that stand for no person, or for one with whom they share no time."""
    heard = hypothesis(output, reference.seconds).crop(reference.uem)
    # pyannote's mapping leaves out a pair that shares no time.
    return len(heard.labels()) - len(_mapping(reference.annotation.crop(reference.uem), heard))


def talkers(output: Output, reference: Reference) -> Talkers:
    truth = reference.annotation.crop(reference.uem)
    with_id = set(_mapping(truth, hypothesis(output, reference.seconds).crop(reference.uem)).values())
    present = {person for person, seconds in truth.chart() if seconds >= TALKER_SECONDS}
    return Talkers(len(present & with_id), len(present))


def indexing(output: Output, reference: Reference) -> Indexing:
    """Confusion on the final timeline, where "unknown" is always the wrong speaker."""
    metric = IdentificationErrorRate(collar=INDEXING_COLLAR_SECONDS)
    truth, heard, pieces = metric.uemify(
        reference.annotation,
        hypothesis(output, reference.seconds, keep_unknown=True),
        uem=reference.uem,
        collar=INDEXING_COLLAR_SECONDS,
        returns_timeline=True,
    )
    person = _mapping(truth, heard.subset([UNKNOWN], invert=True))
    mismatch, total, wrong = 0.0, 0.0, []
    for piece in pieces:
        # An id that stands for nobody gets a label that no person has.
        named = [person.get(label, ("id", label)) for label in heard.get_labels(piece, unique=False)]
        counts, _ = metric.matcher_(truth.get_labels(piece, unique=False), named)
        mismatch += piece.duration * counts["confusion"]
        total += piece.duration * counts["total"]
        if counts["confusion"]:
            wrong.append(piece)
    # A margin inside an error does not end it.
    runs = Timeline(wrong).support(collar=INDEXING_COLLAR_SECONDS + ROUNDING_SECONDS)
    return Indexing(mismatch, total, tuple(run.duration for run in runs))


def _mapping(truth: Annotation, heard: Annotation) -> dict[str, str]:
    return dict(DiarizationErrorRate().optimal_mapping(truth, heard))
