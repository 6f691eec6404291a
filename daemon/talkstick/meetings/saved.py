"""Corrections to a record that was saved as a file."""

from talkstick.meetings.commands import Edit, carry_out
from talkstick.meetings.meeting import Meeting
from talkstick_protocol import UNKNOWN, Record, Turn
from talkstick_protocol.commands import Done
from talkstick_protocol.stretches import Stretches, Voices
from talkstick_protocol.timeline import voices_of


def corrected(record: Record, command: Edit) -> tuple[Record, Done]:
    """The record after the command, and the reply. Raises CorrectionError."""
    meeting = Meeting.reopen(_with_unplaced_speech(record))
    _, done = carry_out(command, meeting)
    result = meeting.timeline.record()
    return result.model_copy(update={"meeting": record.meeting, "ended": record.ended}), done


def _with_unplaced_speech(record: Record) -> Record:
    """A file has no turns for a voice that was never placed, but its words can be given away."""
    stretches = Stretches(keep=None)
    stretches.advance(record.seconds)
    for line in record.captions:
        if line.speaker == UNKNOWN:
            stretches.paint(line.start, line.end, Voices((UNKNOWN,)))
    for turn in record.turns:
        stretches.paint(turn.start, turn.end, voices_of(turn))
    speech = stretches.speech(record.since, record.seconds)
    turns = (
        Turn(start=start, end=end, speakers=who.speakers, remote=who.remote) for start, end, who in speech
    )
    return record.model_copy(update={"turns": tuple(turns)})
