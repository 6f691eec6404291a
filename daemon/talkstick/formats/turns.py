"""A record's speech, person by person."""

from dataclasses import dataclass

from talkstick_protocol import UNKNOWN, Record


@dataclass(slots=True)
class SpeakerTurn:
    """One person's unbroken speech on one side of a call, whoever else talks meanwhile."""

    speaker: str
    start: float
    end: float
    remote: bool


def speaker_turns(record: Record) -> list[SpeakerTurn]:
    """Each placed speaker's turns, by start, to the millisecond. Turns of different people may overlap."""
    turns: list[SpeakerTurn] = []
    latest: dict[str, SpeakerTurn] = {}
    for turn in record.turns:
        start, end = round(turn.start, 3), round(turn.end, 3)
        for speaker in turn.speakers:
            last, remote = latest.get(speaker), speaker in turn.remote
            if last and (last.end, last.remote) == (start, remote):
                last.end = end
            elif speaker != UNKNOWN and end > start:
                latest[speaker] = SpeakerTurn(speaker, start, end, remote)
                turns.append(latest[speaker])
    return turns
