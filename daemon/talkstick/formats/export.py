"""A meeting's record as RTTM, JSON, CSV or WebVTT. In each, a name stays text."""

import csv
import html
import io
import re
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from talkstick_protocol import UNKNOWN, Record
from talkstick_protocol.record import Document, DocumentSpeaker, DocumentTurn

REMOTE = " (remote)"  # after the name, where a format has no field for it
# Where a spreadsheet would see a formula begin. In many countries it starts a cell at each semicolon.
FORMULA = re.compile(r'(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')


class Format(StrEnum):
    """The formats, by their file extensions."""

    RTTM = "rttm"
    JSON = "json"
    CSV = "csv"
    VTT = "vtt"


MEDIA_TYPES = {
    Format.RTTM: "text/plain",
    Format.JSON: "application/json",
    Format.CSV: "text/csv",
    Format.VTT: "text/vtt",
}


@dataclass(slots=True)
class SpeakerTurn:
    """One person's unbroken speech, whoever else talks meanwhile."""

    speaker: str
    start: float
    end: float


def speaker_turns(record: Record) -> list[SpeakerTurn]:
    """Each placed speaker's turns, by start, to the millisecond. Turns of different people may overlap."""
    turns: list[SpeakerTurn] = []
    latest: dict[str, SpeakerTurn] = {}
    for turn in record.turns:
        start, end = round(turn.start, 3), round(turn.end, 3)
        for speaker in turn.speakers:
            if speaker in latest and latest[speaker].end == start:
                latest[speaker].end = end
            elif speaker != UNKNOWN and end > start:
                latest[speaker] = SpeakerTurn(speaker, start, end)
                turns.append(latest[speaker])
    return turns


def render(record: Record, form: Format, *, file_id: str | None = None) -> str:
    """The record as text, to be written as UTF-8. RTTM's `file_id` is by default the meeting's id."""
    match form:
        case Format.RTTM:
            return _rttm(record, file_id or record.meeting or "meeting")
        case Format.JSON:
            return _json(record)
        case Format.CSV:
            return _csv(record)
        case Format.VTT:
            return _vtt(record)


def _rttm(record: Record, file_id: str) -> str:
    recording = _rttm_field(file_id)
    labels: dict[str, str] = {}
    names, remote = _names(record), _remote(record)
    lines = []
    for turn in speaker_turns(record):
        if turn.speaker not in labels:
            label = _rttm_field(
                (names.get(turn.speaker) or f"Speaker {turn.speaker}") + REMOTE * (turn.speaker in remote)
            )
            # RTTM has only the label to tell two people of one name apart.
            while label in labels.values():
                label = f"{label}_{_rttm_field(turn.speaker)}"
            labels[turn.speaker] = label
        times = f"{turn.start:.3f} {turn.end - turn.start:.3f}"
        lines.append(f"SPEAKER {recording} 1 {times} <NA> <NA> {labels[turn.speaker]} <NA> <NA>\n")
    return "".join(lines)


def _rttm_field(text: str) -> str:
    """RTTM cannot quote: spaces end a field, `;` starts a comment, and readers trip over `"` and `<NA>`."""
    return "".join(c if c.isprintable() and c not in ' ;"<>' else "_" for c in text)


def _json(record: Record) -> str:
    turns, names, shares = speaker_turns(record), _names(record), _shares(record)
    counts = Counter(turn.speaker for turn in turns)
    document = Document(
        **record.model_dump(exclude={"roster", "turns"}),
        speakers=[
            DocumentSpeaker(**entry.model_dump(), share=shares[entry.speaker], turns=counts[entry.speaker])
            for entry in record.roster
        ],
        turns=[
            DocumentTurn(start=turn.start, end=turn.end, speaker=turn.speaker, name=names.get(turn.speaker))
            for turn in turns
        ],
    )
    return document.model_dump_json(indent=2) + "\n"


def _csv(record: Record) -> str:
    turns, names = speaker_turns(record), _names(record)
    counts = Counter(turn.speaker for turn in turns)
    totals = {entry.speaker: entry.seconds for entry in record.roster}
    text = io.StringIO()
    # Without the byte order mark, Excel garbles every name that is not ASCII.
    text.write("\ufeff")
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(
        ["start", "end", "seconds", "speaker", "name", "speaker_seconds", "speaker_turns", "remote"]
    )
    remote = _remote(record)
    for turn in turns:
        times = [turn.start, turn.end, round(turn.end - turn.start, 3)]
        who = [_cell(turn.speaker), _cell(names.get(turn.speaker, ""))]
        table.writerow(
            [*times, *who, totals.get(turn.speaker, 0.0), counts[turn.speaker], int(turn.speaker in remote)]
        )
    return text.getvalue()


def _cell(text: str) -> str:
    return FORMULA.sub(r"\1'", text)


def _vtt(record: Record) -> str:
    turns, names = speaker_turns(record), _names(record)
    counts = Counter(turn.speaker for turn in turns)

    def label(speaker: str) -> str:
        # Escaping ">" also rules out "-->", and one line cannot hold the blank line that ends a cue.
        return html.escape(" ".join((names.get(speaker) or f"Speaker {speaker}").split()), quote=False)

    labels, remote = {speaker: label(speaker) for speaker in counts}, _remote(record)
    blocks = ["WEBVTT"]
    blocks += [
        f"NOTE {label(entry.speaker)}{REMOTE * entry.remote}: "
        f"talk time {entry.seconds:.1f} s, turns {counts[entry.speaker]}"
        for entry in record.roster
    ]
    for turn in turns:
        who, mark = labels[turn.speaker], REMOTE * (turn.speaker in remote)
        blocks.append(f"{_timestamp(turn.start)} --> {_timestamp(turn.end)}\n<v {who}>{who}{mark}")
    return "\n\n".join(blocks) + "\n"


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _names(record: Record) -> dict[str, str]:
    return {entry.speaker: entry.name for entry in record.roster if entry.name}


def _remote(record: Record) -> set[str]:
    return {entry.speaker for entry in record.roster if entry.remote}


def _shares(record: Record) -> dict[str, float]:
    total = sum(entry.seconds for entry in record.roster)
    return {entry.speaker: round(entry.seconds / total, 4) if total else 0.0 for entry in record.roster}
