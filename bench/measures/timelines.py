"""A reference and a meeting's events, as the annotations that `pyannote.metrics` compares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from types import SimpleNamespace
from typing import cast

import pyannote.core
from pyannote.core import Annotation, Segment

from talkstick import Diarizer
from talkstick.engine.interface import SAMPLE_RATE, UNKNOWN, Decision, Engine
from talkstick.formats.rttm import Span, Turn
from talkstick_protocol import Event, Timeline

Output = Sequence[Event] | Sequence[Decision]
"""A meeting's events, or an engine's decisions, which the library then turns into events."""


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


def fold(output: Output, seconds: float, delay: float | None = None) -> Timeline:
    """What a subscriber holds after `seconds`, if it accepts corrections for `delay`; None is the final."""
    timeline = Timeline.of(events(output, seconds), delay=delay)
    timeline.advance(seconds)
    return timeline


def events(output: Output, seconds: float) -> Sequence[Event]:
    if output and not isinstance(output[0], Decision):
        return cast(Sequence[Event], output)
    decided = SimpleNamespace(
        skip=lambda _: list(output),
        finish=list,
        recognise=lambda _: None,
        correct=None,
        keep_apart=lambda _: None,
        protect=lambda _: None,
    )
    diarizer = Diarizer(engine=cast(Engine, decided))
    return diarizer.skip(round(seconds * SAMPLE_RATE)) + diarizer.finish()


def hypothesis(
    output: Output, seconds: float, delay: float | None = None, *, keep_unknown: bool = False
) -> Annotation:
    """The timeline at `delay`, or the final one, which alone can keep "unknown"."""
    return annotate(
        Turn(turn.start, turn.end, speaker)
        for turn in fold(output, seconds, delay).turns()
        for speaker in turn.speakers
        if keep_unknown or speaker != UNKNOWN
    ).support()
