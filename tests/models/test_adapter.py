import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from talkstick.engine.interface import SAMPLE_RATE, Label, Method
from talkstick.errors import ModelError
from talkstick.library.engines import create_engine
from talkstick.models import adapter, reference
from talkstick.models.adapter import BUILT_IN, REFERENCE_FILE, SEGMENTATION_FILE, VOICE_FILE
from talkstick.training.train import train


def altered(**changes):
    def write(path):
        arrays = dict(np.load(BUILT_IN)) | changes
        np.savez_compressed(path, **{name: array for name, array in arrays.items() if array is not None})

    return write


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


BAD_REFERENCES = {
    "empty": (Path.touch, "not a zip"),
    "cut off": (lambda path: path.write_bytes(BUILT_IN.read_bytes()[:100_000]), "not a zip"),
    "one flipped bit": (
        lambda path: path.write_bytes(
            (data := BUILT_IN.read_bytes())[:9000] + bytes([data[9000] ^ 1]) + data[9001:]
        ),
        "CRC",
    ),
    "a folder": (Path.mkdir, "not a file"),
    "a broken link": (lambda path: path.symlink_to("nowhere"), "not a file"),
    "a later format": (altered(format=3), "format is 3"),
    "a missing array": (altered(projection=None), "lacks 'projection'"),
    "another shape": (altered(filters=np.ones((3, 3), np.float32)), r"'filters' is float32 \(3, 3\)"),
    "not a number": (altered(**{"voice.0.bias": np.full(128, np.nan, np.float32)}), "impossible"),
    "a zero variance": (altered(**{"background.variances": np.zeros((64, 30), np.float32)}), "impossible"),
    "too large": (altered(extra=np.zeros(reference.LARGEST_BYTES, np.uint8)), "unpacks to more"),
}


@pytest.mark.parametrize("name", BAD_REFERENCES)
def test_a_bad_reference_is_refused_by_name_with_the_remedy(tmp_path, name):
    make, cause = BAD_REFERENCES[name]
    make(tmp_path / REFERENCE_FILE)
    with pytest.raises(ModelError, match=f"reference.npz: .*{cause}.*models train") as refusal:
        adapter.load(tmp_path, strict=True)
    lenient = adapter.load(tmp_path, strict=False)
    assert (lenient.in_use, lenient.problems) == (("built-in",), (str(refusal.value),))


def test_a_pickle_is_never_run(tmp_path):
    trap = Trap(tmp_path / "sprung")
    for write in (altered(filters=np.array([trap])), lambda path: path.write_bytes(pickle.dumps(trap))):
        write(tmp_path / REFERENCE_FILE)
        with pytest.raises(ModelError):
            adapter.load(tmp_path, strict=True)
    assert not trap.path.exists()


def test_what_is_saved_is_read_back_and_takes_the_built_in_models_place(tmp_path):
    reference.save(reference.read(BUILT_IN), tmp_path / REFERENCE_FILE)
    np.testing.assert_equal(dict(np.load(tmp_path / REFERENCE_FILE)), dict(np.load(BUILT_IN)))
    assert adapter.load(tmp_path, strict=True).in_use == (REFERENCE_FILE,)
    assert [path.name for path in tmp_path.iterdir()] == [REFERENCE_FILE]


@pytest.mark.parametrize("name", [SEGMENTATION_FILE, VOICE_FILE])
def test_a_file_that_is_no_network_is_refused(tmp_path, name):
    (tmp_path / name).write_text("<html>Not found</html>")
    with pytest.raises(ModelError, match=f"{name}: .*models fetch"):
        adapter.load(tmp_path, strict=True)


def test_swapped_networks_are_both_refused(tmp_path, segmentation_model, voice_model):
    shutil.copy(segmentation_model, tmp_path / VOICE_FILE)
    shutil.copy(voice_model, tmp_path / SEGMENTATION_FILE)
    models = adapter.load(tmp_path, strict=False)
    assert (models.segmentation, models.voice, len(models.problems)) == (None, None, 2)


@pytest.mark.parametrize("name", [SEGMENTATION_FILE, VOICE_FILE])
def test_either_network_works_without_the_other(tmp_path, networks, demo, name):
    (tmp_path / name).symlink_to(networks / name)
    models = adapter.load(tmp_path, strict=True)
    decisions = create_engine(models, Method.DEFAULT).feed(demo[: 20 * SAMPLE_RATE])
    assert models.in_use == ("built-in", name)
    assert {("1",), ("2",)} <= {each.speakers for each in decisions if isinstance(each, Label)}
    same_prints = models.voiceprint_key == adapter.load(tmp_path / "none", strict=True).voiceprint_key
    assert same_prints == (name == SEGMENTATION_FILE)


def test_training_is_seeded(tmp_path, demo):
    voices = [(None, part) for part in np.array_split(demo, 8)[:3]]
    files = []
    for run in range(2):
        files.append(tmp_path / f"{run}.npz")
        reference.save(train(voices, [], seed=3, effort=0.0005, progress=lambda *_: None), files[-1])
    np.testing.assert_equal(*(dict(np.load(file)) for file in files))
