"""The JSON of Whisper's implementations, read and written back in its own shape with every other field."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import Any

from pysubs2.formats.subrip import SubripFormat

from talkstick.errors import FileError
from talkstick.formats.transcripts.model import UNSPACED, Json, Passage, Segment, Word

# openai-whisper, faster-whisper and whisperX; whisper.cpp; the Transformers pipeline.
SEGMENT_KEYS = ("segments", "transcription", "chunks")
# Where whisperX, and OpenAI's service, list all the words.
ALL_WORDS_KEYS = ("word_segments", "words")
# They describe a whole segment, so they stay with its first part.
UNDIVIDED_KEYS = ("tokens", "chars")
# Older releases of faster-whisper have words as named tuples, which become lists.
WORD_FIELDS = ("start", "end", "word", "probability")
LATEST_SECONDS = 100 * 3600

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]")
_OPENS_WORD = re.compile(rf"[\s{UNSPACED}]")


class WhisperJson:
    """Raises FileError, without the file's name, for anything else."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._top: Json = document if isinstance(document, dict) else {"segments": document}
        key = next((key for key in SEGMENT_KEYS if isinstance(self._top.get(key), list)), None)
        if key is None:
            raise FileError(f"is JSON, but not Whisper's: it has no list named {' or '.join(SEGMENT_KEYS)}")
        self._entries: list[Json] = _objects(self._top[key], key)
        self._loose = self._loose_words()
        self.segments = [self._segment(number, entry) for number, entry in enumerate(self._entries)]

    @classmethod
    def parse(cls, text: str) -> "WhisperJson":
        try:
            return cls(json.loads(text))
        except RecursionError:
            raise FileError("is JSON that is nested too deeply to be a transcript") from None
        except ValueError as error:
            raise FileError(f"is not valid JSON ({error})") from error

    def render(self, names: Mapping[str, str]) -> str:
        """Call it once, when the words have their speakers."""
        entries = []
        for segment in self.segments:
            passages = list(segment.passages())
            for passage in passages:
                entry = segment.entry if len(passages) == 1 else _part(segment, passage)
                for each in entry, *(each for word in passage.words for each in word.entries):
                    _mark(each, passage.speaker, names)
                entries.append(entry)
        if len(entries) > len(self._entries) and isinstance(first := entries[0].get("id"), int):
            for number, entry in enumerate(entries, first):
                entry["id"] = number
        self._entries[:] = entries
        if "word_segments" in self._top and not self._loose:
            self._top["word_segments"] = [word for entry in entries for word in entry.get("words") or ()]
        text = json.dumps(self._document, ensure_ascii=False)
        # whisper.cpp cuts tokens inside a character, which leaves bytes that are no text.
        return re.sub("[\ud800-\udfff]", "\ufffd", text) + "\n"

    def _loose_words(self) -> dict[int, list[Word]]:
        """Words that are listed only beside the segments, by the segment in which each lies."""
        key = next((key for key in ALL_WORDS_KEYS if self._top.get(key)), None)
        if key is None or any(entry.get("words") for entry in self._entries):
            return {}
        starts = [_span(entry, f"segment {n + 1}")[0] or 0.0 for n, entry in enumerate(self._entries)]
        loose: dict[int, list[Word]] = {}
        number = 0
        for word in _words(self._top[key], key):
            if word.timed:
                number = max(number, bisect_right(starts, (word.start + word.end) / 2) - 1)
            loose.setdefault(number, []).append(word)
        return loose

    def _segment(self, number: int, entry: Json) -> Segment:
        place = f"segment {number + 1}"
        if "offsets" in entry:
            words = _token_words(entry.get("tokens") or [], place)
        else:
            words = self._loose.get(number) or _words(entry.get("words") or [], f"{place}: words")
        timed, (start, end) = [word for word in words if word.timed], _span(entry, place)
        if start is None and not timed:
            raise FileError(f"{place} has no start time")
        start = timed[0].start if start is None else start
        if end is None:  # as when the sound ends in mid-sentence
            end = timed[-1].end if timed else start
        text = entry.get("text", " ".join(word.text.strip() for word in words) if words else None)
        if not isinstance(text, str):
            raise FileError(f"{place} has no text")
        segment = Segment.of(start, max(start, end), text, words)
        segment.entry = entry
        return segment


