"""Cuts speech into clean segments of one voice. Speakers are learned from these alone."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from talkstick.engine.hearing.change import find_change
from talkstick.engine.hearing.recent import NO_CUE, OTHER_VOICE, Recent
from talkstick.engine.interface import Doubles, Floats
from talkstick.engine.kernels.glr import moments
from talkstick.engine.speakers.evidence import Evidence, gather

Voice = Callable[[Floats], Floats]
"""From samples to an embedding."""

SPEECH = 0.5  # the probability from which a tick counts as speech
_OVERLAP = 0.35  # and that of overlap from which it is no longer clean
_SURE_SPEECH = 0.7
SURELY_A_VOICE = 1.75  # the `sureness` that it takes to be a speaker

_LEAST_TICKS = 6
_FULL_TICKS = 15
_OPENING_TICKS = 8  # The voice network needs less, so the start of a turn is judged sooner.
_LONGEST_SPAN_TICKS = 40  # with its pauses
_PAUSE_TICKS = 4
_TURN_PAUSE_TICKS = 10
_CUE_REACH_TICKS = 25  # The segmentation network links no two segments further apart.


def sureness(speech: Floats) -> float:
    """It grows with every tick that is surely `speech`, and falls with the doubtful ones."""
    return float((speech - _SURE_SPEECH).sum())


@dataclass(frozen=True, eq=False)
class Segment:
    """`vectors` [ticks, DIMENSIONS] are those of its speech, between the ticks `start` and `end`.

    `sureness` includes that of a segment that adjoins it before. `changed` says that the segmentation
    network heard another voice here than in the segment before.
    """

    start: int
    end: int
    vectors: Floats
    evidence: Evidence
    sureness: float
    changed: bool


class Cutter:
    """Ends a segment at a pause, at overlap, at a change of voice, or when it is long enough to judge."""

    def __init__(self, recent: Recent, voice: Voice | None) -> None:
        self._recent, self._voice = recent, voice
        self._next = 0
        self._last_clean = self._last_end = -_CUE_REACH_TICKS
        self._last_sureness, self._opening = 0.0, False
        self._ticks: list[int] = []
        self._moments: list[Doubles] = []  # of the segment before, if it adjoins, and of this one

    def advance(self, until: int) -> Segment | None:
        """Read on towards the tick `until`, but no further than the end of one segment."""
        recent = self._recent
        while self._next < until:
            tick, segment = self._next, None
            self._next += 1
            overlap = recent.overlap.span(tick)[0] > _OVERLAP
            other, pause = recent.cue.span(tick)[0] == OTHER_VOICE, tick - self._last_clean
            if self._moments and (overlap or other or pause > _PAUSE_TICKS):
                segment = self.close()
            self._opening |= bool(other) or pause > _TURN_PAUSE_TICKS
            if recent.speech.span(tick)[0] > SPEECH and not overlap:
                self._last_clean = tick
                self._ticks.append(tick)
                self._moments.append(moments(recent.cepstra.span(tick)[0]))
                enough = _OPENING_TICKS if self._voice and self._opening else _FULL_TICKS
                if len(self._ticks) >= enough or tick - self._ticks[0] >= _LONGEST_SPAN_TICKS:
                    segment = self._cut()
            if segment:
                return segment
        return None

    def close(self) -> Segment | None:
        """End the open segment here."""
        self._moments.clear()
        return self._take(len(self._ticks))

    def skip(self, ticks: int) -> None:
        self._next += ticks

    def _cut(self) -> Segment | None:
        before = len(self._moments) - len(self._ticks)
        change = find_change(np.array(self._moments), before + 1)
        del self._moments[: before if change is None else change]
        return self._take(len(self._ticks) if change is None else change - before)

    def _take(self, count: int) -> Segment | None:
        ticks, self._ticks = self._ticks[:count], self._ticks[count:]
        if count < _LEAST_TICKS:
            return None
        recent, start, end = self._recent, ticks[0], ticks[-1] + 1
        rows = np.array(ticks) - start
        vectors = recent.vectors.span(start)[rows]
        embedding = self._voice(recent.samples.span(start, end).ravel()) if self._voice else None
        evidence = gather(vectors, recent.treble.span(start)[rows], embedding)
        own = sureness(recent.speech.span(start)[rows])
        carried = max(self._last_sureness, 0) if start == self._last_end else 0
        segment = Segment(start, end, vectors, evidence, own + carried, self._changed(start))
        self._last_end, self._last_sureness, self._opening = end, own, False
        return segment

    def _changed(self, start: int) -> bool:
        if start - self._last_end >= _CUE_REACH_TICKS:
            return False
        cues = self._recent.cue.span(self._last_end, start + 1)
        return NO_CUE not in cues and np.count_nonzero(cues == OTHER_VOICE) == 1
