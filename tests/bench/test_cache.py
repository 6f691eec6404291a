import numpy as np
import pytest

from bench.cache import RememberedNetwork, rendered
from bench.corpus import write_rttm
from talkstick.formats.rttm import Turn


class Network:
    recipe = 0

    def __init__(self, gain):
        self.gain, self.digest, self.calls = gain, bytes([gain]), 0

    def __call__(self, samples):
        self.calls += 1
        return self.gain * samples.reshape(2, -1)


def test_a_network_runs_once_for_each_input_and_never_answers_for_another():
    double, triple, sound = Network(2), Network(3), np.arange(4, dtype=np.float32)
    for _ in range(2):
        assert RememberedNetwork(double)(sound).tolist() == [[0, 2], [4, 6]]
        assert RememberedNetwork(double)(sound[::-1]).tolist() == [[6, 4], [2, 0]]
        assert RememberedNetwork(triple)(sound).tolist() == [[0, 3], [6, 9]]
    assert (double.calls, triple.calls) == (2, 1)


def test_a_recording_is_made_again_only_after_a_failure_or_a_new_recipe(tmp_path):
    recipe, made = tmp_path / "recipe.py", []

    def write(path):
        made.append(path.write_text("sound"))
        if len(made) == 1:
            raise KeyboardInterrupt
        write_rttm(path.with_suffix(".rttm"), [Turn(0, len(made), "ann")])

    recipe.write_text("first")
    with pytest.raises(KeyboardInterrupt):
        rendered("set/a.wav", tmp_path, recipe, write)
    assert [rendered("set/a.wav", tmp_path, recipe, write).turns[0].end for _ in range(2)] == [2, 2]
    recipe.write_text("second")
    assert rendered("set/a.wav", tmp_path, recipe, write).turns[0].end == 3
