"""Talkstick's own method: one tick's way from samples to decisions."""

from collections.abc import Collection, Mapping

import numpy as np

from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.clustering import Quota
from talkstick.engine.clustering.ids import Ids
from talkstick.engine.frontend.echo import Echo
from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import TICK_SAMPLES, TICKS_PER_SECOND
from talkstick.engine.frontend.microphones import Microphones
from talkstick.engine.frontend.pipeline import FrontEnd
from talkstick.engine.frontend.recent import ONLY_ECHO, Tick
from talkstick.engine.frontend.segmentation import Segmentation
from talkstick.engine.frontend.segments import Embedder
from talkstick.engine.frontend.steps import Ticks
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import (
    PLAYING_RMS,
    SAMPLE_RATE,
    Decision,
    Floats,
    Label,
    Merge,
    Revise,
    Voiceprint,
    far_end_playing,
)
from talkstick.engine.tracking.roster import Roster
from talkstick.engine.tracking.side import Side
from talkstick.engine.tracking.sides import Sides

# After this much silence every decision has been made, and more changes only the clock.
_SETTLING_TICKS = 100
_ECHO_TICKS = 12  # for which a sound of the far end can still be in the room
# Calls send digital silence between words, which must not pass for a microphone that is switched on and off.
_LINE_NOISE = np.random.default_rng(0).normal(0, PLAYING_RMS, (13, TICK_SAMPLES)).astype(np.float32)


class DefaultEngine:
    """The room is one `Side`, and from its first sound on the far end of a call is another."""

    def __init__(
        self,
        front: FrontEndModels,
        calibration: Calibration,
        segmentation: Segmentation | None,
        embedder: Embedder | None,
        max_speakers: int | None,
        *,
        exact: bool = False,
        geometry: Geometry | None = None,
    ) -> None:
        """If `exact`, as many as `max_speakers` are known to speak."""
        self._exact = exact
        self._front, self._ids, self._limit = front, Ids(), max_speakers
        self._calibration, self._networks = calibration, (segmentation, embedder)
        self._room, self._microphones = self._new_side(), Microphones(1, front)
        self._far: Side | None = None
        self._echo: Echo | None = None
        self._sides, self._roster = Sides(self._ids), Roster(self._ids, calibration, max_speakers, geometry)
        self._ticks = Ticks(TICK_SAMPLES)
        self._sound: list[Floats] = []  # of the ticks that the last call completed
        self._unheard = 0  # samples skipped since the last that was heard
        self._far_quiet = _SETTLING_TICKS  # ticks since the far end last played

    @property
    def place_in_use(self) -> bool:
        return self._room.speakers.places is not None

    def feed(self, samples: Floats, far: Floats | None = None) -> list[Decision]:
        if len(samples):
            self._unheard = 0
        return self._hear(samples if samples.ndim > 1 else samples[:, None], far)

    def skip(self, samples: int) -> list[Decision]:
        settling = min(samples, max(_SETTLING_TICKS * TICK_SAMPLES - self._unheard, 0))
        decisions = self._hear(np.zeros((settling, self._ticks.channels), np.float32), None)
        self._unheard += samples
        if samples > settling:
            ticks = self._ticks.skip(samples - settling)
            for side in self._present:
                side.skip(ticks)
            decisions += self._roster.news(self._at, self._present, self._ticks.channels)
        return decisions

    def finish(self) -> list[Decision]:
        at = (self._room.now * TICK_SAMPLES + self._ticks.waiting) / SAMPLE_RATE
        decisions: list[Decision] = [Label(at, at, (), 1.0)] if any(s.speaking for s in self._present) else []
        decisions += self._tell(at, [side.finish(at, self._quota(side)) for side in self._present])
        if self._exact and self._limit:
            missing = self._limit - self._roster.people(self._present)
            recent, older = self._room.find_more(at, missing)
            decisions += self._tell(at, [recent]) + older
        return decisions

    def room_sound(self) -> Floats:
        return np.concatenate([np.zeros(0, np.float32), *self._sound])

    def keep_apart(self, pairs: Collection[tuple[str, str]]) -> None:
        self._ids.apart = {frozenset(map(self._ids.number, pair)) for pair in pairs}

    def protect(self, speakers: Collection[str]) -> None:
        self._roster.typed = set(map(self._ids.number, speakers))

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        self._roster.know(people)

    def correct(self, correction: Merge | Revise) -> None:
        if isinstance(correction, Merge):
            source, into = self._ids.number(correction.source), self._ids.number(correction.into)
            self._ids.corrected |= {source, into}
            self._roster.merge(source, into)
            if (side := self._side_of(source)) and self._side_of(into) in (side, None):
                side.merge(source, into)
        elif len(correction.speakers) == 1:
            ticks = range(
                round(correction.start * TICKS_PER_SECOND), round(correction.end * TICKS_PER_SECOND)
            )
            speaker = self._ids.number(correction.speakers[0])
            self._ids.corrected.add(speaker)
            busiest = max(self._present, key=lambda side: np.count_nonzero(side.told(ticks)))
            (self._side_of(speaker) or busiest).assign(ticks, speaker)

    @property
    def _present(self) -> list[Side]:
        return [self._room, self._far] if self._far else [self._room]

    @property
    def _at(self) -> float:
        return self._room.now / TICKS_PER_SECOND

    def _new_side(self) -> Side:
        front_end = FrontEnd(self._front, *self._networks)
        return Side(front_end, self._calibration, self._ids, keep_segments=self._exact)

    def _side_of(self, speaker: int) -> Side | None:
        return next((side for side in self._present if speaker in side.speakers.ids), None)

    def _quota(self, side: Side) -> Quota | None:
        if not self._limit:
            return None
        return Quota(
            self._limit, next((each.speakers.totals for each in self._present if each is not side), None)
        )

    def _hear(self, samples: Floats, far: Floats | None) -> list[Decision]:
        self._sound = []
        return [decision for tick in self._ticks(samples, far) for decision in self._tick(*tick)]

    def _tick(self, channels: Floats, far: Floats) -> list[Decision]:
        self._far_quiet = 0 if far_end_playing(far) else self._far_quiet + 1
        echoes = self._far_quiet < _ECHO_TICKS
        if channels.shape[1] != self._microphones.channels:
            self._microphones = Microphones(channels.shape[1], self._front)
        heard = self._microphones(channels, steady=echoes)
        if echoes:
            self._echo = self._echo or Echo(self._front.filters)
            heard = self._echo(heard, far)
            if not self._far:
                self._far = self._new_side()
                self._far.skip(self._room.now)
        self._sound.append(heard.samples * np.float32(heard.echo != ONLY_ECHO))
        decisions = [self._room.tick(heard, self._quota(self._room))]
        if self._far and self._far_quiet < _SETTLING_TICKS:
            far = far + _LINE_NOISE[self._far.now % len(_LINE_NOISE)]
            decisions.append(self._far.tick(Tick(far), self._quota(self._far)))
        elif self._far:
            self._far.skip(1)
        return self._tell(self._at, decisions)

    def _tell(self, at: float, decisions: list[list[Decision]]) -> list[Decision]:
        told = self._sides.joined(at, self._present, decisions) if self._far else decisions[0]
        merges: list[Decision] = []
        for each in told:
            if isinstance(each, Merge):
                merges.append(each)
                self._roster.merge(self._ids.number(each.source), self._ids.number(each.into))
        news = self._roster.news(at, self._present, self._ticks.channels)
        named = self._roster.named
        for side in self._present:
            side.protect(named, self._roster.typed, self._roster.voiceprints)
        return merges + news + [each for each in told if not isinstance(each, Merge)]
