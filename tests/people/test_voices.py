"""Enrolment and naming with the real models, in both configurations."""

import numpy as np
import pytest

from bench.measures.names import naming
from bench.measures.timelines import fold
from bench.simulation.enrolments import Trials
from talkstick.engine.interface import SAMPLE_RATE, Method, Name
from talkstick.errors import FileError
from talkstick.library.engines import create_engine
from talkstick.people.store import PeopleStore
from talkstick.people.voices import enrol, voiceprints


@pytest.fixture
def store(tmp_path):
    return PeopleStore(tmp_path / "people.sqlite3")


@pytest.fixture(scope="module")
def meeting(corpus):
    """Three people at a table. Two of them have enrolled, with other words in another room."""
    return next(Trials(corpus, 125).simulated(size=3))


def test_two_enrolled_people_get_their_names_and_the_guest_none(models, built_in, store, meeting):
    # Enrolled with the built-in models, so that the networks also have to rebuild the voiceprints.
    for name, sample in meeting.enrolled.items():
        enrol(store, built_in, name, sample())
    engine = create_engine(models, Method.DEFAULT)
    engine.recognise(voiceprints(store, models))
    decisions = engine.feed(meeting.sound) + engine.finish()

    roster = fold(decisions, meeting.reference.seconds).roster()
    assert len(meeting.enrolled) == 2
    assert sorted(entry.name or "" for entry in roster) == ["", *sorted(meeting.enrolled)]
    score = naming(decisions, meeting.reference, meeting.enrolled, None)
    assert score.right_share > 0.8
    assert score.guests > 15
    assert score.guest_share < 0.05  # The ends of turns spill over.
    named = {decision.speaker for decision in decisions if isinstance(decision, Name) and decision.name}
    assert not named & {entry.speaker for entry in roster if entry.name is None}


def test_unfit_samples_are_refused_with_the_reason(models, store, talkers):
    one, other = talkers["ljspeech"], talkers["john"]
    hiss = np.random.default_rng(0).normal(0, 0.002, 15 * SAMPLE_RATE).astype(np.float32)
    for samples, reason in [
        (one[:0], "short"),
        (one[: 2 * SAMPLE_RATE], "short"),
        (0 * hiss, "silent"),
        (hiss, "silent|no speech"),
        (np.concatenate([one[: 8 * SAMPLE_RATE], other[: 8 * SAMPLE_RATE]]), "two|more than one"),
        (np.tile(one, 4), "longer than 60 s"),
    ]:
        with pytest.raises(FileError, match=reason):
            enrol(store, models, "Maria", samples)
    assert not store.path.exists()


def test_a_refused_replacement_keeps_the_old_sample(built_in, store, talkers):
    enrol(store, built_in, "Maria", talkers["ljspeech"])
    before = store.people()
    with pytest.raises(FileError):
        enrol(store, built_in, "Maria", talkers["ljspeech"][:SAMPLE_RATE], replace=True)
    assert store.people() == before


def test_one_voice_under_two_names_is_pointed_out(models, store, talkers):
    assert enrol(store, models, "Maria", talkers["ljspeech"]).sounds_like is None
    assert enrol(store, models, "John", talkers["john"]).sounds_like is None
    assert enrol(store, models, "Maria", talkers["ljspeech"], replace=True).sounds_like is None
    again = enrol(store, models, "Mary", talkers["ljspeech"][SAMPLE_RATE:])
    assert (again.sounds_like, "sounds like Maria" in again.message) == ("Maria", True)
