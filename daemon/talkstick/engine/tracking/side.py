"""One stream of speech, the room's or a call's, from sound to labels."""

from collections import deque

import numpy as np

from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.clustering import Quota
from talkstick.engine.clustering.ids import STRANGER, Ids
from talkstick.engine.clustering.priors import priors_for
from talkstick.engine.clustering.reviewer import Reviewer, Speakers
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.frontend.pipeline import FrontEnd
from talkstick.engine.frontend.recent import KEPT_TICKS, Tick
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import Decision, Floats, Integers, Merge, Revise
from talkstick.engine.kernels.evidence import Evidence
from talkstick.engine.kernels.score import scores
from talkstick.engine.tracking.announcer import Announcer
from talkstick.engine.tracking.doubt import doubtful_stretches
from talkstick.engine.tracking.provisional import ProvisionalId
from talkstick.engine.tracking.tracker import (
    BRIDGED_TICKS,
    BRIDGED_TICKS_BUILT_IN,
    REACH_TICKS,
    Decoding,
    Tracker,
)

_WINDOW_TICKS = 45  # The tracker decodes this much of the past at every tick.
_LOOK_BACK_TICKS = 50  # How often the latest ticks are decoded again, with all that has been learned since.
_SLICE_TICKS = 200  # Older ticks are decoded again in slices of this length, one in each idle tick.


