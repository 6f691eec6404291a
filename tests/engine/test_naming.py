"""Names, on made-up embeddings of the voice network."""

import numpy as np

from talkstick.engine.interface import Voiceprint
from talkstick.engine.kernels.evidence import SIZE, TICKS, VOICE
from talkstick.engine.tracking.naming import Namer


def evidence(cosine, seconds):
    """A voice with this cosine to Maria's."""
    row = np.zeros(SIZE, np.float32)
    row[VOICE][:2], row[TICKS] = (cosine, np.sqrt(1 - cosine**2)), 1
    return row * np.float32(10 * seconds)


def changes(namer, *voices):
    return namer.changes(np.arange(1, len(voices) + 1), np.array(voices))


def knowing_maria():
    namer, sample = Namer(), evidence(1, 15)
    namer.know({"Maria": Voiceprint(sample, sample)})
    return namer


def test_a_likeness_that_strangers_reach_earns_no_name():
    assert changes(knowing_maria(), evidence(0.55, 60)) == {}
    assert changes(knowing_maria(), evidence(0.7, 60)) == {1: "Maria"}


def test_a_fair_likeness_earns_a_name_only_with_enough_speech():
    """A voice whose cosine would be 0.68, given endless speech."""
    namer = knowing_maria()
    assert changes(namer, evidence(0.68 / np.sqrt(1 + 0.4 / 1.5), 1.5)) == {}
    assert changes(namer, evidence(0.68 / np.sqrt(1 + 0.4 / 20), 20)) == {1: "Maria"}


def test_a_cosine_that_earns_a_name_on_little_speech_earns_it_on_more():
    for cosine in np.arange(0.4, 0.8, 0.01):
        named = [
            bool(changes(knowing_maria(), evidence(cosine, seconds))) for seconds in (0.8, 2, 5, 20, 600)
        ]
        assert named == sorted(named)
    assert changes(knowing_maria(), evidence(0.45, 0.8)) == {}


def test_the_bar_rises_when_someone_else_is_near_too():
    namer, maria, other = Namer(), evidence(1, 15), evidence(-0.15, 15)
    namer.know({"Maria": Voiceprint(maria, maria), "Anna": Voiceprint(other, other)})
    assert changes(namer, evidence(0.7, 60)) == {}
    assert changes(namer, evidence(0.9, 60)) == {1: "Maria"}


def test_a_name_is_in_one_place_and_goes_when_the_voice_no_longer_fits():
    namer = knowing_maria()
    assert changes(namer, evidence(0.9, 10), evidence(0.9, 30)) == {2: "Maria"}
    moved = changes(namer, evidence(0.9, 10), evidence(0.4, 60))
    assert list(moved.items()) == [(2, None), (1, "Maria")]
