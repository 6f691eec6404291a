"""Joins what the room's side and the call's side announce into one stream of labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from talkstick.engine.clustering.ids import STRANGER, Ids
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.interface import Change, Decision, Label, Merge, Revise
from talkstick.engine.tracking.announcer import runs
from talkstick.engine.tracking.side import Side
from talkstick.engine.tracking.tracker import SILENCE


class Sides:
    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self._main = SILENCE  # the last main speaker who was no stranger
        self._confidences: dict[str, float] = {}

    def joined(self, at: float, sides: Sequence[Side], decisions: Sequence[list[Decision]]) -> list[Decision]:
        """In place of each side's `decisions`, those that have the speakers of both."""
        flat = [each for theirs in decisions for each in theirs]
        joined: list[Decision] = [each for each in flat if isinstance(each, Merge)]
        if labels := [each for each in flat if isinstance(each, Label)]:
            self._confidences |= {each.speakers[0]: each.confidence for each in labels if each.speakers}
            for start, _, speakers in self._runs(sides, min(each.start for each in labels), at):
                joined += self._label(at, start, speakers)
        for each in flat:
            if isinstance(each, Revise):
                joined += [
                    Revise(at, a, b, self._texts(who))
                    for a, b, who in self._runs(sides, each.start, each.end)
                ]
        return joined

    def _runs(
        self, sides: Sequence[Side], start: float, end: float
    ) -> Iterator[tuple[float, float, list[int]]]:
        ticks = range(round(start * TICKS_PER_SECOND), round(end * TICKS_PER_SECOND))
        for first, last, row in runs(np.hstack([side.told(ticks) for side in sides])):
            speakers = sorted(set(row) - {SILENCE}, key=lambda each: (each == STRANGER, row.index(each)))
            yield (ticks.start + first) / TICKS_PER_SECOND, (ticks.start + last) / TICKS_PER_SECOND, speakers

    def _label(self, at: float, start: float, speakers: list[int]) -> list[Decision]:
        speakers.sort(key=lambda each: each != self._main)  # Whoever was on display stays first.
        texts = self._texts(speakers)
        label = Label(at, start, texts, self._confidences.get(texts[0], 0.5) if texts else 1.0)
        if not speakers or speakers[0] in (self._main, STRANGER):
            return [label]
        before, self._main = self._main, speakers[0]
        return [Change(at, start), label] if before else [label]

    def _texts(self, speakers: list[int]) -> tuple[str, ...]:
        return tuple(map(self._ids.text, speakers))