class Side:
    """Runs the front end, the reviewer (who exists), the tracker (who speaks) and the announcer in turn."""

    def __init__(
        self, front_end: FrontEnd, calibration: Calibration, ids: Ids, *, keep_segments: bool = False
    ) -> None:
        """`find_more` needs `keep_segments`, with which memory grows with the recording."""
        self._segments: list[tuple[int, int, Evidence]] | None = [] if keep_segments else None
        self._front_end, self._recent = front_end, front_end.recent
        self._calibration, self._ids = calibration, ids
        self._provisional = ProvisionalId(ids)
        priors = priors_for(has_voice=front_end.has_voice, has_segmentation=front_end.has_segmentation)
        self._reviewer = Reviewer(calibration, priors, ids, self._provisional.take)
        bridged = BRIDGED_TICKS if front_end.has_segmentation else BRIDGED_TICKS_BUILT_IN
        self._tracker, self._announcer = Tracker(self._recent, calibration, bridged), Announcer(ids, bridged)
        self._slices: deque[int] = deque()  # where those that are to be decoded again start
        self.speakers = self._reviewer.speakers()

    @property
    def now(self) -> int:
        return self._recent.now

    @property
    def speaking(self) -> bool:
        return any(self._announcer.shown)

    def told(self, ticks: range) -> Integers:
        """The speakers [ticks, 2] as announced, for those of `ticks` that can still be revised."""
        first = max(ticks.start, self.now - KEPT_TICKS)
        return self._announcer.told.span(first, max(first, min(ticks.stop, self.now)))

    def signatures(self, ticks: range) -> Floats:
        """Where the sound of some recent `ticks` came from [ticks, D]."""
        return self._recent.places.span(ticks.start, ticks.stop)

    def tick(self, tick: Tick, quota: Quota | None) -> list[Decision]:
        if tick.rewired:
            self.speakers = self._reviewer.forget_places()
        self._front_end.hear(tick)
        self._announcer.advance(1)
        now, segment = self.now, self._front_end.segment()
        at = now / TICKS_PER_SECOND
        decisions = self._review(at, segment, quota) if segment else []
        known = len(self.speakers.ids)
        self._provisional.update(self._recent, known, has_room=not quota or quota.has_room(known))
        self._use_provisional()
        decisions += self._announcer.label(at, self._decode(now - _WINDOW_TICKS, now))
        if now % _LOOK_BACK_TICKS == 0 and not self._slices:
            self._slices.append(now - _SLICE_TICKS)
        if self._slices and not segment and not self._front_end.busy:
            decisions += self._revise(at, self._slices.popleft(), now - REACH_TICKS)
        return decisions

    def skip(self, ticks: int) -> None:
        """Let `ticks` pass after silence."""
        self._front_end.skip(ticks)
        self._announcer.advance(ticks)

    def finish(self, at: float, quota: Quota | None) -> list[Decision]:
        decisions = []
        for segment in self._front_end.finish():
            decisions += self._review(at, segment, quota)
        self._provisional.withdraw()
        self._use_provisional()
        return decisions + self._revise_all(at)

    def find_more(self, at: float, missing: int) -> tuple[list[Decision], list[Decision]]:
        """After `finish`, found the speakers who are known to be `missing`.

        Returns the decisions for the ticks that are still held, and for the segments before those.
        """
        if missing <= 0 or self._segments is None:
            return [], []
        known = self.speakers.ids
        recent = self._learn(at, self._reviewer.split_into(len(known) + missing)) + self._revise_all(at)
        older: list[Decision] = []
        ids, totals = self.speakers.ids, self.speakers.totals
        for first, last, evidence in self._segments if len(ids) else ():
            speaker = ids[scores(evidence[None], totals, self._calibration.weights(totals)).argmax()]
            if speaker not in known and last < self.now - KEPT_TICKS + REACH_TICKS:
                seconds = first / TICKS_PER_SECOND, (last + 1) / TICKS_PER_SECOND
                older.append(Revise(at, *seconds, (self._ids.text(speaker),)))
        return recent + self._found_in_doubt(at, len(known) + missing - len(ids)), older

    def protect(self, speakers: frozenset[int], typed: set[int], voiceprints: dict[int, Floats]) -> None:
        """These ids have a name, and so are shown only for turns that have been verified.

        Whoever has `typed` a name has vouched for that speaker's speech up to then.
        """
        self._tracker.voiceprints = voiceprints
        self._tracker.vouched = {each: self._tracker.vouched.get(each, self.now) for each in typed}
        if speakers != self._tracker.protected:
            self._tracker.protected = self._announcer.protected = speakers
            self._decode_again()

    def merge(self, source: int, into: int) -> None:
        """A user says that two ids are one person."""
        self._announcer.merge(source, into)
        self.speakers = self._reviewer.merge(source, into)

    def assign(self, ticks: range, speaker: int) -> None:
        """A user says who spoke."""
        self._learn(self.now / TICKS_PER_SECOND, self._reviewer.assign(ticks, speaker))

    def _review(self, at: float, segment: Segment, quota: Quota | None) -> list[Decision]:
        if self._segments is not None:
            self._segments.append((int(segment.ticks[0]), int(segment.ticks[-1]), segment.evidence))
        return self._learn(at, self._reviewer.review(segment, quota))

    def _found_in_doubt(self, at: float, count: int) -> list[Decision]:
        """Give `count` new ids one doubtful stretch each, so that nobody loses all of their speech."""
        first, decisions = max(self.now - KEPT_TICKS, 0), list[Decision]()
        wanted = self.told(range(first, self.now)).copy()
        for rows, column in doubtful_stretches(wanted.copy(), first, self.speakers):
            if count <= 0:
                break
            rest = wanted.copy()
            rest[rows, column] = STRANGER
            if np.isin(wanted[wanted > 0], rest).all():
                wanted[rows, column], count = self._ids.new(), count - 1
                decisions += self._announcer.revise(at, wanted, first)
        return decisions

    def _revise_all(self, at: float) -> list[Decision]:
        starts = range(self.now - KEPT_TICKS, self.now, _SLICE_TICKS)
        return [decision for start in starts for decision in self._revise(at, start, self.now)]

    def _use_provisional(self) -> None:
        if self._tracker.provisional != self._provisional.speaker:
            self._tracker.provisional = self._provisional.speaker
            self._decode_again()

    def _decode_again(self) -> None:
        """Over the next ticks, revise all that can still be revised."""
        oldest = max(self.now - KEPT_TICKS, -_SLICE_TICKS)
        self._slices = deque(range(self.now - _SLICE_TICKS, oldest, -_SLICE_TICKS))

    def _learn(self, at: float, speakers: Speakers) -> list[Decision]:
        if not np.array_equal(speakers.ids, self.speakers.ids):
            self._decode_again()
        self.speakers = speakers
        for merge in speakers.merges:
            self._announcer.merge(*merge)
        return [Merge(at, *map(self._ids.text, merge)) for merge in speakers.merges]

    def _decode(self, start: int, end: int) -> Decoding:
        return self._tracker.decode(self.speakers, start, end)

    def _revise(self, at: float, start: int, limit: int) -> list[Decision]:
        """Decode one slice of the past again, with some context, up to the tick `limit` at most."""
        settled = range(max(start, self.now - KEPT_TICKS + REACH_TICKS, 0), min(start + _SLICE_TICKS, limit))
        if not settled:
            return []
        decoding = self._decode(settled.start - REACH_TICKS, min(settled.stop + REACH_TICKS, self.now))
        return self._announcer.revise(at, decoding.pairs(settled.start)[: len(settled)], settled.start)
