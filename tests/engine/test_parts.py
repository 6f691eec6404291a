import numpy as np
import pytest

from talkstick.engine.frontend import change
from talkstick.engine.frontend.convnet import Stream
from talkstick.engine.frontend.recent import Track
from talkstick.training import descent

SHAPE = ((4, 2, 6), (3, 1, 5), (5, 5, 4))


@pytest.mark.parametrize("seed", range(5))
def test_a_track_holds_what_a_list_would(seed):
    rng, track, rows = np.random.default_rng(seed), Track(kept=20), [0.0] * 20
    for _ in range(200):
        ticks = int(rng.choice([1, 1, 1, 3, 19, 20, 75]))
        track.advance(ticks)
        rows += [0.0] * ticks
        track.span(track.end - 1)[0] = rows[-1] = float(rng.integers(1, 99))
        assert track.span(track.end - 20).tolist() == rows[-20:]


@pytest.mark.parametrize("seed", range(5))
def test_the_localized_search_finds_a_change_and_invents_none(seed):
    rng = np.random.default_rng(seed)
    frames = rng.normal(size=(30, 10, 12)).astype(np.float32)
    assert change.find_change(frames, 1.5) is None
    tick = int(rng.integers(8, 23))
    frames[tick:] = 3 * frames[tick:] + 2
    assert change.find_change(frames, 1.5) == tick


def test_a_streamed_network_equals_the_trained_one():
    rng = np.random.default_rng(0)
    network, frames = descent.initial(3, SHAPE, rng), rng.normal(size=(60, 3)).astype(np.float32)
    stream = Stream(network)
    streamed = np.concatenate([stream(tick) for tick in frames.reshape(-1, 10, 3)])
    trained = descent.forward(network, frames[None, 4:])
    np.testing.assert_allclose(streamed[1:], trained[0], atol=1e-5)
