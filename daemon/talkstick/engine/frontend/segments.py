"""Cuts speech into clean segments of one voice. Speakers are learned from these alone."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from talkstick.engine.frontend.change import find_change, find_move, find_new_voice
from talkstick.engine.frontend.recent import NO_ECHO, SOUND_TICKS, SPEECH, Recent
from talkstick.engine.frontend.segmentation import WINDOW_TICKS
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import EMBEDDING, SPOKEN, STEADY, VOICE, Evidence, gather
from talkstick.engine.kernels.score import TERMS, terms

Embedder = Callable[[Floats], Floats]
"""From samples to a speaker embedding."""

PAUSE_TICKS = 4  # A longer pause ends a segment, since anybody may speak after it.
_BREAK_TICKS = 2  # Speakers change far more often in a pause of this length than in running speech.
_LEAST_TICKS = 4  # The voice network makes nothing of less.
_FULL_TICKS = 15  # A segment that continues a turn is this long, or up to one step longer.
_OPENING_TICKS = 8  # The start of a turn is judged sooner. A shorter end of a turn is not judged at all.
_BIC_WEIGHT = 3.0  # It is high, since the built-in embedding has already found most changes.
_MISTAKEN_TICKS = 1.2  # The built-in detector alone may hear this much speech in a moment of music.
# Steadiness is how much more alike consecutive segments of one voice are than usual, averaged over so many.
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
    """Ends a segment at a pause, at a change of speaker, or when it is long enough. It omits overlap."""

    def __init__(self, recent: Recent, embedder: Embedder | None) -> None:
        self._recent, self._embedder = recent, embedder
        self._next = 0  # the first tick that is in no segment yet
        self._last: Evidence | None = None
        self._steadiness = 0.0
        self._changed = False  # whether a change was found just before that tick
        self._before: deque[Integers] = deque()  # the ticks of the segments within the network's window

    def advance(self, until: int, *, last: bool = False) -> Segment | None:
        """The next segment that is complete before the tick `until`. If that is the `last`, any is."""
        while len(clean := self._clean_ticks(until)) >= _LEAST_TICKS:
            who, links = self._recent.local_speakers.rows(clean)[:, 0], self._links(clean[0])
            linked = bool(links) and links[-1] > 0
            continues = linked and not self._changed
            # Without the voice network, speech after a pause is a new turn, even of the same local speaker.
            if continues and not self._embedder:
                continues = self._follows_without_pause(clean[0])
            ends = ((clean[1:] - clean[:-1] > PAUSE_TICKS + 1) | (who[1:] != who[:-1])).nonzero()[0]
            ticks = clean[: ends[0] + 1 if len(ends) else None][: _FULL_TICKS + _LEAST_TICKS]
            closed = bool(last or len(ends) or until - ticks[-1] > PAUSE_TICKS + 1)
            change, moved = self._find_change(self._before[-1] if continues else ticks[:0], ticks, closed)
            if change is not None:
                ticks, closed = ticks[: max(change, 0)], True
            if not closed and len(ticks) < (_FULL_TICKS if continues else _OPENING_TICKS):
                break
            usable = len(ticks) >= (_OPENING_TICKS if linked else _LEAST_TICKS)
            segment = self._take(ticks, links) if usable else None
            self._next, self._changed = int(ticks[-1] + 1 if len(ticks) else clean[0]), change is not None
            if self._changed:
                self._recent.changes.span(self._next)[0] = True
            if moved or (self._changed and not who[0]):
                self._before.clear()
            if segment:
                return segment
        return None

    def _follows_without_pause(self, tick: int) -> bool:
        """Whether `tick` comes straight after the last segment."""
        return bool(self._before and tick - self._before[-1][-1] <= PAUSE_TICKS + 1)

    def _clean_ticks(self, until: int) -> Integers:
        """The ticks that are in no segment yet, in which one person talks alone."""
        recent, start = self._recent, max(self._next, self._recent.now - WINDOW_TICKS)
        alone = recent.local_speakers.span(start, until)[:, 1] == 0
        alone &= recent.echo.span(start, until) == NO_ECHO
        return start + np.flatnonzero((recent.speech.span(start, until) > SPEECH) & alone)

    def _find_change(self, before: Integers, ticks: Integers, closed: bool) -> tuple[int | None, bool]:
        """Where in `ticks`, or just before them, someone else takes over, and whether place says so."""
        recent, joined = self._recent, np.append(before, ticks)
        first = max(len(before) - _LEAST_TICKS, 0)
        move = find_move(recent.places.rows(joined)) if recent.places.span(ticks[0]).size else None
        if move is not None and move >= first:
            return move - len(before), True
        pauses = np.diff(joined, prepend=joined[0]) > _BREAK_TICKS
        change = find_new_voice(recent.vectors.rows(joined)[:, EMBEDDING], pauses, first, closed=closed)
        if change is None and len(ticks) >= _FULL_TICKS and joined[0] >= recent.now - SOUND_TICKS:
            change = find_change(recent.cepstra.rows(joined), _BIC_WEIGHT)
        return None if change is None or change < first else change - len(before), False

    def _links(self, tick: int) -> tuple[int, ...]:
        recent, before = self._recent, self._before
        while before and before[0][-1] < recent.now - WINDOW_TICKS:
            before.popleft()
        if speaker := recent.local_speakers.span(tick)[0, 0]:
            theirs = (recent.local_speakers.span(each[len(each) // 2])[0, 0] for each in before)
            return tuple(1 if each == speaker else -1 for each in theirs)
        return (1,) if self._follows_without_pause(tick) else ()

    def _take(self, ticks: Integers, links: tuple[int, ...]) -> Segment:
        recent = self._recent
        segmented = recent.segmented.span(ticks[0])[0]
        self._before.append(ticks)
        vectors = recent.vectors.rows(ticks)
        evidence = gather(vectors, recent.speech.rows(ticks), recent.bandwidth.rows(ticks))
        if not segmented:
            evidence[SPOKEN] -= _MISTAKEN_TICKS
        if self._embedder:
            embedding = self._embedder(recent.samples.rows(ticks).ravel())
            evidence[VOICE] = embedding * (len(ticks) / np.linalg.norm(embedding))
        steadiness = self._steadiness
        if self._last is not None and links and links[-1] > 0:
            alike = terms(evidence, self._last)[TERMS.index("embedding")] - _USUALLY_ALIKE
            self._steadiness += (alike - self._steadiness) / _REMEMBERED_SEGMENTS
            steadiness = (alike + self._steadiness) / 2
        evidence[STEADY], self._last = steadiness * len(ticks), evidence
        return Segment(ticks, vectors, evidence, links, recent.places.rows(ticks).sum(axis=0))
