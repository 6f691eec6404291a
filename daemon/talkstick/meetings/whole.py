"""A recording as one meeting that starts at its first sample."""

from collections.abc import Iterable, Iterator

from talkstick.engine.interface import SAMPLE_RATE, Engine, Floats
from talkstick.meetings.meeting import Meeting, Stamper
from talkstick_protocol import Event, Timeline


def diarize(engine: Engine, blocks: Iterable[Floats], *, room: str = "file") -> Iterator[Event]:
    """Every event, from `meeting.start` to `meeting.end`, as soon as it is decided."""
    # Nothing is let go: an offline method revises the whole recording at its end.
    meeting = Meeting(Stamper(room), Timeline(keep=None))
    yield meeting.start(0.0)
    heard = 0
    for block in blocks:
        heard += len(block)
        yield from meeting.hear(engine.feed(block), heard / SAMPLE_RATE)
    yield from meeting.hear(engine.finish(), heard / SAMPLE_RATE)
    yield meeting.end("input")
