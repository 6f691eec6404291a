"""What the bridge knows of a room: the present, and nothing of a meeting's past."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from talkstick_protocol import (
    Event,
    MeetingEnd,
    MeetingStart,
    NoFeed,
    Notice,
    SpeakerFloor,
    SpeakerName,
    State,
)

# The bridge subscribes to these alone, so that no word that was said ever reaches it.
TOPICS = ("state", "meeting.start", "meeting.end", "speaker.floor", "speaker.name")


@dataclass(frozen=True, slots=True)
class Room:
    """Immutable, so that another thread sees it whole. `state` is None while the room is down."""

    name: str = ""
    """Empty until the room has been heard from."""
    state: State | None = None
    meeting: str | None = None
    floor: str | None = None
    speakers: Mapping[str, str | None] = field(default_factory=dict)
    """The meeting's speakers, each with their name if they have one."""

    def after(self, item: Event | Notice) -> "Room":
        """Each `state` says it all, so whatever was missed is mended within a second."""
        match item:
            case NoFeed() | State(stopping=True):
                return Room(self.name)
            case State():
                speakers = {entry.speaker: entry.name for entry in item.roster}
                return Room(item.room, item, item.meeting, item.floor, speakers)
            case MeetingStart() if self.state:
                return Room(self.name, self.state, item.meeting)
            case MeetingEnd() if item.meeting == self.meeting:
                return Room(self.name, self.state)
            case SpeakerFloor() if self.state and item.meeting == self.meeting:
                return replace(self, floor=item.speaker)
            case SpeakerName() if self.state and item.meeting == self.meeting:
                return replace(self, speakers={**self.speakers, item.speaker: item.name})
        return self
