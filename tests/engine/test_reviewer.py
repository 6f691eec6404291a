"""The reviewer on made-up voices: a direction each, plus noise."""

import numpy as np
import pytest

from talkstick.engine.clustering import bank, reviewer
from talkstick.engine.clustering.clustering import Quota
from talkstick.engine.clustering.ids import Ids
from talkstick.engine.clustering.priors import priors_for
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.kernels.evidence import DIMENSIONS, TICKS, gather

LENGTH = 15


class Room:
    def __init__(self, calibration, seed=0, limit=None):
        self.rng, self.now, self.limit = np.random.default_rng(seed), 0, limit
        self.ids, self.merges = Ids(), []
        self.reviewer = reviewer.Reviewer(
            calibration, priors_for(has_voice=False, has_segmentation=False), self.ids
        )

    def voice(self):
        return self.rng.normal(0, 0.7, DIMENSIONS)

    def say(self, voice, segments, speech=1.0):
        """Returns the id that fits the last segment best."""
        for number in range(segments):
            vectors = (voice + self.rng.normal(0, 5**0.5, (LENGTH, DIMENSIONS))).astype(np.float32)
            evidence = gather(vectors, np.full(LENGTH, speech, np.float32), np.zeros((LENGTH, 2), np.float32))
            segment = Segment(
                self.now + np.arange(LENGTH), vectors, evidence, (1,) * (number > 0), np.zeros(0, np.float32)
            )
            self.speakers = self.reviewer.review(segment, self.limit and Quota(self.limit))
            self.merges += self.speakers.merges
            self.now += LENGTH
        return int(self.speakers.ids[self.speakers.llrs[-1].argmax()]) if len(self.speakers.ids) else None


@pytest.fixture
def room(built_in):
    return Room(built_in.calibration)


@pytest.mark.parametrize("seed", range(4))
def test_everyone_gets_one_id_and_keeps_it_while_the_bank_stays_bounded(built_in, seed):
    room = Room(built_in.calibration, seed)
    voices = [room.voice() for _ in range(2 + 2 * seed)]
    first = [room.say(voice, 5) for voice in voices]
    room.say(voices[0], 3 * bank.ROWS)
    assert [room.say(voice, 2) for voice in voices] == first == room.speakers.ids.tolist()
    assert len(room.reviewer._bank.owners) == bank.ROWS


def test_doubtful_speech_makes_no_speaker(room):
    assert room.say(room.voice(), 20, speech=0.6) is None


def test_a_mistake_of_the_first_minute_heals_and_the_first_speaker_keeps_the_id(room):
    voices, room.limit = [room.voice(), room.voice()], 1
    assert [room.say(voice, count) for voice, count in zip(voices, (20, 12), strict=True)] == [1, 1]
    room.limit = None
    assert [room.say(voice, 1) for voice in voices] == [1, 2]


def test_two_ids_of_one_voice_end_in_one_merge(room):
    voice = room.voice()
    room.say(voice, 16)
    kept = room.reviewer._bank
    kept.owners[:5] = room.ids.new()
    room.say(voice, 3)
    assert (room.merges, room.speakers.ids.tolist()) == ([(2, 1)], [1])


def test_two_ids_that_users_keep_apart_are_not_merged_inside_the_engine(room):
    voice = room.voice()
    room.say(voice, 16)
    kept = room.reviewer._bank
    kept.owners[:5] = room.ids.new()
    room.ids.apart = {frozenset((1, 2))}
    room.say(voice, 3)
    assert (room.merges, room.speakers.ids.tolist()) == ([], [1, 2])


def test_an_id_whose_speech_goes_to_nobody_is_kept_and_not_merged_into_nobody(room, monkeypatch):
    voices = [room.voice(), room.voice()]
    assert [room.say(voice, 5) for voice in voices] == [1, 2]
    monkeypatch.setattr(reviewer, "regroup", lambda held, *_: np.where(held.owners == 2, bank.NOBODY, 1))
    room.say(voices[0], 1)
    assert (room.merges, room.speakers.ids.tolist()) == ([], [1, 2])


def test_a_segment_is_no_evidence_for_the_speaker_that_it_was_given_to(room):
    room.limit = 1
    room.say(room.voice(), 2)
    room.say(room.voice(), 1)
    assert room.speakers.llrs[-1, 0] < -3


def test_at_the_limit_a_newcomer_takes_nothing_from_those_who_are_known(built_in):
    room = Room(built_in.calibration, limit=2)
    voices = [room.voice() for _ in range(3)]
    known = [room.say(voice, 150) for voice in voices[:2]]
    room.say(voices[2], 10)
    assert [room.say(voice, 1) for voice in voices[:2]] == known == room.speakers.ids.tolist()
    assert room.speakers.totals[:, TICKS].min() >= 150 * LENGTH


def test_beyond_its_capacity_it_forgets_the_quietest_and_reuses_no_id(room, monkeypatch):
    monkeypatch.setattr(reviewer, "MOST_SPEAKERS", 2)
    voices = [room.voice() for _ in range(3)]
    assert [room.say(voice, count) for voice, count in zip(voices, (3, 40, 40), strict=True)] == [1, 2, 3]
    assert room.speakers.ids.tolist() == [2, 3]


def test_voices_that_a_user_has_merged_stay_one_person(room):
    voices = [room.voice(), room.voice()]
    assert [room.say(voice, 8) for voice in voices] == [1, 2]
    room.reviewer.merge(1, 2)
    assert [room.say(voice, 70) for voice in voices * 2] == [2] * 4
    assert room.speakers.ids.tolist() == [2]


def test_speech_that_a_user_gives_to_someone_new_teaches_that_voice(room):
    first = room.voice()
    twin = first + 0.45 * room.voice()
    assert [room.say(voice, 10) for voice in (first, twin)] == [1, 1]
    new = room.ids.number("A")
    room.reviewer.assign(range(10 * LENGTH, 20 * LENGTH), new)
    for _ in range(3):
        room.say(first, 10), room.say(twin, 10)
    assert room.speakers.ids.tolist() == [1, new]
    assert room.speakers.totals[:, TICKS].min() > 30 * LENGTH
