"""A transcript, whatever wrote it. Times are seconds on the transcript's own clock."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from talkstick_protocol import UNKNOWN

Json = dict[str, Any]

# Chinese and Japanese put no spaces between words, so each character counts as one.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}][\u3001-\u303f\uff01-\uff1f]*|[^\s{UNSPACED}]+")
# How far on in a segment's text its next word is looked for.
_SEARCH_CHARACTERS = 64


@dataclass(slots=True)
class Word:
    """`entries` stand for it in the JSON. Without `timed`, its times are estimates."""

    text: str
    start: float = 0.0
    end: float = 0.0
    timed: bool = False
    entries: list[Json] = field(default_factory=list)
    speaker: str = UNKNOWN


@dataclass(slots=True)
class Passage:
    """The part of a segment that one person says."""

    start: float
    end: float
    text: str
    speaker: str
    words: list[Word]


@dataclass(slots=True)
class Segment:
    """A segment or a cue. The texts of `words` add up to its own, spaces included."""

    start: float
    end: float
    words: list[Word]
    entry: Json = field(default_factory=dict)

    @classmethod
    def of(cls, start: float, end: float, text: str, words: Iterable[Word] = ()) -> "Segment":
        """`text` is shared out among `words`, so none of it is lost where the two disagree."""
        words = list(words) or [Word(found[0]) for found in _WORD.finditer(text)] or [Word("")]
        cuts = _found_cuts(text, words) or _even_cuts(text, len(words))
        for word, first, last in zip(words, [0, *cuts[:-1]], [*cuts[:-1], len(text)], strict=True):
            word.text = text[first:last]
        return cls(start, end, words)

    def passages(self) -> Iterator[Passage]:
        """Cut where the speaker changes."""
        for speaker, group in groupby(self.words, lambda word: word.speaker):
            words = list(group)
            start = self.start if words[0] is self.words[0] else words[0].start
            end = self.end if words[-1] is self.words[-1] else words[-1].end
            yield Passage(start, max(start, end), "".join(word.text for word in words), speaker, words)


def _found_cuts(text: str, words: list[Word]) -> list[int] | None:
    """Where each word ends in `text`, with what clings to it; None if one is not there."""
    spans, position = [], 0
    for word in words:
        bare = word.text.strip()
        first = text.find(bare, position, position + len(bare) + _SEARCH_CHARACTERS)
        if first < 0:
            return None
        position = first + len(bare)
        spans.append((first, position))
    nexts = [first for first, _ in spans[1:]] + [len(text)]
    return [
        end + len(re.split(r"\s", text[end:then])[0]) for (_, end), then in zip(spans, nexts, strict=True)
    ]


def _even_cuts(text: str, count: int) -> list[int]:
    ends = [0, *(found.end() for found in _WORD.finditer(text))]
    return [ends[round((len(ends) - 1) * (number + 1) / count)] for number in range(count)]
