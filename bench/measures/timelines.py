"""A reference and an engine's decisions, as the annotations that `pyannote.metrics` compares."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise

import pyannote.core
from pyannote.core import Annotation, Segment

from bench.corpus import Span, Turn
from talkstick.engine.interface import UNKNOWN, Change, Decision, Label, Merge, Name, Revise
from talkstick_protocol import (
    Event,
    SpeakerChange,
    SpeakerLabel,
    SpeakerMerge,
    SpeakerName,
    SpeakerRevise,
    Timeline,
)

Output = Sequence[Decision]

EVENTS = {
    Change: SpeakerChange,
    Label: SpeakerLabel,
    Revise: SpeakerRevise,
    Merge: SpeakerMerge,
    Name: SpeakerName,
}


@dataclass(frozen=True)
class Reference:
    """Who really spoke in a recording of `seconds`. Without `scored`, all of it counts."""

    turns: Sequence[Turn]
    seconds: float
    scored: Sequence[Span] | None = None

    @cached_property
    def annotation(self) -> Annotation:
        return annotate(self.turns)

    @cached_property
    def uem(self) -> pyannote.core.Timeline:
        spans = self.scored or [(0.0, self.seconds)]
        return (
            pyannote.core.Timeline([Segment(*span) for span in spans])
            .support()
            .crop(Segment(0, self.seconds))
        )

    @cached_property
    def handovers(self) -> list[Turn]:
        """The scored turns that belong to a different person than the turn that started before."""
        pairs = pairwise(sorted(self.turns))
        return [turn for before, turn in pairs if turn.speaker != before.speaker and self.counts(turn.start)]

    def counts(self, time: float) -> bool:
        return any(span.start <= time <= span.end for span in self.uem)

    def turns_of(self, speaker: str) -> list[Turn]:
        return [turn for turn in self.turns if turn.speaker == speaker]

    def seconds_of(self, speaker: str, start: float, end: float) -> float:
        """How long this person speaks between two times."""
        return sum(max(0.0, min(end, turn.end) - max(start, turn.start)) for turn in self.turns_of(speaker))


def annotate(turns: Iterable[Turn]) -> Annotation:
    records = ((Segment(start, end), track, speaker) for track, (start, end, speaker) in enumerate(turns))
    return Annotation.from_records(record for record in records if record[0])


def holder(heard: Annotation, turns: Iterable[Turn]) -> str | None:
    """The id that holds more than half of these turns, if any."""
    spans = pyannote.core.Timeline([Segment(turn.start, turn.end) for turn in turns])
    chart = heard.crop(spans).chart()
    return chart[0][0] if chart and chart[0][1] > spans.duration() / 2 else None


def fold(decisions: Iterable[Decision], seconds: float, delay: float | None = None) -> Timeline:
    """What a subscriber holds after `seconds`, if it accepts corrections for `delay`; None is the final."""
    timeline = Timeline.of((as_event(each) for each in decisions if type(each) in EVENTS), delay=delay)
    timeline.advance(seconds)
    return timeline


def as_event(decision: Decision) -> Event:
    envelope = {"room": "bench", "meeting": "bench", "seq": 0, "time": datetime.now(UTC)}
    event: Event = EVENTS[type(decision)](**envelope, **asdict(decision))
    return event


def hypothesis(
    decisions: Iterable[Decision], seconds: float, delay: float | None = None, *, keep_unknown: bool = False
) -> Annotation:
    """The timeline at `delay`, or the final one, which alone can keep "unknown"."""
    return annotate(
        Turn(turn.start, turn.end, speaker)
        for turn in fold(decisions, seconds, delay).turns()
        for speaker in turn.speakers
        if keep_unknown or speaker != UNKNOWN
    ).support()
