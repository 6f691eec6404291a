import random

import pytest

from talkstick.display.spread import spread


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        ([50, 45, 40], "The talk is shared evenly"),
        ([50, 45, 40, 0.8], "The talk is shared evenly among 3 of 4"),
        ([60, 40], "The talk is shared fairly evenly"),
        ([75, 25], "One voice has most of the talk"),
        ([300, 0.8], "One voice has most of the talk"),
        ([45, 30, 15, 10], "Some talk much more than others"),
        ([100, 100, 100, *[6] * 9], "A few voices have most of the talk"),
        ([], None),
        ([60], None),
        ([4, 4], None),
        ([6, 4, 4], None),
    ],
)
def test_the_spread_of_talk_in_words(seconds, words):
    assert spread(seconds) == words


def test_the_words_never_contradict_the_shares_and_a_stray_label_never_spoils_an_even_meeting():
    chance, seen = random.Random(0), set()
    for _ in range(2000):
        power = chance.choice([0.3, 1, 6])
        seconds = [6 + 600 * chance.random() ** power for _ in range(chance.randint(2, 9))]
        words, shares = spread(seconds), sorted(part / sum(seconds) for part in seconds)
        seen.add(words)
        assert ("evenly" in words) == (shares[-1] <= 2 * shares[0])
        assert "One voice" not in words or shares[-1] > 0.5
        assert "A few" not in words or sum(shares[-3:]) > 0.5
        assert "evenly" not in words or spread([*seconds, 0.8]).startswith(words)
    assert len(seen) == 5
