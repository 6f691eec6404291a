"""Who speaks over whom, and who is who, from made-up signatures."""

from types import SimpleNamespace

import numpy as np
import pytest

from talkstick.engine.clustering.ids import STRANGER
from talkstick.engine.clustering.places import Places, place_ratios
from talkstick.engine.kernels.evidence import SIZE, TICKS
from talkstick.engine.tracking.seats import PlaceMatch

HERE, THERE, ASIDE = np.eye(3, dtype=np.float32)
LEANING = 0.7 * HERE + 0.714 * ASIDE
MAIN, OTHER, NOBODY = 1, 2, 0


@pytest.mark.parametrize(
    ("others_place", "sound", "by_voice", "second"),
    [
        pytest.param(THERE, HERE + THERE, NOBODY, OTHER, id="place finds what the network missed"),
        pytest.param(THERE, HERE, OTHER, NOBODY, id="place refutes the network"),
        pytest.param(HERE, HERE, OTHER, OTHER, id="two who share a microphone are left to the network"),
        pytest.param(THERE, HERE + ASIDE, STRANGER, STRANGER, id="a stranger is left to the network"),
        pytest.param(LEANING, HERE + ASIDE, NOBODY, NOBODY, id="leaning over is no second speaker"),
    ],
)
def test_place_overrules_the_networks_overlap_only_where_it_can_tell(others_place, sound, by_voice, second):
    signatures = np.array([HERE, others_place])
    places = Places(signatures, np.arange(2), signatures @ signatures.T)
    match = PlaceMatch(np.tile(5 * sound, (3, 1)), places, np.array([MAIN, OTHER]))
    assert match.second_speakers(np.zeros(3, np.int64), np.full(3, by_voice)).tolist() == [second] * 3


@pytest.mark.parametrize(("seats", "ratio"), [([HERE] * 3, 1), ([HERE, THERE, ASIDE], 3)])
def test_one_place_says_as_much_as_it_is_rare(seats, ratio):
    evidence = np.zeros((3, SIZE), np.float32)
    evidence[:, TICKS] = 15
    assert place_ratios(SimpleNamespace(evidence=evidence, places=30 * np.array(seats)))[0] == pytest.approx(
        ratio, rel=0.02
    )
