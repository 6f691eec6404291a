"""The JSON of Whisper's implementations, read and written back in its own shape with every other field."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

from talkstick.errors import FileError
from talkstick.formats.labels import timestamp
from talkstick.formats.text import check_json_size
from talkstick.formats.transcripts.model import (
    LATEST_SECONDS,
    MOST_CUES,
    PAUSE_SECONDS,
    UNSPACED,
    Cue,
    Json,
    Passage,
    Word,
    ends_sentence,
    found_cuts,
)

# openai-whisper, faster-whisper and whisperX; whisper.cpp; the Transformers pipeline.
SEGMENT_KEYS = ("segments", "transcription", "chunks")
# Where whisperX, and OpenAI's service, list all the words.
ALL_WORDS_KEYS = ("word_segments", "words")
# They describe a whole segment, so they stay with its first part.
UNDIVIDED_KEYS = ("tokens", "chars")
# Older releases of faster-whisper have words as named tuples, which become lists.
WORD_FIELDS = ("start", "end", "word", "probability")
# Whisper hears this much at a time, so no segment is longer.
WINDOW_SECONDS = 30.0
# A segment without an end lasts no longer than its text takes the slowest speaker.
SLOWEST_CHARACTER_SECONDS = 0.4
# Where only words are listed, a silence this long ends a segment.
SEGMENT_PAUSE_SECONDS = 1.0

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]")
_OPENS_WORD = re.compile(rf"[\s{UNSPACED}]")


class WhisperJson:
    """`cues` are its segments, in the file's order. Raises FileError, without the file's name."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._top: Json = document if isinstance(document, dict) else {"segments": document}
        key = next((key for key in SEGMENT_KEYS if isinstance(self._top.get(key), list)), None)
        self._entries: list[Json] = _objects(self._top[key], key) if key else []
        if len(self._entries) > MOST_CUES:
            raise FileError(f"has more than {MOST_CUES:,} segments")
        loose = self._loose_words()
        self._has_loose_words = bool(loose)
        if loose and not self._entries:
            self.cues = _cues_of(loose, self._top.get("text"))
            self._entries += [{"start": cue.start, "end": cue.end, "text": cue.text} for cue in self.cues]
            self._top[key or "segments"] = self._entries
        elif not self._entries and str(self._top.get("text") or "").strip():
            raise FileError("is not Whisper's JSON with times: it has text, but lists no segments or words")
        elif key is None and self._top.get("words") != []:
            raise FileError(f"is JSON, but not Whisper's: it has no list named {' or '.join(SEGMENT_KEYS)}")
        else:
            self.cues = self._read_segments(loose)

    @classmethod
    def parse(cls, text: str) -> "WhisperJson":
        check_json_size(text)
        try:
            return cls(json.loads(text))
        except RecursionError:
            raise FileError("is JSON that is nested too deeply to be a transcript") from None
        except ValueError as error:
            raise FileError(f"is not valid JSON ({error})") from error

    def render(self, names: Mapping[str, str]) -> str:
        """Call it once, when the cues have their passages."""
        entries = []
        for whole, cue in zip(self._entries, self.cues, strict=True):
            for number, passage in enumerate(cue.passages):
                entry = whole if len(cue.passages) == 1 else _part(whole, passage, first=not number)
                for each in entry, *passage.entries:
                    mark(each, passage.speaker, names.get(passage.speaker))
                entries.append(entry)
        if len(entries) > len(self._entries) and isinstance(first := entries[0].get("id"), int):
            for number, entry in enumerate(entries, first):
                entry["id"] = number
        self._entries[:] = entries
        if "word_segments" in self._top and not self._has_loose_words:
            self._top["word_segments"] = [word for entry in entries for word in entry.get("words") or ()]
        return dumps(self._document)

    def _loose_words(self) -> list[Word]:
        """The words that are listed only beside the segments."""
        key = next((key for key in ALL_WORDS_KEYS if self._top.get(key)), None)
        if key is None or any(entry.get("words") for entry in self._entries):
            return []
        return _words(self._top[key], key)

    def _read_segments(self, loose: list[Word]) -> list[Cue]:
        spans = [_span(entry, f"segment {number}") for number, entry in enumerate(self._entries, 1)]
        starts = sorted((start, index) for index, (start, _) in enumerate(spans) if start is not None)
        listed: dict[int, list[Word]] = {}
        index = starts[0][1] if starts else 0
        for word in loose:
            if word.timed and starts:
                found = bisect_right(starts, (word.start + word.end) / 2, key=lambda each: each[0])
                index = starts[max(0, found - 1)][1]
            listed.setdefault(index, []).append(word)
        cues = [_cue(entry, listed.get(n), f"segment {n + 1}") for n, entry in enumerate(self._entries)]
        if any("offsets" in entry for entry in self._entries):
            _drop_times_without_pauses(cues)
        _close_open_ends(cues)
        return cues


