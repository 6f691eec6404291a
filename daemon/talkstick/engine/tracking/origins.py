"""Where each speaker is heard: on the call, on a channel of their own, and from which direction."""

from collections.abc import Container, Sequence

import numpy as np

from talkstick.engine.clustering.ids import Ids
from talkstick.engine.clustering.places import own_columns
from talkstick.engine.clustering.reviewer import Speakers
from talkstick.engine.frontend.direction import DirectionFinder, degrees_apart
from talkstick.engine.frontend.recent import KEPT_TICKS
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import Decision, Origin
from talkstick.engine.tracking.side import Side

# A speaker's direction is that of their latest speech. After a change of seat, it turns in half of this time.
DIRECTION_TICKS = 20
# A smaller turn is not announced, so that a camera does not follow every nod.
LEAST_TURN_DEGREES = 5.0


class Origins:
    """Announces each speaker's `Origin` whenever it changes."""

    def __init__(self, ids: Ids, geometry: Geometry | None) -> None:
        self._ids, self._geometry = ids, geometry
        self._channels = 0
        self._finder: DirectionFinder | None = None
        self._seen: list[Speakers] = []
        self._inputs: dict[int, tuple[bool, int | None]] = {}  # whether remote, and the own column
        self._azimuths: dict[int, float] = {}
        self._told: dict[int, tuple[bool, int | None, float | None]] = {}

    def news(self, at: float, sides: Sequence[Side], channels: int, merged: Container[int]) -> list[Decision]:
        """What has changed in this tick. The room's side comes first. Nothing is said of `merged` ids."""
        room, speakers = sides[0], [side.speakers for side in sides]
        if channels != self._channels:
            positions = self._geometry.columns(channels) if self._geometry else None
            self._channels, self._finder = channels, DirectionFinder(positions) if positions else None
            self._azimuths = {}
        elif speakers == self._seen and not (self._finder and room.speaking):
            return []
        if self._finder:
            self._find_directions(self._finder, room, everyone=speakers != self._seen)
        if speakers != self._seen:
            self._seen, self._inputs = speakers, {}
            for remote, side in enumerate(speakers):
                columns = own_columns(side.places, len(side.ids), channels)
                self._inputs |= {
                    s: (bool(remote), c) for s, c in zip(side.ids.tolist(), columns, strict=True)
                }
            self._azimuths = {each: self._azimuths[each] for each in self._azimuths if each in self._inputs}
        before = self._told
        self._told = {each: (*source, self._azimuths.get(each)) for each, source in self._inputs.items()}
        return [
            Origin(at, self._ids.text(speaker), *origin)
            for speaker, origin in self._told.items()
            if origin != before.get(speaker, (False, None, None)) and speaker not in merged
        ]

    def _find_directions(self, finder: DirectionFinder, room: Side, *, everyone: bool) -> None:
        """Updates the azimuth of who is speaking, or of `everyone`, from the ticks that they had alone."""
        ticks = range(max(room.now - KEPT_TICKS, 0), room.now)
        told, signatures = room.told(ticks), room.signatures(ticks)
        if signatures.shape[1] != finder.signature_size:  # The channels are copies of each other.
            return
        for speaker in room.speakers.ids.tolist() if everyone else told[-1, :1].tolist():
            alone = np.flatnonzero((told[:, 0] == speaker) & (told[:, 1] == 0))[-DIRECTION_TICKS:]
            found, before = finder.azimuth(signatures[alone].sum(axis=0)), self._azimuths.get(speaker)
            if found is not None and (before is None or degrees_apart(found, before) >= LEAST_TURN_DEGREES):
                self._azimuths[speaker] = found
