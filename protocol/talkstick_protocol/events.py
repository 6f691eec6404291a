"""The events that the daemon publishes. Times in seconds are on the meeting's clock unless said otherwise."""

from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, model_validator

DEFAULT_ENDPOINT = "tcp://127.0.0.1:5577"
UNKNOWN = "unknown"
MISSED = "[words missed]"  # Ends the text of a caption where the recogniser could not keep up.

Audio = Literal["ok", "missing", "stalled", "silent", "paused"]
Seconds = Annotated[float, Field(ge=0)]
Azimuth = Annotated[float | None, Field(description="Degrees from the geometry's x axis towards its y axis.")]
Remote = Annotated[tuple[str, ...], Field(description="Those of `speakers` who are heard over the call.")]


class Model(BaseModel):
    """Immutable, finite, and deaf to fields that a later version adds."""

    model_config = ConfigDict(
        frozen=True,
        extra="ignore",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
        hide_input_in_errors=True,  # An error may be logged, and words must not be.
    )


class Turn(Model):
    """A stretch in which the same people speak, main speaker first."""

    start: Seconds
    end: Seconds
    speakers: tuple[str, ...]
    remote: Remote = ()


class CaptionLine(Model):
    """Words that one speaker said."""

    caption: int = Field(ge=0)
    """Its number in the meeting. The parts of a caption that a revision has divided share it."""
    speaker: str
    start: Seconds
    end: Seconds
    text: str = Field(repr=False)
    final: bool = True
    """False while the words may still change."""


class RosterEntry(Model):
    """A speaker and how long they have talked. Overlap counts for everyone in it."""

    speaker: str
    name: str | None = None
    seconds: Seconds
    remote: bool = False
    """True for a voice that was last heard from the far end of a call."""
    remote_seconds: Seconds = 0.0
    """The part of `seconds` that came over the call."""
    channel: int | None = Field(default=None, ge=1)
    """The input channel, counted from 1, that is clearly this speaker's own."""
    azimuth: Azimuth = None
    distinct_from: tuple[str, ...] = ()
    """The speakers who, a user has said, are other people."""

    @model_validator(mode="before")
    @classmethod
    def _with_remote_seconds(cls, fields: object) -> object:
        """In records of 0.2, all of a remote speaker's time came over the call."""
        if isinstance(fields, dict) and fields.get("remote") is True:
            return {"remote_seconds": fields.get("seconds")} | fields
        return fields


class ChannelLevel(Model):
    """One of the room's microphones."""

    channel: int = Field(ge=1)
    """Of the input, counted from 1."""
    level_db: float | None = None
    """The last second's level, in dB below full scale; null without sound."""


class FarEnd(Model):
    """How the far end of a call is being listened to."""

    source: str
    """As set: `speakers`, `channel:N` or a device's name."""
    audio: Audio
    """It is being listened to if this is `ok` or `silent`."""
    audio_problem: str | None = None
    device: str | None = None
    level_db: float | None = None


class Sample(Model):
    """A sample that is being recorded, to enrol someone."""

    name: str
    seconds: Seconds
    """How long it is to be."""
    left_seconds: Seconds


class Undoable(Model):
    """The correction that `meeting.undo` would take back."""

    id: str
    """New for each correction."""
    kind: Literal["merge", "assign"]
    description: str
    """As in "Speaker 4 was merged into Ben"."""


class Timing(Model):
    """An event's way through the daemon, in seconds of the daemon machine's monotonic clock."""

    callback: float
    """The audio callback that set off the decision."""
    engine_start: float
    engine_end: float
    published: float


class Envelope(Model):
    """The fields of every event."""

    v: Literal[1] = 1
    type: str
    room: str
    meeting: str | None
    """New for each meeting; null between meetings."""
    seq: int = Field(ge=0)
    """Counted per topic, from 1, for as long as the daemon runs."""
    time: AwareDatetime
    at: Seconds
    """The engine's position when it decided. Nothing later went into the event."""
    instance: str = ""
    """Changes when the daemon restarts."""
    timing: Timing | None = None


class SpeakerChange(Envelope):
    """Another voice took over at `start`."""

    type: Literal["speaker.change"] = "speaker.change"
    start: Seconds


class SpeakerLabel(Envelope):
    """From `start` on these are speaking. It replaces whatever was said about the time from `start`."""

    type: Literal["speaker.label"] = "speaker.label"
    start: Seconds
    """At most 2 s before `at`."""
    speakers: tuple[str, ...]
    """Main speaker first. Empty is silence; "unknown" is a voice not placed yet."""
    confidence: float = Field(ge=0, le=1)
    remote: Remote = ()


