"""A sample must be one person's."""

import pytest

from bench.simulation import room_cases
from talkstick.audio.files import read_all
from talkstick.errors import FileError
from talkstick.people.enrolment import voiceprint
from talkstick.people.store import PeopleStore
from talkstick.people.voices import enrol


@pytest.mark.parametrize("name", room_cases.NAMES["two-voices"])
def test_two_people_who_speak_in_turn_are_refused(models, corpus, tmp_path, name):
    store, sample = PeopleStore(tmp_path / "people"), read_all(room_cases.recording(corpus, name).audio)
    with pytest.raises(FileError, match="two people"):
        enrol(store, models, "Maria", sample)
    assert not store.people()


def test_one_person_in_a_room_is_accepted(built_in, corpus):
    samples = [read_all(path) for path in sorted((corpus / "enrol").iterdir())]
    assert len([voiceprint(built_in, sample, fresh=True) for sample in samples]) == 6


def test_a_stored_sample_is_not_given_up_on_a_doubt(built_in, corpus):
    doubtful = read_all(room_cases.recording(corpus, "two-voices-2").audio)
    assert voiceprint(built_in, doubtful).wide.any()
