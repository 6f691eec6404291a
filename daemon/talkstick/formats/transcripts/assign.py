"""Gives each word a speaker: the one who talks during it, unless that would break a sentence on weak grounds.

A word scores the share of its time that a speaker covers, and each change of speaker has a price. The best
sequence is found by dynamic programming, in time that grows with the number of words.
"""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from talkstick.formats.transcripts.model import Segment, Word
from talkstick.formats.transcripts.speech import Speech
from talkstick_protocol import UNKNOWN

# Whisper's word times are a few tenths off, and a word after a pause often takes the pause in.
REACH_SECONDS = 1.0
WORD_SECONDS = (0.1, 2.0)
PAUSE_SECONDS = 0.3
NEARNESS_SCORE = 0.1
# In words. Where times are known, one word that is wholly someone else's pays for two changes.
BETWEEN_SENTENCES_PRICE = 0.02
TIMED_PRICE = 0.45
ESTIMATED_PRICE = 1.5

_SENTENCE_END = re.compile(r"""[.?!\u2026\u3002\uff01\uff1f\u061f\u0964]["'\u201d\u2019\u00bb)]*$""")


def assign(segments: Sequence[Segment], speech: Speech) -> None:
    """Sets every word's `speaker`, and the times of those that have none."""
    words, prices = [], []
    for segment in segments:
        _estimate_times(segment, speech)
        words += segment.words
        prices += [BETWEEN_SENTENCES_PRICE, *map(_price, segment.words, segment.words[1:])]

    totals, steps = {UNKNOWN: 0.0}, []
    for word, price in zip(words, prices, strict=True):
        best = max(totals, key=totals.__getitem__)
        changed = totals[best] - price
        scores = _scores(word, speech)
        steps.append((best, tuple(each for each in scores if each in totals and totals[each] >= changed)))
        totals = {each: score + max(totals.get(each, changed), changed) for each, score in scores.items()}
    speaker = max(totals, key=totals.__getitem__)
    for word, (best, went_on) in zip(reversed(words), reversed(steps), strict=True):
        word.speaker = speaker
        speaker = speaker if speaker in went_on else best
    for segment in segments:
        _complete_sentences(segment.words)


def _scores(word: Word, speech: Speech) -> dict[str, float]:
    shortest, longest = WORD_SECONDS
    padding = max(0.0, shortest - (word.end - word.start)) / 2
    start, end = max(word.start - padding, word.end - longest), word.end + padding
    covered: dict[str, float] = {}
    nearness: dict[str, float] = {}
    for first, last, speakers in speech.between(start - REACH_SECONDS, end + REACH_SECONDS):
        shared = min(end, last) - max(start, first)  # Below zero, it is the distance.
        for speaker in speakers:
            covered[speaker] = covered.get(speaker, 0.0) + max(shared, 0.0) / (end - start)
            nearness[speaker] = max(nearness.get(speaker, 0.0), 1 + min(shared, 0.0) / REACH_SECONDS)
    return {each: covered[each] + NEARNESS_SCORE * nearness[each] for each in covered} or {UNKNOWN: 0.0}


def _price(before: Word, word: Word) -> float:
    """Of a change of speaker between these two."""
    timed = before.timed and word.timed
    if _SENTENCE_END.search(before.text) or (timed and word.start - before.end >= PAUSE_SECONDS):
        return BETWEEN_SENTENCES_PRICE
    return TIMED_PRICE if timed else ESTIMATED_PRICE


def _complete_sentences(words: list[Word]) -> None:
    """Words in which the record heard nobody go to whoever says the rest of their sentence."""
    for order in words, words[::-1]:
        for placed, word in pairwise(order):
            earlier = placed if order is words else word
            if word.speaker == UNKNOWN and not _SENTENCE_END.search(earlier.text):
                word.speaker = placed.speaker


def _estimate_times(segment: Segment, speech: Speech) -> None:
    runs = [list(run) for _, run in groupby(segment.words, lambda word: word.timed)]
    for number, run in enumerate(runs):
        if not run[0].timed:
            start = runs[number - 1][-1].end if number else segment.start
            end = runs[number + 1][0].start if number + 1 < len(runs) else segment.end
            _spread(run, start, max(start, end), speech)


def _spread(words: list[Word], start: float, end: float, speech: Speech) -> None:
    """By their lengths, over the speech that the record has in this time; without any, over all of it."""
    first, last = speech.spoken_by(start), speech.spoken_by(end)
    in_speech = last - first >= WORD_SECONDS[0]
    if not in_speech:
        first, last = start, end
    pace = (last - first) / sum(len(word.text.strip()) + 1 for word in words)
    for word in words:
        word.start, word.end = first, (first := first + pace * (len(word.text.strip()) + 1))
        if in_speech:
            word.start = speech.time_of(word.start, after_pause=True)
            word.end = speech.time_of(word.end, after_pause=False)
        word.start, word.end = (round(min(max(time, start), end), 3) for time in (word.start, word.end))
