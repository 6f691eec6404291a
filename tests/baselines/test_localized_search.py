import numpy as np
import pytest

from talkstick.baselines.localized_search import LONGEST_SEGMENT_FRAMES, ChangeDetector
from talkstick.baselines.reference_set import ReferenceSet
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import UNKNOWN


def voice(frames, mean=0.0, spread=1.0, seed=0):
    return np.random.default_rng(seed).normal(mean, spread, (frames, 32)).astype(np.float32)


@pytest.mark.parametrize("change", [640, 760, 820])
def test_a_change_is_placed_to_a_fifth_of_a_second(change):
    # Different enough to pass the threshold only when the change is well inside the second segment.
    frames = np.concatenate([voice(change), voice(450, spread=1.95, mean=2.5, seed=1)])
    detector = ChangeDetector()
    segments = detector(np.arange(len(frames)) + 1000, frames) + detector.finish()
    assert (segments[0].end, segments[0].changed) == (1000 + change, True)
    np.testing.assert_array_equal(np.concatenate([segment.cepstra for segment in segments]), frames)


def test_a_monologue_has_no_change_and_bounded_memory():
    detector, segments = ChangeDetector(), []
    for second in range(100):
        segments += detector(np.arange(100) + 100 * second, voice(100, seed=second))
        assert len(detector.open) <= LONGEST_SEGMENT_FRAMES + 200
    assert [(segment.end, segment.changed) for segment in segments] == [(n * 3000, False) for n in (1, 2, 3)]


def references(max_speakers=None):
    ones = np.ones((1, 32), np.float32)
    return ReferenceSet(tuple(Gmm(ones[:, 0], ones * mean, ones) for mean in (-4, 0, 4)), max_speakers)


def test_the_likeliest_model_is_selected_and_replaced_by_its_adaptation():
    models = references()
    assert models.guess(voice(200, 2.5)) == (UNKNOWN, 0)
    assert models.guess(voice(200, 1.7))[0] == UNKNOWN
    assert models.cluster(voice(200, 2.5)) == "1"
    assert models.guess(voice(200, 1.7))[0] == "1"
    assert [models.cluster(voice(200, mean)) for mean in (-4, 2.5, 0)] == ["2", "1", "3"]


def test_no_more_models_are_selected_than_there_are_speakers():
    models = references(max_speakers=2)
    assert [models.cluster(voice(200, mean)) for mean in (4, 0, -4)] == ["1", "2", "2"]