def from_segments(segments: Sequence[Segment]) -> WhisperJson:
    """Subtitles in the shape of openai-whisper's JSON."""
    made = WhisperJson({"segments": []})
    for segment in segments:
        segment.entry = {
            "start": segment.start,
            "end": segment.end,
            "text": "".join(w.text for w in segment.words),
        }
    made.segments = list(segments)
    return made


def _objects(entries: Any, place: str) -> list[Json]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise FileError(f"{place} is not a list of objects")
    return entries


def _words(entries: Any, place: str) -> list[Word]:
    if isinstance(entries, list):
        entries[:] = [dict(zip(WORD_FIELDS, e, strict=False)) if isinstance(e, list) else e for e in entries]
    return [_word(entry, entry.get("word", entry.get("text")), place) for entry in _objects(entries, place)]


def _word(entry: Json, text: object, place: str) -> Word:
    if not isinstance(text, str):
        raise FileError(f"{place}: a word has no text")
    start, end = _span(entry, place)
    if start is None or end is None:  # whisperX cannot time numerals.
        return Word(text, entries=[entry])
    return Word(text, start, max(start, end), True, [entry])


def _token_words(tokens: Any, place: str) -> list[Word]:
    """whisper.cpp lists parts of words, among marks such as [_BEG_]."""
    words: list[Word] = []
    for entry in _objects(tokens, f"{place}: tokens"):
        token = _word(entry, entry.get("text"), place)
        if _SPECIAL_TOKEN.fullmatch(token.text):
            token = Word("", entries=[entry])
        if not words or (words[-1].text and _OPENS_WORD.match(token.text)):
            words.append(token)
            continue
        word = words[-1]
        word.entries.append(entry)
        # Punctuation is given the time of the pause after it.
        if token.timed and not (word.timed and re.fullmatch(r"[^\w\udc80-\udcff]+", token.text)):
            word.start, word.timed = word.start if word.timed else token.start, True
            word.end = max(word.start, token.end)
        word.text += token.text
    for word in words:
        word.text = re.sub("[\ud800-\udc7f\udd00-\udfff]", "", word.text)
        word.text = word.text.encode(errors="surrogateescape").decode(errors="ignore")
    return words


def _span(entry: Json, place: str) -> tuple[float | None, float | None]:
    match entry:
        case {"offsets": {"from": start, "to": end}}:
            unit = 1000
        case {"timestamp": [start, end]}:
            unit = 1
        case _:
            start, end, unit = entry.get("start"), entry.get("end"), 1
    return _seconds(start, unit, place), _seconds(end, unit, place)


def _seconds(value: object, unit: int, place: str) -> float | None:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return None
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not abs(value) < LATEST_SECONDS * unit
    ):
        raise FileError(f"{place}: {json.dumps(value)[:40]} is not a time, which is a number under 100 hours")
    return value / unit


def _part(segment: Segment, passage: Passage) -> Json:
    whole = segment.entry
    text = passage.text if str(whole.get("text"))[:1].isspace() else passage.text.strip()
    part = whole | {"text": text}
    if passage.words[0] is not segment.words[0]:
        part |= {key: [] for key in UNDIVIDED_KEYS if whole.get(key)}
    entries = [entry for word in passage.words for entry in word.entries]
    if "offsets" in whole:
        times = {"from": round(1000 * passage.start), "to": round(1000 * passage.end)}
        part |= {
            "offsets": times,
            "timestamps": {k: SubripFormat.ms_to_timestamp(ms) for k, ms in times.items()},
        }
    elif "timestamp" in whole:
        part["timestamp"] = [passage.start, passage.end]
    else:
        part |= {"start": passage.start, "end": passage.end}
    if whole.get(key := "tokens" if "offsets" in whole else "words"):
        part[key] = entries
    return part


def _mark(entry: Json, speaker: str, names: Mapping[str, str]) -> None:
    entry["speaker"] = speaker
    if speaker in names:
        entry["name"] = names[speaker]
    else:
        entry.pop("name", None)
