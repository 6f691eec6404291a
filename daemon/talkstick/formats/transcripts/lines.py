"""Who said what, written as Markdown, plain text, SRT or WebVTT. In each, names and words stay text."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from talkstick.formats.labels import clock, timestamp
from talkstick.formats.text import one_line
from talkstick.formats.transcripts import Format
from talkstick.formats.transcripts.model import join

PARAGRAPH_SECONDS = 60

# What starts inline markup in CommonMark and GitHub's dialect. A line never starts with a user's text.
_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>&~|$#]|:(?=\S\D)|(?<=www)\.|@", re.IGNORECASE)


class Line(NamedTuple):
    """Something that one person said. `who` is their label."""

    start: float
    end: float
    who: str
    said: str


def render(lines: Iterable[Line], form: Format) -> str:
    """`lines` are in order of their start. The format is any but JSON."""
    lines = (
        Line(line.start, line.end, one_line(line.who), said)
        for line in lines
        if (said := one_line(line.said))
    )
    match form:
        case Format.MARKDOWN:
            return "\n".join(
                f"**{markdown(each.who)}** ({clock(each.start)}): {markdown(each.said)}\n"
                for each in _paragraphs(lines)
            )
        case Format.TEXT:
            return "\n".join(
                f"[{clock(each.start)}] {each.who}: {each.said}\n" for each in _paragraphs(lines)
            )
        case Format.SRT:
            return "".join(_srt_cue(number, line) for number, line in enumerate(lines, 1))
        case Format.VTT:
            return "WEBVTT\n\n" + "".join(map(_vtt_cue, lines))
    raise ValueError(f"Lines cannot be written as {form}.")


def markdown(text: str) -> str:
    """Escaped, so that it shows as it is."""
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def _paragraphs(lines: Iterable[Line]) -> Iterator[Line]:
    """One for each turn, and in a long turn about one a minute."""
    held: list[Line] = []
    for line in lines:
        if held and (line.who != held[0].who or line.start >= held[0].start + PARAGRAPH_SECONDS):
            yield _joined(held)
            held = []
        held.append(line)
    if held:
        yield _joined(held)


def _joined(lines: list[Line]) -> Line:
    return lines[0]._replace(end=lines[-1].end, said=join(line.said for line in lines))


def _srt_cue(number: int, line: Line) -> str:
    # SRT has no escapes, so what would be markup gets a sign that looks alike.
    text = re.sub(r"<(?=/?[A-Za-z])", "\u2039", f"{line.who}: {line.said}")
    text = text.replace("-->", "\u2192").replace("{\\", "\uff5b\\")
    return f"{number}\n{timestamp(line.start, ',')} --> {timestamp(line.end, ',')}\n{text}\n\n"


def _vtt_cue(line: Line) -> str:
    who, said = (html.escape(text, quote=False) for text in (line.who, line.said))
    return f"{timestamp(line.start)} --> {timestamp(line.end)}\n<v {who}>{said}\n\n"
