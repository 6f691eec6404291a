"""An id for a voice that can be nobody who is known, before it has a clean segment to found a speaker."""

import numpy as np

from talkstick.engine.clustering.ids import STRANGER, Ids
from talkstick.engine.frontend.recent import NO_ECHO, SURE_SPEECH, Recent

# It takes this many ticks of sure speech among the latest. A label reaches back further, so none is lost.
_SURE_TICKS, _LATEST_TICKS = 8, 12
# An id that no speaker has taken over by then is withdrawn, well before its ticks can no longer be revised.
_LIFE_TICKS = 600


class ProvisionalId:
    """The meeting's first voice, or a voice that talks over the only known speaker, gets the next id at once.

    `speaker` is that id, or `STRANGER` while there is none.
    """

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self.speaker = STRANGER
        self._expiry: int | None = None  # None until an id is given out, and again once a speaker is founded

    def update(self, recent: Recent, known: int, *, has_room: bool) -> None:
        """Follow the latest tick, when `known` speakers have been founded. `has_room` is for one more."""
        if self._expiry is not None:
            if not has_room or recent.now >= self._expiry or self.speaker in self._ids.corrected:
                self.withdraw()
        elif has_room and known < 2:
            start = recent.now - _LATEST_TICKS
            sure = (recent.speech.span(start) > SURE_SPEECH) & recent.segmented.span(start)
            sure &= (recent.echo.span(start) == NO_ECHO) & (recent.local_speakers.span(start)[:, known] != 0)
            if np.count_nonzero(sure) >= _SURE_TICKS:
                self.speaker = self._ids.new()
                self._expiry = recent.now + _LIFE_TICKS

    def withdraw(self) -> None:
        self.speaker = STRANGER

    def take(self) -> int:
        """The id for a speaker who has just been founded."""
        speaker, self.speaker, self._expiry = self.speaker, STRANGER, None
        return self._ids.new() if speaker == STRANGER else speaker
