"""The reviewer on made-up voices: a direction each, plus noise."""

import numpy as np
import pytest

from talkstick.engine.hearing.front import DIMENSIONS
from talkstick.engine.hearing.recent import KEPT_TICKS
from talkstick.engine.hearing.segments import Segment
from talkstick.engine.speakers.evidence import gather
from talkstick.engine.speakers.reviewer import Reviewer
from talkstick.engine.speakers.speakers import Speakers

TICKS = 15


class Room:
    def __init__(self, seed):
        self.rng, self.now = np.random.default_rng(seed), 0
        self.reviewer = Reviewer(Speakers(), None)
        self.bank = self.reviewer.bank

    def voice(self):
        return self.rng.normal(0, 0.7, DIMENSIONS)

    def say(self, voice, segments, sureness=4.0):
        """Returns the id that the last segment went to."""
        for _ in range(segments):
            vectors = (voice + self.rng.normal(0, 5**0.5, (TICKS, DIMENSIONS))).astype(np.float32)
            evidence = gather(vectors, np.full(TICKS, 30), None)
            list(
                self.reviewer.review(Segment(self.now, self.now + TICKS, vectors, evidence, sureness, False))
            )
            self.now += TICKS
        return self.bank.ids[self.bank.owners[-1]] if self.bank.ids else None


@pytest.mark.parametrize("seed", range(4))
def test_everyone_gets_one_id_and_keeps_it_while_the_bank_stays_bounded(seed):
    room = Room(seed)
    voices = [room.voice() for _ in range(2 + 2 * seed)]
    first = [room.say(voice, 5) for voice in voices]
    room.say(voices[0], 2 * KEPT_TICKS // TICKS)
    assert [room.say(voice, 2) for voice in voices] == first == room.bank.ids
    assert len(room.bank.owners) <= KEPT_TICKS // TICKS + 1


def test_doubtful_speech_makes_no_speaker():
    room = Room(0)
    assert room.say(room.voice(), 20, sureness=1.0) is None


@pytest.mark.parametrize("heard_at_once", [False, True])
def test_duplicates_are_merged_unless_they_were_heard_at_once(heard_at_once):
    room = Room(0)
    voice = room.voice()
    room.say(voice, 16)
    room.bank.create(np.arange(6))
    room.reviewer._teach()
    if heard_at_once:
        room.reviewer.keep_apart(1, 2)
    room.say(voice, 8)
    assert (len(room.reviewer.merges), len(room.bank.ids)) == ((0, 2) if heard_at_once else (1, 1))


def test_two_people_under_one_id_are_split():
    room = Room(0)
    voices = [room.voice(), room.voice()]
    for turn in range(6):
        room.say(voices[turn % 2], 8)
    room.bank.remove(1, heir=0)
    room.reviewer._teach()
    room.say(voices[1], 8)
    assert room.bank.ids == [1, 3]
    assert [room.say(voice, 1) for voice in voices] == [1, 3]
