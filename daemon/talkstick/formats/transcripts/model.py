"""A transcript, whatever wrote it. Times are seconds on the transcript's own clock."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, islice, pairwise
from typing import Any

from talkstick.errors import FileError
from talkstick_protocol import UNKNOWN

Json = dict[str, Any]

LATEST_SECONDS = 100 * 3600
MOST_CUES = 1_000_000
MOST_WORDS_IN_A_CUE = 200_000
# The shortest silence between two words that counts as a pause.
PAUSE_SECONDS = 0.3

# Chinese and Japanese put no spaces between words, so each character counts as one.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}][\u3001-\u303f\uff01-\uff1f]*|[^\s{UNSPACED}]+")
_SPACE_IN_UNSPACED = re.compile(rf"(?<=[{UNSPACED}\u3001-\u303f\uff01-\uff1f])\n(?=[{UNSPACED}])")
_FULL_STOPS = tuple(".?!\u2026\u3002\uff01\uff1f\u061f\u0964")
_CLOSING_MARKS = "\"'\u201d\u2019\u00bb)"
# How far on in a cue's text its next word is looked for.
_SEARCH_CHARACTERS = 64


@dataclass(slots=True)
class Word:
    """`entries` stand for it in the JSON. Without `timed`, its times are estimates."""

    text: str
    start: float = 0.0
    end: float = 0.0
    timed: bool = False
    entries: tuple[Json, ...] = ()
    speaker: str = UNKNOWN


@dataclass(slots=True)
class Passage:
    """The part of a cue that one person says. `entries` stand for its words in the JSON."""

    start: float
    end: float
    text: str
    speaker: str
    entries: tuple[Json, ...]

    @property
    def word_count(self) -> int:
        return sum(1 for _ in _WORD.finditer(self.text))


@dataclass(slots=True)
class Cue:
    """A subtitle, or one of Whisper's segments. `listed` has its words, if the transcript lists them."""

    start: float
    end: float
    text: str
    listed: Sequence[Word] = ()
    voice: str | None = None
    """Who says it, according to the transcript."""
    continues: bool = False
    """Whether it begins inside the last word of the cue before it."""
    passages: Sequence[Passage] = ()
    """Set by `assign`."""

    def words(self) -> list[Word]:
        """Their texts add up to the cue's, spaces included, so none is lost where the two disagree."""
        if not self.listed and (words := split(self.text)):
            return words
        words = list(self.listed) or [Word("")]
        cuts = found_cuts(self.text, words) or _even_cuts(self.text, len(words))
        for word, first, last in zip(words, [0, *cuts[:-1]], [*cuts[:-1], len(self.text)], strict=True):
            word.text = self.text[first:last]
        return words

    def cut(self, words: list[Word]) -> Iterator[Passage]:
        """Its `words`, joined for as long as their speaker stays the same."""
        for speaker, group in groupby(words, lambda word: word.speaker):
            said = list(group)
            start = self.start if said[0] is words[0] else said[0].start
            end = self.end if said[-1] is words[-1] else said[-1].end
            text = "".join(word.text for word in said)
            entries = tuple(entry for word in said for entry in word.entries)
            yield Passage(start, max(start, end), text, speaker, entries)


def split(text: str) -> list[Word]:
    """Words without times, each with the space before it."""
    cuts = [found.end() for found in islice(_WORD.finditer(text), MOST_WORDS_IN_A_CUE + 1)]
    if len(cuts) > MOST_WORDS_IN_A_CUE:
        raise FileError(f"has more than {MOST_WORDS_IN_A_CUE:,} words under one pair of times")
    return [Word(text[a:b]) for a, b in pairwise([0, *cuts[:-1], len(text)])] if cuts else []


def ends_sentence(text: str) -> bool:
    return text.rstrip().rstrip(_CLOSING_MARKS).endswith(_FULL_STOPS)


def join(texts: Iterable[str]) -> str:
    """With a space between them, unless their script has none."""
    return _SPACE_IN_UNSPACED.sub("", "\n".join(texts)).replace("\n", " ")


def found_cuts(text: str, words: list[Word]) -> list[int] | None:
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
        end + len(re.split(r"\s", text[end:then], maxsplit=1)[0])
        for (_, end), then in zip(spans, nexts, strict=True)
    ]


def _even_cuts(text: str, count: int) -> list[int]:
    ends = [0, *accumulate(len(word.text) for word in split(text))]
    return [ends[round((len(ends) - 1) * (number + 1) / count)] for number in range(count)]
