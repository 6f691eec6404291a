"""Gives each word a speaker: the one who talks during it, unless that would break a sentence on weak grounds.

A word scores the share of its time that a speaker covers, and each change of speaker has a price. The best
sequence is found by dynamic programming, in time that grows with the number of words.
"""

from collections.abc import Iterable
from itertools import groupby, pairwise

from talkstick.formats.transcripts.model import PAUSE_SECONDS, Cue, Word, ends_sentence
from talkstick.formats.transcripts.speech import Speech
from talkstick_protocol import UNKNOWN

# Whisper's word times are a few tenths off, and a word after a pause often takes the pause in.
REACH_SECONDS = 1.0
# Times that were estimated from the text can be off by more, though not beyond their cue.
ESTIMATED_REACH_SECONDS = 3.0
WORD_SECONDS = (0.1, 2.0)
NEARNESS_SCORE = 0.1
# In words. Where times are known, one word that is wholly someone else's pays for two changes.
BETWEEN_SENTENCES_PRICE = 0.02
TIMED_PRICE = 0.45
ESTIMATED_PRICE = 1.5
# Words are held only while they are decided, about this many at a time.
BATCH_WORDS = 20_000


def assign(cues: Iterable[Cue], speech: Speech) -> None:
    """Sets the `passages` of cues that are in order of time."""
    batch: list[tuple[Cue, list[Word]]] = []
    count = 0
    for cue in cues:
        if count >= BATCH_WORDS and not cue.continues:
            _assign_batch(batch, speech)
            batch, count = [], 0
        batch.append((cue, words := _as_one_word(cue, speech) or cue.words()))
        count += len(words)
    _assign_batch(batch, speech)


def _as_one_word(cue: Cue, speech: Speech) -> list[Word]:
    """Most cues lie in one person's speech, and their words need no deciding one by one."""
    if cue.listed or not cue.text or cue.continues:
        return []
    near = {speakers for _, _, speakers in speech.between(cue.start - REACH_SECONDS, cue.end + REACH_SECONDS)}
    if (
        len(near) != 1
        or len(near.pop()) != 1
        or not (inside := next(speech.between(cue.start, cue.end), None))
    ):
        return []
    return [Word(cue.text, max(cue.start, inside[0]), min(cue.end, inside[1]), timed=True)]


def _assign_batch(batch: list[tuple[Cue, list[Word]]], speech: Speech) -> None:
    deciding: list[tuple[Word, Cue]] = []
    prices: list[float] = []
    before: list[Word] = []
    for cue, words in batch:
        _estimate_times(cue, words, speech)
        if not cue.continues:
            deciding.append((words[0], cue))
            # Where each cue is one word, its times are that word's, and its end means nothing.
            one_each = len(before) == len(words) == 1
            prices.append(_price(before[0], words[0], timed=True) if one_each else BETWEEN_SENTENCES_PRICE)
        deciding += [(word, cue) for word in words[1:]]
        prices += [_price(one, other, timed=one.timed and other.timed) for one, other in pairwise(words)]
        before = words
    _choose_speakers(deciding, prices, speech)
    latest = UNKNOWN
    for cue, words in batch:
        if cue.continues:
            words[0].speaker = latest
        _complete_sentences(words)
        cue.passages = tuple(cue.cut(words))
        latest = words[-1].speaker if cue.text else latest


def _choose_speakers(words: list[tuple[Word, Cue]], prices: list[float], speech: Speech) -> None:
    """`prices` are those of a change of speaker before each word."""
    totals, steps = {UNKNOWN: 0.0}, []
    for (word, cue), price in zip(words, prices, strict=True):
        best = max(totals, key=totals.__getitem__)
        changed = totals[best] - price
        scores = _scores(word, cue, speech)
        steps.append((best, tuple(each for each in scores if each in totals and totals[each] >= changed)))
        totals = {each: score + max(totals.get(each, changed), changed) for each, score in scores.items()}
    speaker = max(totals, key=totals.__getitem__)
    for (word, _), (best, went_on) in zip(reversed(words), reversed(steps), strict=True):
        word.speaker = speaker
        speaker = speaker if speaker in went_on else best


def _scores(word: Word, cue: Cue, speech: Speech) -> dict[str, float]:
    shortest, longest = WORD_SECONDS
    padding = max(0.0, shortest - (word.end - word.start)) / 2
    start, end = max(word.start - padding, word.end - longest), word.end + padding
    covered: dict[str, float] = {}
    nearness: dict[str, float] = {}
    earliest, latest = start - REACH_SECONDS, end + REACH_SECONDS
    if not word.timed:
        earliest = min(earliest, max(cue.start, start - ESTIMATED_REACH_SECONDS))
        latest = max(latest, min(cue.end, end + ESTIMATED_REACH_SECONDS))
    for first, last, speakers in speech.between(earliest, latest):
        shared = min(end, last) - max(start, first)  # Below zero, it is the distance.
        for speaker in speakers:
            covered[speaker] = covered.get(speaker, 0.0) + max(shared, 0.0) / (end - start)
            nearness[speaker] = max(nearness.get(speaker, 0.0), 1 + min(shared, 0.0) / REACH_SECONDS)
    return {each: covered[each] + NEARNESS_SCORE * nearness[each] for each in covered} or {UNKNOWN: 0.0}


def _price(before: Word, word: Word, *, timed: bool) -> float:
    """Of a change of speaker between these two."""
    if ends_sentence(before.text) or (timed and word.start - before.end >= PAUSE_SECONDS):
        return BETWEEN_SENTENCES_PRICE
    return TIMED_PRICE if timed else ESTIMATED_PRICE


def _complete_sentences(words: list[Word]) -> None:
    """Words in which the record heard nobody go to whoever says the rest of their sentence."""
    for order in words, words[::-1]:
        for placed, word in pairwise(order):
            earlier = placed if order is words else word
            if word.speaker == UNKNOWN and not ends_sentence(earlier.text):
                word.speaker = placed.speaker


def _estimate_times(cue: Cue, words: list[Word], speech: Speech) -> None:
    runs = [list(run) for _, run in groupby(words, lambda word: word.timed)]
    for number, run in enumerate(runs):
        if not run[0].timed:
            start = runs[number - 1][-1].end if number else cue.start
            end = runs[number + 1][0].start if number + 1 < len(runs) else cue.end
            spread(run, start, max(start, end), speech)


def spread(words: list[Word], start: float, end: float, speech: Speech) -> None:
    """Times the words by their lengths, over the record's speech in this time or, without any, all of it."""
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
