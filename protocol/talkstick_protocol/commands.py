"""Commands for the daemon's control socket, and its replies."""

import unicodedata
from typing import Annotated, Literal

from pydantic import AfterValidator, AwareDatetime, ConfigDict, Field

from .events import Model, Seconds, State, Undoable
from .record import Record, Summary

MAX_NAME_CHARACTERS = 80
MAX_SAMPLE_SECONDS = 60
SAMPLE_RATE = 16_000
DEFAULT_RECORDING_SECONDS = 15.0
NEW_SPEAKER = "new"
SHORT_ID_CHARACTERS = 8  # of a meeting's id, where people read it
Z85_KEY = r"^[0-9a-zA-Z.:+=^!/*?&<>()\[\]{}@%$#-]{40}$"

# Direction overrides and isolates would reorder the text around a name.
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def clean_name(text: str) -> str:
    """A person's name in its one spelling: composed, with single spaces. Raises ValueError."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    categories = {unicodedata.category(character) for character in name}
    if categories <= {"Cf", "Zs"}:
        raise ValueError("A name cannot be empty.")
    if len(name) > MAX_NAME_CHARACTERS:
        raise ValueError(f"A name can have at most {MAX_NAME_CHARACTERS} characters.")
    if categories & {"Cc", "Cs"} or _DIRECTION_CONTROLS & set(map(unicodedata.bidirectional, name)):
        raise ValueError("A name cannot hold control characters.")
    return name


PersonName = Annotated[str, AfterValidator(clean_name)]
SpeakerId = Annotated[str, Field(max_length=64)]
MeetingId = Annotated[str, Field(min_length=1, max_length=64, description="An id, or its first characters.")]


class Request(Model):
    """Unlike an event, a command with a field that is not understood is refused."""

    model_config = ConfigDict(extra="forbid", ser_json_bytes="base64", val_json_bytes="base64")

    v: Literal[1] = 1


class GetStatus(Request):
    """Answered with `Status`."""

    command: Literal["status"] = "status"


class EndMeeting(Request):
    """End the meeting and forget its voices."""

    command: Literal["meeting.end"] = "meeting.end"
    meeting: MeetingId | None = None
    """If given, no other meeting is ended: if this one is over already, nothing happens."""


class Pause(Request):
    """Close the microphone until `Resume`, across restarts. A second one changes nothing."""

    command: Literal["meeting.pause"] = "meeting.pause"


class Resume(Request):
    """Open the microphone again."""

    command: Literal["meeting.resume"] = "meeting.resume"
    pause: str | None = Field(default=None, max_length=64)
    """`state.pause` as the sender saw it. If someone has paused since, the command is refused."""


class Correction(Request):
    """A change to who is who in a meeting. It is refused if one of its ids has been merged away."""

    meeting: MeetingId | None = None
    """By default the meeting in progress."""
    seen: dict[SpeakerId, str | None] = Field(default_factory=dict, max_length=1_000)
    """Speakers with their names as the sender saw them. If one has changed since, the command is refused."""


class NameSpeaker(Correction):
    """Name a speaker for this meeting only; null withdraws the name."""

    command: Literal["meeting.name"] = "meeting.name"
    speaker: SpeakerId
    name: PersonName | None


class MergeSpeakers(Correction):
    """Two ids are one person, who is `into` from now on."""

    command: Literal["meeting.merge"] = "meeting.merge"
    source: SpeakerId
    into: SpeakerId


class DistinguishSpeakers(Correction):
    """Two ids are two people, though they may have one name. The engine will not merge them."""

    command: Literal["meeting.distinguish"] = "meeting.distinguish"
    speakers: tuple[SpeakerId, SpeakerId]


class AssignStretch(Correction):
    """Give the speech from `start` to `end` to `speaker`. A stretch without speech is refused."""

    command: Literal["meeting.assign"] = "meeting.assign"
    start: Seconds
    end: Seconds
    speaker: SpeakerId
    """An id on the roster, or "new" for someone who has none yet."""
    source: SpeakerId | None = None
    """If given, only this speaker's part changes hands."""


class Undo(Request):
    """Take back a meeting's latest merge or assignment."""

    command: Literal["meeting.undo"] = "meeting.undo"
    meeting: MeetingId | None = None
    """By default the meeting in progress."""
    correction: str | None = Field(default=None, max_length=64)
    """The `id` of the `undo` that the sender saw. If there is a later one, the command is refused."""


class ListMeetings(Request):
    """Answered with `Meetings`."""

    command: Literal["meeting.list"] = "meeting.list"
    limit: int | None = Field(default=None, ge=1, le=2**31)
    """Only so many of the newest."""


class DeleteMeeting(Request):
    """Erase the record of a meeting that is over, from the archive too."""

    command: Literal["meeting.delete"] = "meeting.delete"
    meeting: MeetingId


class Export(Request):
    """Answered with `Exported`."""

    command: Literal["meeting.export"] = "meeting.export"
    meeting: MeetingId | None = None
    """By default the latest with a minute of speech or, if there is none, the latest."""


