"""The score's weights: how they are fitted, and how they travel with the models."""

import numpy as np
import pytest
from scipy.special import expit

from talkstick.engine.kernels.score import WEIGHTS
from talkstick.errors import FileError
from talkstick.models import adapter, reference
from talkstick.training import calibration
from tests.support.microphone import write_wav


def drawn(weights, count, recording, seed):
    """Pairs for which `weights` are the truth."""
    rng = np.random.default_rng(seed)
    terms = np.column_stack((np.ones(count), rng.normal(size=(count, len(WEIGHTS) - 2)), rng.random(count)))
    same = rng.random(count) < expit(terms[:, :-1] @ weights[:-1] / (1 + weights[-1] * terms[:, -1]))
    return calibration.Pairs(terms, same, np.ones(count), recording)


def test_the_fit_finds_the_true_weights_and_each_fold_leaves_its_recordings_out(built_in):
    true = np.append([0, 3], np.linspace(-1, 2, len(WEIGHTS) - 2))
    material = [
        drawn(true, 20_000, "a", 0),
        drawn(true * np.append(-np.ones(len(true) - 1), 1), 20_000, "b", 1),
    ]
    fitted = calibration.fit(material[:1], built_in.calibration)
    assert fitted.with_voice == pytest.approx(true, abs=0.35)
    assert fitted.built_in[WEIGHTS.index("voice")] == 0
    folds = calibration.folds(material, built_in.calibration)
    assert [(names, each.with_voice[1] > 0) for names, each in folds] == [(["a"], False), (["b"], True)]


def test_too_little_material_changes_nothing(built_in):
    assert (
        calibration.fit([drawn(np.ones(len(WEIGHTS)), 100, "a", 0)], built_in.calibration)
        is built_in.calibration
    )


def test_a_model_file_of_format_1_loads_and_borrows_the_built_in_calibration(tmp_path, built_in):
    with np.load(adapter.BUILT_IN) as file:
        arrays = {name: file[name] for name in file if not name.startswith("calibration.")}
    np.savez(tmp_path / adapter.REFERENCE_FILE, **arrays | {"format": 1})
    old = adapter.load(tmp_path, strict=True)
    assert (old.in_use, old.reference.calibration) == ((adapter.REFERENCE_FILE,), None)
    assert old.calibration.built_in.tolist() == built_in.calibration.built_in.tolist()


def test_the_command_writes_new_weights_into_the_models_folder(
    tmp_path, home, corpus, demo_path, demo, built_in
):
    (voices := tmp_path / "voices").mkdir()
    for path in sorted((corpus / "dry").glob("*.opus"))[:2]:
        (voices / path.name).symlink_to(path)
    refused = home.run("models", "calibrate", voices, "--models", tmp_path / "models")
    assert (refused.returncode, "more voices" in refused.stderr) == (FileError.exit_code, True)

    empty = home.run("models", "calibrate", "--models", tmp_path / "models")
    assert (empty.returncode, "needs 60 s of labelled speech" in empty.stderr) == (FileError.exit_code, True)

    (real := tmp_path / "real").mkdir()
    for name in "ab":
        write_wav(real / f"{name}.wav", demo)
        (real / f"{name}.rttm").symlink_to(demo_path.with_suffix(".rttm"))
    result = home.run("models", "calibrate", "--conversations", real, "--models", tmp_path / "models")
    assert result.returncode == 0, result.stderr
    fitted = reference.read(tmp_path / "models" / adapter.REFERENCE_FILE).calibration
    assert fitted.built_in[WEIGHTS.index("embedding")] > 0
    assert fitted.built_in.tolist() != built_in.calibration.built_in.tolist()
    assert fitted.with_voice.tolist() == built_in.calibration.with_voice.tolist()
