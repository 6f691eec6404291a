"""Cuts speech into clean segments of one voice. Speakers are learned from these alone."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from talkstick.engine.frontend.change import find_change, find_move
from talkstick.engine.frontend.recent import NO_ECHO, SOUND_TICKS, SPEECH, Recent
from talkstick.engine.frontend.segmentation import WINDOW_TICKS
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import SPOKEN, STEADY, VOICE, Evidence, gather
from talkstick.engine.kernels.score import TERMS, terms

Embedder = Callable[[Floats], Floats]
"""From samples to an embedding."""

PAUSE_TICKS = 4  # After a longer pause it may be anybody, unless the segmentation network knows better.
_LONG_PAUSE_TICKS = 15
_LEAST_TICKS = 4
_FULL_TICKS = 15
_OPENING_TICKS = 8  # The start of a turn is judged sooner. A shorter end of a turn is not judged at all.
# The weight of the BIC penalty. Where the segmentation network has heard no change, it takes more.
_PENALTY, _PENALTY_SEGMENTED = 2.0, 3.0
_MISTAKEN_TICKS = 1.2  # of speech that the built-in detector alone may hear in a moment of music
_USUALLY_ALIKE, _REMEMBERED_SEGMENTS = 0.95, 8


@dataclass(frozen=True, eq=False)
class Segment:
    """Some `ticks` of one voice, with their `vectors` [ticks, DIMENSIONS].

    `links` is about the segments just before, the latest last: 1 for one that was heard as the same voice,
    and -1 as another.
    """

    ticks: Integers
    vectors: Floats
    evidence: Evidence
    links: tuple[int, ...]
    place: Floats


class SegmentCutter:
    """Ends a segment at a pause, a change of voice or place, or when it is long enough. It omits overlap."""

    def __init__(self, recent: Recent, voice: Embedder | None) -> None:
        self._recent, self._voice = recent, voice
        self._next, self._moved = 0, False
        self._last: Evidence | None = None
        self._steadiness = 0.0
        self._before: deque[Integers] = deque()  # the ticks of the segments within the network's window

    def advance(self, until: int, *, last: bool = False) -> Segment | None:
        """The next segment that is complete before the tick `until`. If that is the `last`, any is."""
        recent, start = self._recent, max(self._next, self._recent.now - WINDOW_TICKS)
        local_speakers = recent.local_speakers.span(start, until)
        alone = (local_speakers[:, 1] == 0) & (recent.echo.span(start, until) == NO_ECHO)
        clean = ((recent.speech.span(start, until) > SPEECH) & alone).nonzero()[0]
        while len(clean) >= _LEAST_TICKS:
            who, links = local_speakers[clean, 0], self._links(start + clean[0])
            continues = bool(links) and links[-1] > 0
            pause = _LONG_PAUSE_TICKS if continues and who[0] else PAUSE_TICKS
            ends = ((clean[1:] - clean[:-1] > pause + 1) | (who[1:] != who[:-1])).nonzero()[0]
            ticks = start + clean[: ends[0] + 1 if len(ends) else None]
            if (move := self._move(ticks, continues)) is not None:
                if move < _LEAST_TICKS:
                    continues, links = False, ()
                    if move > 0:
                        self._next, self._moved = int(ticks[move]), True
                        clean = clean[move:]
                        continue
                else:
                    ticks, ends = ticks[:move], clean
            closed = last or len(ends) or until - ticks[-1] > pause + 1
            if len(ticks) >= (_FULL_TICKS if continues else _OPENING_TICKS):
                return self._take(ticks[: _FULL_TICKS + _LEAST_TICKS], links)
            if not closed:
                break
            if len(ticks) >= (_OPENING_TICKS if continues else _LEAST_TICKS):
                return self._take(ticks, links)
            clean = clean[len(ticks) :]
        return None

    def _move(self, ticks: Integers, continues: bool) -> int | None:
        """Where in `ticks` the sound starts to come from another place."""
        if not self._recent.places.span(ticks[0]).size:
            return None
        before = self._before[-1] if continues else ticks[:0]
        move = find_move(self._recent.places.rows(np.append(before, ticks[:_FULL_TICKS])))
        return None if move is None or move < len(before) - _LEAST_TICKS else move - len(before)

    def _links(self, tick: int) -> tuple[int, ...]:
        recent, before = self._recent, self._before
        if self._moved:
            return ()
        while before and before[0][-1] < recent.now - WINDOW_TICKS:
            before.popleft()
        if voice := recent.local_speakers.span(tick)[0, 0]:
            return tuple(
                1 if recent.local_speakers.span(each[len(each) // 2])[0, 0] == voice else -1
                for each in before
            )
        return (1,) if before and tick - before[-1][-1] <= PAUSE_TICKS + 1 else ()

    def _take(self, ticks: Integers, links: tuple[int, ...]) -> Segment:
        recent = self._recent
        before = self._before[-1] if links and links[-1] > 0 else ticks[:0]
        segmented = recent.segmented.span(ticks[0])[0]
        before = before[before >= recent.now - SOUND_TICKS]
        change = find_change(
            recent.cepstra.rows(np.append(before, ticks)), _PENALTY_SEGMENTED if segmented else _PENALTY
        )
        if change is not None:
            if change - len(before) >= _LEAST_TICKS:
                ticks = ticks[: change - len(before)]
            elif not segmented:
                links = ()
        self._next, self._moved = int(ticks[-1]) + 1, False
        self._before.append(ticks)
        vectors = recent.vectors.rows(ticks)
        evidence = gather(vectors, recent.speech.rows(ticks), recent.bandwidth.rows(ticks))
        if not segmented:
            evidence[SPOKEN] -= _MISTAKEN_TICKS
        if self._voice:
            embedding = self._voice(recent.samples.rows(ticks).ravel())
            evidence[VOICE] = embedding * (len(ticks) / np.linalg.norm(embedding))
        steadiness = self._steadiness
        if self._last is not None and links and links[-1] > 0:
            alike = terms(evidence, self._last)[TERMS.index("embedding")] - _USUALLY_ALIKE
            self._steadiness += (alike - self._steadiness) / _REMEMBERED_SEGMENTS
            steadiness = (alike + self._steadiness) / 2
        evidence[STEADY], self._last = steadiness * len(ticks), evidence
        return Segment(ticks, vectors, evidence, links, recent.places.rows(ticks).sum(axis=0))
