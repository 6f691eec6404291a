"""A meeting's record as the page offers it for correction."""

from collections.abc import Sequence
from typing import Any

from talkstick_protocol import Record, RosterEntry
from talkstick_protocol.events import Undoable

LONGEST_GAP_SECONDS = 2.0  # A shorter pause does not end a turn, unless someone else takes over in it.


def with_shares(roster: Sequence[RosterEntry]) -> list[dict[str, Any]]:
    """The roster as JSON values, with each speaker's share of all talk."""
    total = sum(entry.seconds for entry in roster)
    return [entry.model_dump() | {"share": entry.seconds / total if total else 0.0} for entry in roster]


def review(record: Record, undo: Undoable | None = None) -> dict[str, Any]:
    """Its roster, and its turns as people remember them: whole, and by one voice each, placed or not."""
    turns: list[dict[str, Any]] = []
    going: dict[str, dict[str, Any]] = {}
    for stretch in record.turns:
        going = {
            speaker: turn
            for speaker, turn in going.items()
            if speaker in stretch.speakers and stretch.start - turn["end"] < LONGEST_GAP_SECONDS
        }
        for speaker in stretch.speakers:
            if speaker not in going:
                going[speaker] = {"speaker": speaker, "start": stretch.start}
                turns.append(going[speaker])
            going[speaker]["end"] = stretch.end
    facts = record.model_dump(mode="json", include={"started", "seconds", "ended"})
    facts |= {"has_words": bool(record.captions), "undo": undo.model_dump() if undo else None}
    return facts | {"roster": with_shares(record.roster), "turns": turns}