class SpeakerRevise(Envelope):
    """A correction to an older stretch. If it names an id that was merged away, that merge is undone."""

    type: Literal["speaker.revise"] = "speaker.revise"
    start: Seconds
    end: Seconds
    speakers: tuple[str, ...]
    remote: Remote = ()


class SpeakerMerge(Envelope):
    """Two ids were one person, who is `into` from now on."""

    type: Literal["speaker.merge"] = "speaker.merge"
    source: str
    into: str


class SpeakerName(Envelope):
    """This speaker was recognised or named; null withdraws a name."""

    type: Literal["speaker.name"] = "speaker.name"
    speaker: str
    name: str | None


class SpeakerFloor(Envelope):
    """Who has the floor: calm enough to cut a camera by. Two that name someone are a set time apart."""

    type: Literal["speaker.floor"] = "speaker.floor"
    speaker: str | None
    start: Seconds
    """When they began to speak or, for null, when the last holder stopped."""
    azimuth: Azimuth = None


class Caption(CaptionLine, Envelope):
    """Words. A later event with the same `caption` replaces this one; one without text withdraws it."""

    type: Literal["caption"] = "caption"

    @property
    def line(self) -> CaptionLine:
        """Without the envelope."""
        return CaptionLine.model_validate({field: getattr(self, field) for field in CaptionLine.model_fields})


class History(Envelope):
    """The meeting's latest turns. It goes to everyone when someone subscribes, and is safe to repeat."""

    type: Literal["history"] = "history"
    turns: tuple[Turn, ...]
    """All speech from `since` to `at`, in order."""
    since: Seconds = 0.0
    speakers: tuple[str, ...] = ()
    """Who is speaking at `at`."""
    remote: Remote = ()
    roster: tuple[RosterEntry, ...] = ()
    """Totals for the whole meeting, the time before `since` included."""
    merges: dict[str, str] = Field(default_factory=dict)
    """The latest merges, from source to the id that stands."""
    floor: str | None = None
    """As in the last `speaker.floor`."""
    started: AwareDatetime | None = None
    """As in `meeting.start`."""
    captions: tuple[CaptionLine, ...] = ()
    """The latest lines, by start."""


class MeetingStart(Envelope):
    """Speech began a new meeting."""

    type: Literal["meeting.start"] = "meeting.start"
    started: AwareDatetime | None = None
    """The UTC time of the sound at 0 on the meeting's clock; null for a file."""


class MeetingEnd(Envelope):
    """The meeting is over, and its voices are forgotten."""

    type: Literal["meeting.end"] = "meeting.end"
    reason: str = "input"
    """Why it ended: silence, command, shutdown, or input (the file is over)."""
    seconds: Seconds = 0.0
    """The meeting's length."""
    roster: tuple[RosterEntry, ...]


class State(Envelope):
    """All that a display needs to be right now. Sent on subscription, on a change of `audio`, each second."""

    type: Literal["state"] = "state"
    audio: Audio
    audio_problem: str | None = None
    """Why there is no sound."""
    speakers: tuple[str, ...] = ()
    remote: Remote = ()
    roster: tuple[RosterEntry, ...] = ()
    seqs: dict[str, int] = Field(default_factory=dict)
    """Each topic's last `seq`. A topic not listed has not been sent yet."""
    device: str | None = None
    level_db: float | None = None
    """The last second's level, in dB below full scale."""
    method: str = "default"
    models: tuple[str, ...] = ()
    """The models in use."""
    problems: tuple[str, ...] = ()
    """What the daemon goes on without, such as a refused model file."""
    lag_seconds: Seconds = 0.0
    """Audio captured and not yet heard by the engine."""
    dropped_seconds: Seconds = 0.0
    """Audio lost since the daemon started."""
    subscribers: int = 0
    floor: str | None = None
    """As in the last `speaker.floor`."""
    started: AwareDatetime | None = None
    """As in `meeting.start`; null between meetings."""
    channels: tuple[ChannelLevel, ...] = ()
    place_in_use: bool = False
    """Whether where a voice comes from helps to tell the speakers apart."""
    far_end: FarEnd | None = None
    """Null unless the daemon is set to listen to calls."""
    sample: Sample | None = None
    """Null unless a sample is being recorded."""
    stopping: bool = False
    """True in the daemon's last `state`."""
    captions: bool = False
    """Whether words are being written down."""
    pause: str | None = None
    """While listening is paused, an id for `meeting.resume`. Each `meeting.pause` makes a new one."""
    undo: Undoable | None = None
    """Of the meeting in progress."""
    edits: int = 0
    """Rises when a user changes or deletes any record, so that a screen knows to read its own again."""


Event = (
    SpeakerChange
    | SpeakerLabel
    | SpeakerRevise
    | SpeakerMerge
    | SpeakerName
    | SpeakerFloor
    | Caption
    | History
    | MeetingStart
    | MeetingEnd
    | State
)
