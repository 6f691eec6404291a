"""The id for a voice that can be nobody who is known."""

import pytest

from talkstick.engine.clustering.ids import STRANGER, Ids
from talkstick.engine.frontend.recent import Recent
from talkstick.engine.tracking.provisional import ProvisionalId


class Room:
    def __init__(self):
        self.ids, self.recent = Ids(), Recent(1)
        self.provisional = ProvisionalId(self.ids)
        self.has_room = True

    def hear(self, ticks, local_speakers, known, speech=1.0):
        for _ in range(ticks):
            recent = self.recent
            recent.advance(1)
            for track, value in (
                (recent.speech, speech),
                (recent.segmented, True),
                (recent.local_speakers, local_speakers),
            ):
                track.span(recent.now - 1)[0] = value
            self.provisional.update(recent, known, has_room=self.has_room)
        return self.provisional.speaker


@pytest.fixture
def room():
    return Room()


def test_the_first_voice_gets_the_id_that_its_speaker_then_keeps(room):
    assert room.hear(30, (1, 0), known=0, speech=0.7) == STRANGER
    assert room.hear(8, (1, 0), known=0) == 1
    assert (room.provisional.take(), room.provisional.speaker, room.provisional.take()) == (1, STRANGER, 2)


def test_only_lasting_overlap_with_the_only_speaker_is_a_second_person(room):
    room.ids.new()
    assert room.hear(50, (1, 0), known=1) == room.hear(4, (1, 2), known=1) == STRANGER
    assert room.hear(4, (1, 2), known=1) == 2


def test_an_id_that_nobody_takes_over_is_withdrawn_and_never_used_again(room):
    assert room.hear(8, (1, 0), known=0) == 1
    assert room.hear(700, (1, 0), known=0) == STRANGER
    assert room.provisional.take() == 2


def test_one_that_a_user_has_merged_away_goes_to_no_newcomer(room):
    room.ids.corrected.add(room.hear(8, (1, 0), known=0))
    assert room.hear(1, (1, 0), known=0) == STRANGER
    assert room.provisional.take() == 2


def test_the_id_is_withdrawn_once_the_other_side_of_a_call_fills_the_limit(room):
    assert room.hear(8, (1, 0), known=0) == 1
    room.has_room = False
    assert room.hear(20, (1, 0), known=0) == STRANGER
