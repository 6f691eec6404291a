"""The segmentation network on a second thread."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from talkstick import Diarizer
from talkstick.audio.sound import Sound
from talkstick.engine.frontend.segmentation import CLASSES, frame_count
from talkstick.library.lookahead import Lookahead
from talkstick.library.recordings import hear


class Network:
    """Its result depends on all of its arguments, so a wrong one would change the events."""

    def __init__(self):
        self.threads = []

    def __call__(self, samples, state, checkpoint):
        self.threads.append(threading.current_thread())
        seed = [int(1e3 * abs(samples).sum()), int(state.sum()), checkpoint]
        rng = np.random.default_rng(seed)
        shares = np.tile(rng.dirichlet(np.full(CLASSES, 0.3)) + 1e-6, (frame_count(len(samples)), 1))
        return np.log(shares, dtype=np.float32), rng.integers(1, 99, 3).astype(np.float32)


@pytest.mark.parametrize("case", ["mono", "stereo", "hole", "other sound"])
def test_the_events_are_the_same(built_in, demo, case):
    seconds = demo[: 11 * 16_000].reshape(11, -1, 1)
    if case == "stereo":
        seconds = np.concatenate([seconds, np.roll(seconds, 2, axis=1) / 2], axis=2)
    channels = tuple(range(1, seconds.shape[2] + 1))
    sounds = [Sound(20_000 * (case == "hole" and n == 5), each, channels) for n, each in enumerate(seconds)]

    def events(models, sounds):
        if case == "other sound":  # as if the engine had come to prepare the sound differently
            sounds = (replace(each, samples=each.samples / 2) for each in sounds)
        heard = hear(Diarizer(models=models), sounds)
        return [event.model_dump(exclude={"meeting", "time", "instance"}) for event in heard]

    plain, ahead = Network(), Network()
    lookahead = Lookahead(replace(built_in, segmentation=ahead))
    expected = events(replace(built_in, segmentation=plain), sounds)
    assert events(lookahead.models, lookahead.sounds(sounds)) == expected
    assert len(plain.threads) > 10
    if case in ("mono", "stereo"):
        assert len(ahead.threads) == len(plain.threads)
        assert threading.current_thread() not in ahead.threads
    assert not ahead.threads[0].is_alive()
