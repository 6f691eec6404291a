"""Names, on made-up embeddings of the voice network."""

import numpy as np

from talkstick.engine.interface import Voiceprint
from talkstick.engine.speakers.evidence import SIZE, TICKS, VOICE
from talkstick.engine.speakers.speakers import Speakers
from talkstick.engine.tracking.naming import Namer


def evidence(cosine, seconds):
    """A voice whose cosine with Maria's would be this, given endless speech."""
    row, ticks = np.zeros(SIZE, np.float32), 10 * seconds
    row[VOICE][:3] = cosine, np.sqrt(1 - cosine**2), np.sqrt(4 / ticks) if cosine < 1 else 0
    row[TICKS] = 1
    return row * np.float32(ticks)


def changes(namer, *voices):
    speakers = Speakers()
    speakers.teach(list(range(1, len(voices) + 1)), np.array(voices))
    return namer.changes(speakers)


def knowing_maria():
    namer, sample = Namer(), evidence(1, 15)
    namer.know({"Maria": Voiceprint(sample, sample)})
    return namer


def test_a_fair_likeness_earns_a_name_only_with_enough_speech():
    namer = knowing_maria()
    assert changes(namer, evidence(0.68, 1.5)) == {}
    assert changes(namer, evidence(0.68, 20)) == {1: "Maria"}


def test_a_name_is_in_one_place_and_goes_when_the_voice_no_longer_fits():
    namer = knowing_maria()
    assert changes(namer, evidence(0.9, 10), evidence(0.9, 30)) == {2: "Maria"}
    moved = changes(namer, evidence(0.9, 10), evidence(0.4, 60))
    assert list(moved.items()) == [(2, None), (1, "Maria")]
