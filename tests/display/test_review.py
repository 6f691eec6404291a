from talkstick.display.review import review
from talkstick_protocol import Record, Turn


def test_a_turn_lasts_through_a_breath_and_an_overlap_but_not_through_another_voice_or_a_pause():
    stretches = [(0, 4, "1"), (5, 7, "1"), (7, 8, "1", "2"), (8, 9, "1"), (9, 10, "unknown"), (10, 11, "1")]
    turns = [Turn(start=start, end=end, speakers=who) for start, end, *who in [*stretches, (20, 21, "1")]]
    record = Record(room="r", meeting="m", started=None, seconds=21, roster=(), turns=turns)
    assert [tuple(turn.values()) for turn in review(record)["turns"]] == [
        ("1", 0, 9),
        ("2", 7, 8),
        ("unknown", 9, 10),
        ("1", 10, 11),
        ("1", 20, 21),
    ]
