"""A transcript from text in one format to text, with speakers, in the same or another."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby

from talkstick.errors import FileError
from talkstick.formats.transcripts import Format, subtitles, whisper
from talkstick.formats.transcripts.assign import assign
from talkstick.formats.transcripts.model import Word
from talkstick.formats.transcripts.speech import Speech

PARAGRAPH_SECONDS = 60


class Transcript:
    """`text` is UTF-8 as decoded with "surrogateescape". Raises FileError, without the file's name."""

    def __init__(self, text: str, speech: Speech) -> None:
        self._speech, self._json = speech, None
        if "\0" in text:
            raise FileError("is not UTF-8 text; save it as UTF-8")
        if not text.strip():
            raise FileError("is empty")
        if text.lstrip().startswith(("{", "[")):
            self._json = whisper.WhisperJson.parse(text)
            self.segments, self.format = self._json.segments, Format.JSON
        else:
            self.segments, vtt = subtitles.read(text)
            self.format = Format.VTT if vtt else Format.SRT
        if re.search("[\ud800-\udfff]", "".join(word.text for word in self.words())):
            raise FileError("is not UTF-8 text; save it as UTF-8")
        assign(self.segments, speech)

    def words(self) -> Iterator[Word]:
        return (word for segment in self.segments for word in segment.words)

    def render(self, form: Format) -> str:
        if form is Format.JSON:
            return (self._json or whisper.from_segments(self.segments)).render(self._speech.names)
        if form is Format.TEXT:
            return self._paragraphs()
        return subtitles.write(self._lines(), vtt=form is Format.VTT)

    def _lines(self) -> Iterator[tuple[float, float, str, str]]:
        for segment in self.segments:
            for each in segment.passages():
                if said := _one_line(each.text):
                    yield each.start, each.end, _one_line(self._speech.label(each.speaker)), said

    def _paragraphs(self) -> str:
        """One for each turn, and in a long turn about one a minute."""
        paragraphs: list[tuple[float, str, list[str]]] = []
        for who, lines in groupby(self._lines(), lambda line: line[2]):
            for number, (start, _, _, said) in enumerate(lines):
                if not number or start >= paragraphs[-1][0] + PARAGRAPH_SECONDS:
                    paragraphs.append((start, who, []))
                paragraphs[-1][2].append(said)
        return "\n".join(
            f"[{timedelta(seconds=max(0, int(start)))}] {who}: {' '.join(said)}\n"
            for start, who, said in paragraphs
        )


def _one_line(text: str) -> str:
    """Also without anything that a terminal would obey."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text).split())
