"""What the page shows, worked out from the events. The page only draws it."""

from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from talkstick_protocol import Caption, Event, History, NoFeed, Notice, Restart, State, Timeline
from talkstick_protocol.events import Envelope

from .review import with_shares
from .spread import spread

WINDOW_SECONDS = 180.0
KEPT_STRETCHES = 4_000  # More than the window holds, even at ten labels a second.
CAPTION_LINES = 12  # Enough to fill the tallest screen.


class RoomView:
    """Follows one room's feed."""

    def __init__(self) -> None:
        self._timeline = Timeline(keep=KEPT_STRETCHES)
        self._state: State | None = None
        self._seqs: dict[str, int] = {}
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
            self._timeline, self._state, self._seqs = Timeline(keep=KEPT_STRETCHES), None, {}
        elif isinstance(item, Envelope):
            self._live = True
            # Words that follow their meeting's end must not bring it back.
            if not isinstance(item, Caption) or item.meeting == self._timeline.meeting:
                self._timeline.apply(item)
            if isinstance(item, State):
                self._state, self._seqs = item, dict(item.seqs)
            self._seqs[item.type] = item.seq
            if self._timeline.ended:  # How long a record is kept is for the daemon alone to say.
                self._timeline = Timeline(keep=KEPT_STRETCHES)

    def snapshot(self) -> list[Event]:
        """The `state` and, in a meeting, the `history` that the daemon would send a new subscriber now."""
        if self._state is None or not self._live:
            return []
        timeline, last = self._timeline, self._state
        history = timeline.history()
        now = {"meeting": timeline.meeting, "at": timeline.at, "time": datetime.now(UTC)}
        shared = {field: value for field, value in history.items() if field in State.model_fields}
        undo = last.undo if last.meeting == timeline.meeting else None
        update = now | shared | {"seqs": dict(self._seqs), "undo": undo, "captions": last.captions}
        state = last.model_copy(update=update)
        if timeline.meeting is None:
            return [state]
        envelope = {"room": last.room, "instance": last.instance, "seq": self._seqs.get("history", 0)}
        return [state, History.model_validate(envelope | now | dict(history))]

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
            "captions": state.captions and not state.stopping,
            "pause": state.pause,
            # It changes whenever a record that a page has open may have.
            "edits": f"{state.instance} {state.edits}",
            "meeting": self._meeting(state) if self._timeline.meeting else None,
        }

    def _meeting(self, state: State) -> dict[str, Any]:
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
            "undo": state.undo.model_dump() if state.undo and state.meeting == timeline.meeting else None,
            "passages": self._passages(),
        }

    def _passages(self) -> list[dict[str, Any]]:
        """The latest captions of the window, with each speaker's consecutive lines together."""
        timeline = self._timeline
        lines = (line for line in timeline.captions(CAPTION_LINES) if line.end > timeline.at - WINDOW_SECONDS)
        return [
            {
                "speaker": speaker,
                "name": timeline.name(speaker),
                "lines": [line.model_dump(include={"text", "end", "final"}) for line in passage],
            }
            for speaker, passage in groupby(lines, key=lambda line: line.speaker)
        ]
