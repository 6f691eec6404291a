"""The wire format: two ZeroMQ frames, the topic and then the event as UTF-8 JSON."""

from collections.abc import Sequence
from typing import Annotated, get_args

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError

from .errors import ProtocolError, first_fault
from .events import Event

MAX_EVENT_BYTES = 4 * 2**20
TOPICS: tuple[str, ...] = tuple(kind.model_fields["type"].default for kind in get_args(Event))
EVENT: TypeAdapter[Event] = TypeAdapter(
    Annotated[Event, Field(discriminator="type")], config=ConfigDict(defer_build=True)
)


def to_json(event: Event) -> str:
    """The event as one line of JSON."""
    return event.model_dump_json(exclude=None if event.timing else {"timing"})


def from_json(text: str | bytes) -> Event | None:
    """The event in a JSON object, or None if a later version added its type."""
    try:
        return EVENT.validate_json(text)
    except ValidationError as error:
        if error.errors()[0]["type"] == "union_tag_invalid":
            return None
        raise ProtocolError(f"Not a Talkstick event: {first_fault(error)}") from None


def encode(event: Event) -> list[bytes]:
    """The frames for `send_multipart`."""
    return [event.type.encode(), to_json(event).encode()]


def decode(frames: Sequence[bytes]) -> Event | None:
    """The event in the frames from `recv_multipart`, or None if a later version added its topic."""
    if len(frames) != 2:
        raise ProtocolError(f"Not a Talkstick event: expected 2 frames, got {len(frames)}")
    return from_json(frames[1])
