"""What is said of the speakers themselves: their side, their channel, that two sides have one, and names."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.ids import Ids
from talkstick.engine.clustering.reviewer import Speakers
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import Decision, Floats, Merge, Name, Voiceprint
from talkstick.engine.kernels.evidence import TICKS
from talkstick.engine.kernels.score import scores
from talkstick.engine.tracking.naming import Namer
from talkstick.engine.tracking.origins import Origins
from talkstick.engine.tracking.side import Side

# A voice in the room and one on the call are one person, whose laptop has joined, only on clear evidence.
_BOTH_SIDES_NATS, _BOTH_SIDES_TICKS = 4.0, 40


class Roster:
    def __init__(
        self, ids: Ids, calibration: Calibration, limit: int | None, geometry: Geometry | None
    ) -> None:
        self.typed: set[int] = set()  # the ids that carry a typed name
        self._limit = limit
        self._ids, self._calibration, self._namer = ids, calibration, Namer()
        self._seen: list[Speakers] = []
        self._voiceprints: dict[int, Floats] = {}
        self._origins = Origins(ids, geometry)
        # These ids live on in one side, though they were merged into the other's.
        self._merged: dict[int, int] = {}

    def know(self, people: Mapping[str, Voiceprint]) -> None:
        self._namer.know(people)
        self._seen = []

    def merge(self, source: int, into: int) -> None:
        self._merged = {each: into if to == source else to for each, to in self._merged.items()}
        self._merged[source] = into
        self._namer.merge(source, into)

    @property
    def named(self) -> frozenset[int]:
        """The ids whose speech carries a name, also those that live on in one side of a call."""
        named = {*self.typed, *self._namer.names}
        return frozenset(named | {source for source, into in self._merged.items() if into in named})

    @property
    def voiceprints(self) -> dict[int, Floats]:
        """Of the ids that carry a recognised name, and no typed one."""
        return {each: prints for each, prints in self._voiceprints.items() if each not in self.typed}

    def people(self, sides: Sequence[Side]) -> int:
        """How many there are. Someone who has been heard on both sides counts once."""
        return len({each for side in sides for each in side.speakers.ids.tolist()} - {*self._merged})

    def news(self, at: float, sides: Sequence[Side], channels: int) -> list[Decision]:
        """What has changed since the last call. The room's side comes first."""
        decisions = self._origins.news(at, sides, channels, self._merged)
        speakers = [side.speakers for side in sides]
        if speakers == self._seen:
            return decisions
        self._seen, text = speakers, self._ids.text
        decisions += self._join(at, sides)
        ids = np.concatenate([each.ids for each in speakers])
        self._merged = {source: into for source, into in self._merged.items() if source in ids}
        own = ~np.isin(ids, list(self._merged))
        names = self._namer.changes(ids[own], np.concatenate([each.totals for each in speakers])[own])
        self._voiceprints = self._namer.voiceprints
        return decisions + [Name(at, text(speaker), name) for speaker, name in names.items()]

    def _join(self, at: float, sides: Sequence[Side]) -> Iterator[Decision]:
        """Merges a voice in the room and one on the call, if they are clearly one or the limit demands it."""
        if len(sides) < 2:
            return
        room, far = (side.speakers for side in sides)
        llrs = scores(room.totals, far.totals, self._calibration.weights(room.totals))
        for here, there in sorted(np.argwhere(llrs > 0).tolist(), key=lambda pair: -llrs[*pair]):
            ticks = room.totals[here, TICKS], far.totals[there, TICKS]
            pair = int(room.ids[here]), int(far.ids[there])
            clear = llrs[here, there] > _BOTH_SIDES_NATS and min(ticks) >= _BOTH_SIDES_TICKS
            too_many = self._limit and self.people(sides) > self._limit
            if (
                (clear or too_many)
                and self._merged.keys().isdisjoint(pair)
                and {*pair} not in self._ids.apart
            ):
                # A room's voice that is far shorter is what the canceller left of the other.
                source, into = pair if ticks[0] < ticks[1] / 4 else pair[::-1]
                self.merge(source, into)
                yield Merge(at, self._ids.text(source), self._ids.text(into))
