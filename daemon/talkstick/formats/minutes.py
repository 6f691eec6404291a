"""Who said what, from a record that holds the words."""

import math
from collections.abc import Iterator

from talkstick.formats.labels import Labels, clock, names
from talkstick.formats.text import one_line
from talkstick.formats.transcripts import Format, lines, whisper
from talkstick.formats.transcripts.assign import spread
from talkstick.formats.transcripts.lines import Line, markdown
from talkstick.formats.transcripts.model import Word, ends_sentence, split
from talkstick.formats.transcripts.speech import Speech
from talkstick_protocol import Record

__all__ = ["MEDIA_TYPES", "Format", "render"]

MEDIA_TYPES = {
    Format.MARKDOWN: "text/markdown",
    Format.TEXT: "text/plain",
    Format.SRT: "application/x-subrip",
    Format.VTT: "text/vtt",
    Format.JSON: "application/json",
}
# Two lines of 42 characters, which is the usual limit for a subtitle.
CUE_CHARACTERS = 84


def render(record: Record, form: Format, *, title: str | None = None) -> str:
    """The minutes as text, to be written as UTF-8. Markdown's `title` is by default the room's name."""
    captions = sorted((each for each in record.captions if each.text.strip()), key=lambda each: each.start)
    if form is Format.JSON:
        named = names(record)
        segments = [
            {
                "start": round(each.start, 3),
                "end": round(each.end, 3),
                "speaker": each.speaker,
                "name": named.get(each.speaker),
                "text": each.text.strip(),
            }
            for each in captions
        ]
        return whisper.dumps({"segments": segments})
    labels = Labels(record)
    said = [Line(each.start, each.end, labels[each.speaker], each.text) for each in captions]
    if form in (Format.SRT, Format.VTT):
        speech = Speech(record)
        said = sorted((cue for line in said for cue in _cues(line, speech)), key=lambda cue: cue.start)
    heading = _heading(record, labels, title or record.room) if form is Format.MARKDOWN else ""
    return heading + lines.render(said, form)


def _heading(record: Record, labels: Labels, title: str) -> str:
    facts = [f"Started: {record.started.astimezone():%Y-%m-%d %H:%M %Z}"] if record.started else []
    facts.append(f"Length: {clock(record.seconds)}")
    if speakers := [markdown(one_line(labels[entry.speaker])) for entry in record.roster]:
        facts.append(f"Speakers: {', '.join(speakers)}")
    return f"# {markdown(one_line(title))}\n\n" + "".join(f"- {fact}\n" for fact in facts) + "\n"


def _cues(line: Line, speech: Speech) -> Iterator[Line]:
    """A long caption in parts that fit a screen, cut after a sentence where one ends nearby."""
    if len(line.said) <= CUE_CHARACTERS:
        yield line
        return
    words = split(line.said)
    spread(words, line.start, max(line.start, line.end), speech)
    left = len(line.said)
    held: list[Word] = []
    for word, following in zip(words, [*words[1:], None], strict=True):
        held.append(word)
        length = sum(len(each.text) for each in held)
        even = left / math.ceil(left / CUE_CHARACTERS)
        if (
            following is None
            or length >= even
            or length + len(following.text) > CUE_CHARACTERS
            or (length >= even / 2 and left > CUE_CHARACTERS and ends_sentence(word.text))
        ):
            start, end = held[0].start, max(held[0].start, word.end)
            yield Line(start, end, line.who, "".join(each.text for each in held))
            held, left = [], left - length