class EnrollFromMicrophone(Request):
    """Record a fresh sample from the daemon's microphone, starting now. Answered when it is stored."""

    command: Literal["enroll.microphone"] = "enroll.microphone"
    name: PersonName
    seconds: float = Field(default=DEFAULT_RECORDING_SECONDS, gt=0, le=MAX_SAMPLE_SECONDS)
    replace: bool = False
    """Without it, a name that is enrolled already is refused."""


class AnnounceSample(Request):
    """The sender is recording a sample itself. `state` says so, and it starts no meeting.

    Answered when the time is over, or refused as soon as listening is paused or someone stops the sample.
    """

    command: Literal["enroll.announce"] = "enroll.announce"
    name: PersonName
    seconds: float = Field(gt=0, le=2 * MAX_SAMPLE_SECONDS)


class StopSample(Request):
    """Break off the sample that is being recorded, whoever asked for it. Nothing of it is stored."""

    command: Literal["enroll.stop"] = "enroll.stop"


class EnrollFromSample(Request):
    """Enrol a person from a sample that they agreed to give."""

    command: Literal["enroll.sample"] = "enroll.sample"
    name: PersonName
    audio: bytes = Field(max_length=MAX_SAMPLE_SECONDS * SAMPLE_RATE * 2, repr=False)
    """16 kHz mono, 16-bit little-endian; base64 in JSON."""
    replace: bool = False


class ListPeople(Request):
    """Answered with `People`."""

    command: Literal["people.list"] = "people.list"


class RenamePerson(Request):
    """Change an enrolled person's name."""

    command: Literal["people.rename"] = "people.rename"
    name: PersonName
    new_name: PersonName


class ForgetPerson(Request):
    """Erase an enrolled person's name, sample and voiceprint, and take the name out of the records."""

    command: Literal["people.forget"] = "people.forget"
    name: PersonName


class ForgetInRecords(Request):
    """Take a name out of the records, and leave the people store alone. `message` is empty if none had it."""

    command: Literal["meeting.forget"] = "meeting.forget"
    name: PersonName


class AddKey(Request):
    """Let the subscriber with this public key in. The first one makes the daemon's own keys too."""

    command: Literal["keys.add"] = "keys.add"
    name: str = Field(max_length=64)
    public_key: str = Field(pattern=Z85_KEY)


class RemoveKey(Request):
    """Stop letting a subscriber in."""

    command: Literal["keys.remove"] = "keys.remove"
    name: str = Field(max_length=64)


class ListKeys(Request):
    """Answered with `Keys`."""

    command: Literal["keys.list"] = "keys.list"


Command = (
    GetStatus
    | EndMeeting
    | Pause
    | Resume
    | NameSpeaker
    | MergeSpeakers
    | DistinguishSpeakers
    | AssignStretch
    | Undo
    | ListMeetings
    | DeleteMeeting
    | Export
    | EnrollFromMicrophone
    | AnnounceSample
    | StopSample
    | EnrollFromSample
    | ListPeople
    | RenamePerson
    | ForgetPerson
    | ForgetInRecords
    | AddKey
    | RemoveKey
    | ListKeys
)


class Done(Model):
    """The command was carried out."""

    reply: Literal["done"] = "done"
    message: str = ""
    sounds_like: str | None = None
    """After an enrolment: someone else who is enrolled with what seems the same voice."""
    namesakes: tuple[str, ...] = ()
    """After a naming: the meeting's other speakers of that name, who may be the same person."""
    undo: Undoable | None = None
    """After a correction: what can be taken back now."""


class Refusal(Model):
    """The command was not carried out."""

    reply: Literal["refusal"] = "refusal"
    message: str
    exit_code: int = 1
    """What a command-line client exits with."""
    reason: str | None = None
    """For a client with its own remedy: `name_taken`, `paused`, `busy` (with a sample), `stopped`,
    `stale` (what the sender saw has changed) or `gone` (the meeting is not kept)."""


class Status(Model):
    """The daemon's state at this moment."""

    reply: Literal["status"] = "status"
    state: State


class Exported(Model):
    """A meeting's record."""

    reply: Literal["record"] = "record"
    record: Record
    message: str = ""
    """Says so if this is not the latest meeting, and none was asked for."""
    undo: Undoable | None = None


class Meetings(Model):
    """The meeting in progress and those that are kept, newest first."""

    reply: Literal["meetings"] = "meetings"
    meetings: tuple[Summary, ...]
    problems: tuple[str, ...] = ()
    """Why some may be missing."""
    last: Summary | None = None
    """Of those that are over, the one that people mean by "the last meeting": not the small talk after it."""


class Person(Model):
    """Someone who has enrolled."""

    name: str
    seconds: Seconds
    """The length of their sample."""
    enrolled: AwareDatetime | None = None


class People(Model):
    """Everyone who has enrolled."""

    reply: Literal["people"] = "people"
    people: tuple[Person, ...]


class Keys(Model):
    """The public keys of an encrypted feed, in Z85."""

    reply: Literal["keys"] = "keys"
    server_key: str | None
    """Null until the first subscriber is added."""
    clients: dict[str, str]
    """By the subscriber's name."""


Reply = Done | Refusal | Status | Exported | Meetings | People | Keys
