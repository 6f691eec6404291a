"""Talkstick's own method: one tick's way from samples to decisions."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np

from talkstick.engine.hearing.features import TICK_SAMPLES
from talkstick.engine.hearing.front import FrontEnd
from talkstick.engine.hearing.listener import Listener
from talkstick.engine.hearing.recent import KEPT_TICKS
from talkstick.engine.hearing.segmentation import Segmentation
from talkstick.engine.hearing.segments import Voice
from talkstick.engine.interface import SAMPLE_RATE, Decision, Floats, Label, Merge, Name, Voiceprint
from talkstick.engine.speakers.reviewer import Reviewer
from talkstick.engine.speakers.speakers import Speakers
from talkstick.engine.steps import Steps
from talkstick.engine.tracking.announcer import Announcer
from talkstick.engine.tracking.naming import Namer
from talkstick.engine.tracking.tracker import REACH_TICKS, Tracker

_WINDOW_TICKS = 45
_LOOK_BACK_TICKS = 50  # How often the latest ticks are decoded again, with all that has been learned since.
_SLICE_TICKS = 200
_CONTEXT_TICKS = REACH_TICKS
# After this much silence every decision has been made, and more changes only the clock.
_SETTLING_TICKS = 100


class DefaultEngine:
    """The listener hears, the reviewer learns who exists, the tracker who speaks, and the announcer tells."""

    def __init__(
        self,
        front: FrontEnd,
        segmentation: Segmentation | None,
        voice: Voice | None,
        max_speakers: int | None,
    ) -> None:
        self._listener = Listener(front, segmentation, voice)
        self._recent = self._listener.recent
        self._speakers = Speakers()
        self._reviewer = Reviewer(self._speakers, max_speakers)
        self._namer = Namer()
        self._tracker = Tracker(self._recent, self._speakers, self._reviewer, self._namer)
        self._announcer = Announcer()
        self._ticks = Steps(TICK_SAMPLES)
        self._unheard = 0  # samples skipped since the last that was heard
        self._review: Iterator[None] | None = None
        self._slices: deque[int] = deque()  # where those that are to be decoded again start

    def feed(self, samples: Floats) -> list[Decision]:
        if len(samples):
            self._unheard = 0
        return self._hear(samples)

    def skip(self, samples: int) -> list[Decision]:
        settling = min(samples, max(_SETTLING_TICKS * TICK_SAMPLES - self._unheard, 0))
        decisions = self._hear(np.zeros(settling, np.float32))
        self._unheard += samples
        if samples > settling:
            ticks, rest = divmod(len(self._ticks.waiting) + samples - settling, TICK_SAMPLES)
            self._ticks.waiting = np.zeros(rest, np.float32)
            self._listener.skip(ticks)
            self._announcer.advance(ticks)
            decisions += self._names(self._at)
        return decisions

    def finish(self) -> list[Decision]:
        now = self._recent.now
        at = (now * TICK_SAMPLES + len(self._ticks.waiting)) / SAMPLE_RATE
        self._keep_apart()
        for _ in chain(self._review or (), *map(self._reviewer.review, self._listener.finish())):
            pass
        decisions = self._merges(at)
        self._namer.due = True
        if any(self._announcer.shown):
            decisions.append(Label(at, at, (), 1.0))
        for start in range(now - KEPT_TICKS, now, _SLICE_TICKS):
            decisions += self._revise(at, start, now)
        return decisions + self._names(at)

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        self._namer.know(people)

    @property
    def _at(self) -> float:
        return self._recent.now * TICK_SAMPLES / SAMPLE_RATE

    def _hear(self, samples: Floats) -> list[Decision]:
        return [decision for tick in self._ticks(samples) for decision in self._tick(tick)]

    def _tick(self, samples: Floats) -> list[Decision]:
        self._listener.hear(samples)
        self._announcer.advance(1)
        at, now = self._at, self._recent.now
        decisions = self._learn(at)
        decisions += self._announcer.label(at, self._tracker.decode(now - _WINDOW_TICKS, now))
        if self._reviewer.reshaped:
            self._reviewer.reshaped = False
            self._slices = deque(range(now - _SLICE_TICKS, now - KEPT_TICKS, -_SLICE_TICKS))
        elif now % _LOOK_BACK_TICKS == 0 and not self._slices:
            self._slices.append(now - _SLICE_TICKS)
        if self._slices and not self._review:
            decisions += self._revise(at, self._slices.popleft(), now - REACH_TICKS)
        return decisions

    def _learn(self, at: float) -> list[Decision]:
        """One slice of the reviewer's work."""
        if not self._review and (segment := self._listener.segment()):
            self._review = self._reviewer.review(segment)
        decisions: list[Decision] = []
        if self._review:
            self._keep_apart()
            if next(self._review, self) is self:
                self._review, self._namer.due = None, True
            decisions += self._merges(at)
        return decisions + self._names(at)

    def _keep_apart(self) -> None:
        while self._announcer.heard_at_once:
            self._reviewer.keep_apart(*self._announcer.heard_at_once.pop())

    def _merges(self, at: float) -> list[Decision]:
        merges, self._reviewer.merges = self._reviewer.merges, []
        for merge in merges:
            self._announcer.merge(*merge)
            self._namer.merge(*merge)
        return [Merge(at, str(source), str(into)) for source, into in merges]

    def _names(self, at: float) -> list[Decision]:
        if not self._namer.due:
            return []
        changes = self._namer.changes(self._speakers)
        return [Name(at, str(speaker), name) for speaker, name in changes.items()]

    def _revise(self, at: float, start: int, limit: int) -> list[Decision]:
        """Decode one slice of the past again, up to the tick `limit` at most."""
        now = self._recent.now
        settled = range(max(start, now - KEPT_TICKS + _CONTEXT_TICKS, 0), min(start + _SLICE_TICKS, limit))
        if not settled:
            return []
        end = min(settled.stop + _CONTEXT_TICKS, now)
        return self._announcer.revise(at, self._tracker.decode(settled.start - _CONTEXT_TICKS, end), settled)
