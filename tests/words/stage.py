"""A meeting whose words can be read off its samples, so that a lost, doubled or broken word is seen."""

from itertools import groupby

import numpy as np

from talkstick import Diarizer
from talkstick.engine.interface import Label
from talkstick.words.interface import Words
from talkstick_protocol import Caption

RATE = 16_000
WORD, GAP = 4800, 1600  # samples
FLOOR = 2.0**-12  # the level between words
STEP = 2.0**-10  # Word n has the level n * STEP.


class Reader:
    """A recogniser. A word that was cut short gets a question mark."""

    def __init__(self):
        self.lengths = []

    def recognise(self, samples, draft=()):
        self.lengths.append(len(samples) / RATE)
        numbers = (samples[::16] // STEP).astype(int).tolist()
        runs = [(number, 16 * len(list(run))) for number, run in groupby(numbers)]
        return Words(" ".join(f"{number}{'' if count >= WORD else '?'}" for number, count in runs if number))


class Scripted:
    """An engine that gives each decision when its time has come. The room's sound is the first channel."""

    place_in_use = False

    def __init__(self, decisions):
        self._decisions, self._samples = sorted(decisions, key=lambda each: each.at), 0

    def feed(self, samples, far=None):
        self._room = samples.reshape(len(samples), -1)[:, 0]
        return self.skip(len(samples))

    def skip(self, samples):
        self._samples += samples
        due = [each for each in self._decisions if each.at <= self._samples / RATE]
        del self._decisions[: len(due)]
        return due

    def room_sound(self):
        return self._room

    def finish(self):
        return []

    def correct(self, correction):
        pass

    keep_apart = protect = correct


def quiet(seconds):
    return np.full(round(seconds * RATE), FLOOR, np.float32)


def say(sound, start, numbers):
    """Put these words into `sound`, 0.4 s for each. Returns when the last one ends."""
    for index, number in enumerate(numbers):
        first = round(start * RATE) + index * (WORD + GAP)
        sound[first : first + WORD] = number * STEP
    return (first + WORD) / RATE


def labels(*changes, late=0.3):
    """Each change is a time and those who speak from then on."""
    return [Label(round(start + late, 1), round(start, 1), tuple(who), 1.0) for start, *who in changes]


def diarizer(decisions, channels=1, recogniser=None, **options):
    return Diarizer(channels=channels, engine=Scripted(decisions), captions=recogniser or Reader(), **options)


def captions(events):
    return [event for event in events if isinstance(event, Caption)]


def minutes(live):
    return [(line.speaker, line.text) for line in live.timeline.captions()]


def text(numbers):
    return " ".join(map(str, numbers))