def dumps(document: object) -> str:
    # whisper.cpp cuts tokens inside a character, which leaves bytes that are no text.
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(document, ensure_ascii=False)) + "\n"


def mark(entry: Json, speaker: str, name: str | None) -> Json:
    entry["speaker"] = speaker
    if name:
        entry["name"] = name
    else:
        entry.pop("name", None)
    return entry


def _cue(entry: Json, loose: list[Word] | None, place: str) -> Cue:
    """Its end is infinite if it has none."""
    if "offsets" in entry:
        words = _token_words(entry.get("tokens") or [], place)
    else:
        words = loose or _words(entry.get("words") or [], f"{place}: words")
    timed, (start, end) = [word for word in words if word.timed], _span(entry, place)
    if start is None and not timed:
        raise FileError(f"{place} has no start time")
    start = timed[0].start if start is None else start
    if end is None:
        end = timed[-1].end if timed else math.inf
    text = entry.get("text", entry.get("word"))
    if words and text in (None, "") and "offsets" not in entry:
        text = " ".join(word.text.strip() for word in words)
    if not isinstance(text, str):
        raise FileError(f"{place} has no text")
    return Cue(start, end, text, words or ())


def _close_open_ends(cues: list[Cue]) -> None:
    """Transformers gives a segment no end if the sound, or Whisper's window, ends in mid-sentence."""
    starts = [*sorted(cue.start for cue in cues), math.inf]
    for cue in cues:
        if cue.end == math.inf:
            longest = min(WINDOW_SECONDS, SLOWEST_CHARACTER_SECONDS * len(cue.text))
            cue.end = min(round(cue.start + longest, 3), starts[bisect_right(starts, cue.start)])


def _drop_times_without_pauses(cues: list[Cue]) -> None:
    """With `--vad`, whisper.cpp times segments on the recording, but tokens on the sound without its pauses.

    The tokens fall further behind with each pause, so the last segment shows whether that was done.
    """
    leads = [
        cue.start - word.start for cue in cues if (word := next((w for w in cue.listed if w.timed), None))
    ]
    if leads and leads[-1] > PAUSE_SECONDS:
        for cue in cues:
            for word in cue.listed:
                word.timed = False


def _cues_of(words: list[Word], text: object) -> list[Cue]:
    """Segments for a transcript that lists only words. Its whole `text` may add their punctuation."""
    if not all(word.timed for word in words):
        raise FileError("has no segments, and not all of its words have times")
    words.sort(key=lambda word: word.start)
    if not isinstance(text, str) or not found_cuts(text, words):
        text = " ".join(word.text.strip() for word in words)
    groups = [[words[0]]]
    for before, word in pairwise(Cue(words[0].start, words[-1].end, text, words).words()):
        paused = word.start - before.end >= SEGMENT_PAUSE_SECONDS
        if paused or ends_sentence(before.text) or word.end - groups[-1][0].start > WINDOW_SECONDS:
            groups.append([])
        groups[-1].append(word)
    return [Cue(each[0].start, each[-1].end, "".join(w.text for w in each).strip(), each) for each in groups]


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
        return Word(text, entries=(entry,))
    return Word(text, start, max(start, end), True, (entry,))


def _token_words(tokens: Any, place: str) -> list[Word]:
    """whisper.cpp lists parts of words, among marks such as [_BEG_]."""
    words: list[Word] = []
    for entry in _objects(tokens, f"{place}: tokens"):
        token = _word(entry, entry.get("text"), place)
        if _SPECIAL_TOKEN.fullmatch(token.text):
            token = Word("", entries=(entry,))
        if not words or (words[-1].text and _OPENS_WORD.match(token.text)):
            words.append(token)
            continue
        word = words[-1]
        word.entries += (entry,)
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


def _part(whole: Json, passage: Passage, *, first: bool) -> Json:
    text = passage.text if str(whole.get("text"))[:1].isspace() else passage.text.strip()
    part = whole | {"text": text}
    if not first:
        part |= {key: [] for key in UNDIVIDED_KEYS if whole.get(key)}
    if "offsets" in whole:
        times = {"from": round(1000 * passage.start), "to": round(1000 * passage.end)}
        part |= {
            "offsets": times,
            "timestamps": {k: timestamp(ms / 1000, ",") for k, ms in times.items()},
        }
    elif "timestamp" in whole:
        part["timestamp"] = [passage.start, passage.end]
    else:
        part |= {"start": passage.start, "end": passage.end}
    if whole.get(key := "tokens" if "offsets" in whole else "words"):
        part[key] = list(passage.entries)
    return part
