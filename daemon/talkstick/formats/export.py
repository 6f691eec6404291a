"""A meeting's record as RTTM, JSON, CSV, WebVTT or SVG. In each, a name stays text."""

import csv
import html
import io
import re
from collections import Counter
from enum import StrEnum

from talkstick.formats import picture
from talkstick.formats.labels import Labels, names, timestamp
from talkstick.formats.text import one_line
from talkstick.formats.turns import speaker_turns
from talkstick_protocol import Record
from talkstick_protocol.record import Document, DocumentCaption, DocumentSpeaker, DocumentTurn

REMOTE = " (remote)"  # after the name, where a format has no field for it
# Where a spreadsheet would see a formula begin. In many countries it starts a cell at each semicolon.
FORMULA = re.compile(r'(^|;)(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')


class Format(StrEnum):
    """The formats, by their file extensions."""

    RTTM = "rttm"
    JSON = "json"
    CSV = "csv"
    VTT = "vtt"
    SVG = "svg"


MEDIA_TYPES = {
    Format.RTTM: "text/plain",
    Format.JSON: "application/json",
    Format.CSV: "text/csv",
    Format.VTT: "text/vtt",
    Format.SVG: "image/svg+xml",
}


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
        case Format.SVG:
            return picture.svg(record)


def _rttm(record: Record, file_id: str) -> str:
    recording = _rttm_field(file_id)
    labels: dict[str, str] = {}
    named, remote = names(record), _remote(record)
    lines = []
    for turn in speaker_turns(record):
        if turn.speaker not in labels:
            label = _rttm_field(
                (named.get(turn.speaker) or f"Speaker {turn.speaker}") + REMOTE * (turn.speaker in remote)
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
    turns, named, shares = speaker_turns(record), names(record), _shares(record)
    counts = Counter(turn.speaker for turn in turns)
    document = Document(
        **record.model_dump(exclude={"roster", "turns", "captions"}),
        speakers=[
            DocumentSpeaker(**entry.model_dump(), share=shares[entry.speaker], turns=counts[entry.speaker])
            for entry in record.roster
        ],
        turns=[
            DocumentTurn(
                start=turn.start,
                end=turn.end,
                speaker=turn.speaker,
                name=named.get(turn.speaker),
                remote=turn.remote,
            )
            for turn in turns
        ],
        captions=[
            DocumentCaption(**line.model_dump(), name=named.get(line.speaker)) for line in record.captions
        ],
    )
    return document.model_dump_json(indent=2) + "\n"


def _csv(record: Record) -> str:
    turns, labels = speaker_turns(record), Labels(record)
    counts = Counter(turn.speaker for turn in turns)
    totals = {entry.speaker: entry.seconds for entry in record.roster}
    text = io.StringIO()
    # Without the byte order mark, Excel garbles every name that is not ASCII.
    text.write("\ufeff")
    table = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(
        ["start", "end", "seconds", "speaker", "name", "speaker_seconds", "speaker_turns", "remote"]
    )
    for turn in turns:
        times = [turn.start, turn.end, round(turn.end - turn.start, 3)]
        who = [_cell(turn.speaker), _cell(labels[turn.speaker])]
        table.writerow([*times, *who, totals.get(turn.speaker, 0.0), counts[turn.speaker], int(turn.remote)])
    return text.getvalue()


def _cell(text: str) -> str:
    return FORMULA.sub(r"\1'", text)


def _vtt(record: Record) -> str:
    turns, labels = speaker_turns(record), Labels(record)
    counts = Counter(turn.speaker for turn in turns)

    def label(speaker: str) -> str:
        # Escaping ">" also rules out "-->", and one line cannot hold the blank line that ends a cue.
        return html.escape(one_line(labels[speaker]), quote=False)

    escaped, remote = {speaker: label(speaker) for speaker in counts}, _remote(record)
    blocks = ["WEBVTT"]
    blocks += [
        f"NOTE {label(entry.speaker)}{REMOTE * (entry.speaker in remote)}: "
        f"talk time {entry.seconds:.1f} s, turns {counts[entry.speaker]}"
        for entry in record.roster
    ]
    for turn in turns:
        who, mark = escaped[turn.speaker], REMOTE * turn.remote
        blocks.append(f"{timestamp(turn.start)} --> {timestamp(turn.end)}\n<v {who}>{who}{mark}")
    return "\n\n".join(blocks) + "\n"


def _remote(record: Record) -> set[str]:
    """Those who spoke only over the call."""
    return {entry.speaker for entry in record.roster if entry.remote_seconds >= entry.seconds > 0}


def _shares(record: Record) -> dict[str, float]:
    total = sum(entry.seconds for entry in record.roster)
    return {entry.speaker: round(entry.seconds / total, 4) if total else 0.0 for entry in record.roster}
