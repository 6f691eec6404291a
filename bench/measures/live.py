"""What someone watching the display notices: a late name, a flickering one, a confident wrong one."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import inf, nan

import numpy as np

from bench.measures.accuracy import Tally, share
from bench.measures.timelines import Output, Reference, events
from talkstick_protocol import UNKNOWN, SpeakerFloor, SpeakerLabel

TIMED_TURN_SECONDS = 1.5
KNOWN_AFTER_SECONDS = 5.0
FLOOR_TURN_SECONDS = 3.0
GRACE_SECONDS = 1.0
ROUNDING_SECONDS = 1e-6

CONFIDENCE_BINS = 5
CALIBRATION_ERROR_LIMIT = 0.1


def percentiles(values: Sequence[float]) -> dict[str, float]:
    """By nearest rank, so that infinite values take part."""
    ranks = {"median": 50, "p90": 90, "p99": 99, "max": 100}
    return {
        name: float(np.percentile(values, rank, method="inverted_cdf")) if len(values) else nan
        for name, rank in ranks.items()
    }


def times_to_label(output: Output, reference: Reference, people: Mapping[str, str]) -> list[float]:
    """For each turn that qualifies, the seconds until a label names its person. `people` maps ids."""
    labels = _labels(output, reference)
    times = []
    for turn in reference.handovers:
        if (
            turn.end - turn.start < TIMED_TURN_SECONDS - ROUNDING_SECONDS
            or any(other.start <= turn.start < other.end for other in reference.turns if other != turn)
            or reference.seconds_of(turn.speaker, 0, turn.start) < KNOWN_AFTER_SECONDS - ROUNDING_SECONDS
        ):
            continue
        later = labels[bisect_left(labels, turn.start, key=lambda label: label.at) :]
        named = next((label.at for label in later if turn.speaker in map(people.get, label.speakers)), inf)
        times.append(named - turn.start if named <= turn.end + GRACE_SECONDS else inf)
    return times


def times_to_floor(output: Output, reference: Reference, people: Mapping[str, str]) -> list[float]:
    """For each long turn by another person than the last such turn, the seconds until they have the floor.

    It is 0 for someone who has the floor already, and infinite if it has not come 1 s after the turn.
    """
    floors = [event for event in events(output, reference.seconds) if isinstance(event, SpeakerFloor)]
    long = [t for t in sorted(reference.turns) if t.end - t.start >= FLOOR_TURN_SECONDS - ROUNDING_SECONDS]
    times = []
    for before, turn in pairwise(long):
        if turn.speaker != before.speaker and reference.counts(turn.start):
            current = max(bisect_left(floors, turn.start, key=lambda floor: floor.at) - 1, 0)
            given = next((f.at for f in floors[current:] if people.get(f.speaker or "") == turn.speaker), inf)
            times.append(max(given - turn.start, 0.0) if given <= turn.end + GRACE_SECONDS else inf)
    return times


@dataclass(frozen=True)
class Flicker(Tally):
    shown: int = 0
    true: int = 0

    @property
    def ratio(self) -> float:
        return share(self.shown, self.true)


def flicker(output: Output, reference: Reference) -> Flicker:
    """Changes of the main speaker from label to label, against the reference's changes of person."""
    shown = [(label.at, main) for label in _labels(output, reference) if (main := _main_speaker(label))]
    changed = sum(a != b and reference.counts(at) for (_, a), (at, b) in pairwise(shown))
    return Flicker(changed, len(reference.handovers))


@dataclass(frozen=True)
class Calibration(Tally):
    """The confidence of each label that names someone, and whether it was right."""

    confidence: tuple[float, ...] = ()
    right: tuple[bool, ...] = ()

    def bins(self) -> list[tuple[int, float, float]]:
        """For each band of confidence in use: its labels, their mean confidence, and the share right."""
        confidence, right = np.array(self.confidence), np.array(self.right)
        band = np.minimum(confidence * CONFIDENCE_BINS, CONFIDENCE_BINS - 1).astype(int)
        members = (band == number for number in np.unique(band))
        return [(int(m.sum()), float(confidence[m].mean()), float(right[m].mean())) for m in members]

    @property
    def error(self) -> float:
        """The expected calibration error: the mean gap between confidence and the share right."""
        return share(sum(count * abs(said - right) for count, said, right in self.bins()), len(self.right))

    @property
    def skill(self) -> float:
        """The Brier skill score: 1 is perfect, and 0 no better than always giving the overall share."""
        if not self.right:
            return nan
        right = np.array(self.right, float)
        return 1 - share(float(np.mean((right - self.confidence) ** 2)), float(right.var()))

    @property
    def calibrated(self) -> bool:
        """Close to the truth, and of more use than a constant. Skill has no value if all were right."""
        return self.error <= CALIBRATION_ERROR_LIMIT and not self.skill <= 0


def calibration(output: Output, reference: Reference, people: Mapping[str, str]) -> Calibration:
    """A label is right if its main speaker talks for half the time from its start to the next label's.

    One that is withdrawn is judged up to its own `at`.
    """
    labels = _labels(output, reference)
    ends = [label.start for label in labels[1:]] + [reference.seconds]
    confidence, right = [], []
    for label, next_start in zip(labels, ends, strict=False):
        end = max(label.at, next_start)
        if (main := _main_speaker(label)) and end > label.start and reference.counts(label.start):
            talking = reference.seconds_of(people[main], label.start, end) if main in people else 0.0
            confidence.append(float(label.confidence))
            right.append(bool(talking >= (end - label.start) / 2))
    return Calibration(tuple(confidence), tuple(right))


def _labels(output: Output, reference: Reference) -> list[SpeakerLabel]:
    return [event for event in events(output, reference.seconds) if isinstance(event, SpeakerLabel)]


def _main_speaker(label: SpeakerLabel) -> str | None:
    return next((speaker for speaker in label.speakers if speaker != UNKNOWN), None)
