"""What the page shows, worked out from the events. The page only draws it."""

from typing import Any

from talkstick_protocol import Event, NoFeed, Notice, Restart, State, Timeline
from talkstick_protocol.events import Envelope

from .review import with_shares
from .spread import spread

WINDOW_SECONDS = 180.0
KEPT_STRETCHES = 4_000  # More than the window holds, even at ten labels a second.


class RoomView:
    """Follows one room's feed."""

    def __init__(self) -> None:
        self._timeline = Timeline(keep=KEPT_STRETCHES)
        self._state: State | None = None
        self._live = False

    @property
    def instance(self) -> str | None:
        """Which run of which daemon is being shown."""
        return self._state.instance if self._state and self._live else None

    def apply(self, item: Event | Notice) -> None:
        """Take in whatever the subscriber gave."""
        if isinstance(item, NoFeed):
            self._live = False
        elif isinstance(item, Restart):
            self._timeline, self._state = Timeline(keep=KEPT_STRETCHES), None
        elif isinstance(item, Envelope):
            self._live = True
            self._timeline.apply(item)
            if isinstance(item, State):
                self._state = item
            if self._timeline.ended:  # How long a record is kept is for the daemon alone to say.
                self._timeline = Timeline(keep=KEPT_STRETCHES)

    def render(self) -> dict[str, Any]:
        """The whole view, as JSON values. Its size does not grow with the meeting's length."""
        if self._state is None or not self._live:
            return {"status": "nofeed", "meeting": None}
        state = self._state
        return {
            "status": "stopping" if state.stopping else state.audio,
            "room": state.room,
            "call": state.far_end.audio if state.far_end and not state.stopping else None,
            "sample": state.sample.model_dump() if state.sample and not state.stopping else None,
            "meeting": self._meeting() if self._timeline.meeting else None,
        }

    def _meeting(self) -> dict[str, Any]:
        timeline = self._timeline
        roster = timeline.roster()
        spans: dict[str, list[list[float]]] = {entry.speaker: [] for entry in roster}
        for turn in timeline.turns(since=timeline.at - WINDOW_SECONDS):
            for own in (spans[speaker] for speaker in turn.speakers if speaker in spans):
                if own and own[-1][1] == turn.start:
                    own[-1][1] = turn.end
                else:
                    own.append([turn.start, turn.end])
        return {
            "id": timeline.meeting,
            "at": timeline.at,
            "window": WINDOW_SECONDS,
            "speakers": timeline.speakers,
            "floor": timeline.floor,
            "spread": spread([entry.seconds for entry in roster]),
            "roster": [entry | {"spans": spans[entry["speaker"]]} for entry in with_shares(roster)],
        }
