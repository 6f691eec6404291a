"""A recording as one meeting that starts at its first sample."""

from collections.abc import Iterable, Iterator

from talkstick.engine.interface import Engine, Floats
from talkstick.meetings.diarizer import Diarizer
from talkstick_protocol import Event


def diarize(engine: Engine, blocks: Iterable[Floats], *, room: str = "file") -> Iterator[Event]:
    """Every event, from `meeting.start` to `meeting.end`, as soon as it is decided."""
    live = Diarizer(engine=engine, room=room)
    for block in blocks:
        yield from live.feed(block)
    yield from live.finish()
