"""Keeps what subscribers have been told, and tells them what has changed, as calmly as it can."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from talkstick.engine.clustering.ids import STRANGER, Ids
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.frontend.recent import KEPT_TICKS, Track
from talkstick.engine.interface import Change, Decision, Integers, Label, Revise
from talkstick.engine.tracking.tracker import REACH_TICKS, SILENCE, Decoding, Turn

_SURE_POSTERIOR = 0.9  # Another speaker is shown at once if their posterior reaches this,
_PATIENCE_TICKS = 9  # and otherwise once their turn has lasted this long.
_PATIENCE_TICKS_UNDER_NAME = 3  # A name does not stay up over someone else's voice.
_DETOUR_TICKS = 5  # A correction that passes through another name must mend this much of the last second.
# The tracker knows nothing of mistakes in who exists, so only this share of its sure labels is right.
_RIGHT = 0.85

Pair = tuple[int, ...]
"""The main speaker of a tick, and who speaks over them."""
Run = tuple[int, int, Pair]


class Announcer:
    def __init__(self, ids: Ids, bridged_ticks: int) -> None:
        self._ids, self._bridged_ticks = ids, bridged_ticks
        self.shown: Pair = (SILENCE, SILENCE)
        self.told = Track(2, dtype=np.int64)
        self._voice = SILENCE  # the last main speaker
        self._known = SILENCE  # and the last who was no stranger
        self.protected: frozenset[int] = frozenset()  # the ids that have a name

    def advance(self, ticks: int) -> None:
        self.told.advance(ticks)
        if any(self.shown):
            self.told.span(self.told.end - ticks)[:] = self.shown

    def label(self, at: float, decoding: Decoding) -> list[Decision]:
        """The labels for a window that ends now."""
        now, turns = self.told.end, decoding.turns
        if not turns and not any(self.shown):
            return []
        first = max(now - REACH_TICKS, 0)
        told, wanted = self.told.span(first), decoding.pairs(first)
        if turns and self._too_soon(turns[-1], now):
            offset = max(turns[-1].start - first, 0)
            wanted[offset:] = told[offset:]
        elif turns and now - turns[-1].end <= self._bridged_ticks:  # The turn may go on.
            wanted[turns[-1].end - first :, 0] = turns[-1].speaker
        decisions = []
        for start, _, pair in self._worth_telling(wanted, told):
            told[start:] = pair
            turn = next((turn for turn in turns if turn.end > first + start), turns[-1] if turns else None)
            decisions += self._tell(
                at, first + start, pair, _RIGHT * turn.posterior if turn and pair[0] else 1.0
            )
        return decisions

    def revise(self, at: float, wanted: Integers, first: int) -> list[Decision]:
        """The revisions that make older ticks, from `first` on, have the `wanted` speakers [ticks, 2]."""
        told = self.told.span(first, first + len(wanted))
        wrong = _differences(wanted, told)
        decisions: list[Decision] = []
        for start, stop, row in runs(np.column_stack((wanted, wrong))) if wrong.any() else ():
            if row[2]:
                told[start:stop] = row[:2]
                seconds = (first + start) / TICKS_PER_SECOND, (first + stop) / TICKS_PER_SECOND
                decisions.append(Revise(at, *seconds, self._speakers(row[:2])))
        return decisions

    def merge(self, source: int, into: int) -> None:
        told = self.told.span(self.told.end - KEPT_TICKS)
        told[told == source] = into
        main, second, self._voice, self._known = (
            into if each == source else each for each in (*self.shown, self._voice, self._known)
        )
        self.shown = (main, second)

    def _too_soon(self, turn: Turn, now: int) -> bool:
        sure = turn.speaker != STRANGER and turn.posterior >= _SURE_POSTERIOR
        patience = _PATIENCE_TICKS_UNDER_NAME if self.shown[0] in self.protected else _PATIENCE_TICKS
        return turn.speaker not in self.shown and now - turn.start < patience and not sure

    def _worth_telling(self, wanted: np.ndarray, told: np.ndarray) -> list[Run]:
        """The runs from the first mistake that is worth mending. Each label replaces all after its start."""
        wrong = _differences(wanted, told)
        if not wrong.any():
            return []
        grave = np.count_nonzero(wrong[-TICKS_PER_SECOND:]) >= _DETOUR_TICKS or self._has_name(told[wrong])
        every = list(runs(wanted))
        for index, (start, stop, pair) in enumerate(every):
            names = [self._known, *(pair[0] for *_, pair in every[index:] if pair[0] > 0)]
            if wrong[start:stop].any() and (grave or len(list(groupby(names))) <= 2):
                return [(start + int(wrong[start:stop].argmax()), stop, pair), *every[index + 1 :]]
        return []

    def _has_name(self, pairs: np.ndarray) -> bool:
        return bool(self.protected) and not self.protected.isdisjoint(pairs.ravel().tolist())

    def _tell(self, at: float, tick: int, pair: Pair, confidence: float) -> list[Decision]:
        if pair[1] == self._known != SILENCE:  # Whoever was on display stays first.
            pair = pair[::-1]
        main, start = pair[0], tick / TICKS_PER_SECOND
        changed = main not in (SILENCE, self._voice) and self._voice not in (SILENCE, STRANGER)
        self._voice = main or self._voice
        self._known = main if main > 0 else self._known
        self.shown = pair
        label = Label(at, start, self._speakers(pair), confidence)
        return [Change(at, start), label] if changed else [label]

    def _speakers(self, pair: Pair) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._ids.text(each) for each in pair if each != SILENCE))


def _differences(wanted: np.ndarray, told: np.ndarray) -> np.ndarray:
    """The ticks with other speakers. Their order alone is no difference."""
    a, b, c, d = *wanted.T, *told.T
    return np.asarray((a + b != c + d) | ((a != c) & (a != d)))


def runs(rows: np.ndarray) -> Iterator[Run]:
    """The start, end and row of each run of equal `rows`."""
    start = 0
    for row, alike in groupby(rows.tolist()):
        stop = start + len(list(alike))
        yield start, stop, tuple(row)
        start = stop
