"""A speaker who has a name is shown only for turns that have been verified."""

import numpy as np
import pytest

from talkstick import Diarizer
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.engine.tracking.verification import unverified
from talkstick.models import adapter
from talkstick.people.enrolment import voiceprint

NONE = np.nan


def held_back(segment_llrs, *, local=None, change=None, tick_llr=0.0):
    """For each stretch of ten ticks, whether it is held back. A local speaker of -1 is silence."""
    speakers = np.column_stack(
        (np.repeat(local or [1] * len(segment_llrs), 10), np.full(10 * len(segment_llrs), -1))
    )
    changes = np.arange(len(speakers)) == change
    llrs = np.repeat(np.float32(segment_llrs), 10)
    found = unverified(speakers, speakers >= 0, changes, llrs, np.full(len(llrs), tick_llr, np.float32))
    return found[:, 0].reshape(-1, 10).all(axis=1).tolist()


def test_a_turn_waits_for_its_first_segment_and_then_goes_on_trust():
    assert held_back([NONE]) == [True]
    assert held_back([NONE, 5, NONE]) == [False, False, False]


def test_being_the_likeliest_is_not_enough():
    assert held_back([1, 1, NONE]) == [True, True, True]


def test_a_segment_that_speaks_against_them_ends_the_trust():
    assert held_back([5, 1, -1, 1, NONE]) == [False, False, True, True, True]


@pytest.mark.parametrize("other", [{"change": 10}, {"local": [1, 2]}])
def test_another_voice_needs_evidence_of_its_own(other):
    assert held_back([5, NONE], **other) == [False, True]


def test_so_does_a_turn_after_a_pause():
    assert held_back([5, NONE, NONE, NONE], local=[1, -1, -1, 1])[3]
    assert held_back([5, NONE, NONE], local=[1, -1, 1])[2]


def test_a_clear_place_verifies_at_once():
    assert held_back([NONE], tick_llr=1.0) == [False]


def test_a_newcomer_does_not_wear_a_typed_name(models, apart):
    first, second = (track[track != 0][: 7 * SAMPLE_RATE] for track in apart.T[:2])
    live = Diarizer(models=models, max_speakers=1)  # The limit leaves the newcomer no id of their own.
    live.feed(first)
    live.name("1", "Maria")
    live.feed(np.concatenate((np.zeros(SAMPLE_RATE, np.float32), second[: 2 * SAMPLE_RATE])))
    later = {turn.speakers for turn in live.timeline.turns() if turn.start > 7.5}
    assert later == {("unknown",)}


def test_typing_a_name_takes_no_earlier_speech_away(built_in, apart, monkeypatch):
    # No turn can be verified.
    monkeypatch.setattr("talkstick.engine.tracking.verification._VERIFYING_NATS", np.inf)
    live = Diarizer(models=built_in)
    live.feed(apart[:, 0][apart[:, 0] != 0][: 5 * SAMPLE_RATE])
    live.name("1", "Maria")
    live.skip(10 * SAMPLE_RATE)
    live.finish()
    assert [(entry.name, entry.seconds > 4) for entry in live.timeline.roster()] == [("Maria", True)]


def test_a_guest_who_shares_an_id_with_an_enrolled_person_does_not_share_the_name(corpus, networks):
    """A limit of one speaker forces the two into one id, and the guest speaks long enough to fit it."""
    models = adapter.load(networks, strict=True)
    own, guest = (read_all(path) for path in sorted((corpus / "enrol").iterdir())[:2])
    live = Diarizer(models=models, max_speakers=1, people={"Maria": voiceprint(models, own)})
    pause = np.zeros(SAMPLE_RATE, np.float32)
    live.feed(np.concatenate((own, pause, guest[: 10 * SAMPLE_RATE])))
    live.finish()
    (entry,) = live.timeline.roster()
    assert entry.name == "Maria"
    named = [turn for turn in live.timeline.turns() if entry.speaker in turn.speakers]
    assert max(turn.end for turn in named) < len(own) / SAMPLE_RATE + 1
    assert entry.seconds > 10
