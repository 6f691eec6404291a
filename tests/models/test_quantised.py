"""The faster copies of the networks: they are in use, agree with their originals, and heal."""

import shutil
import time

import numpy as np
import onnx
import pytest

from talkstick.audio.files import read_all
from talkstick.engine.frontend.segmentation import FRAME_SAMPLES, NO_STATE
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.engine.kernels.evidence import VOICE_DIMENSIONS
from talkstick.models import adapter
from talkstick.models.filter_bank import filter_bank
from talkstick.models.networks import SegmentationNetwork, VoiceNetwork
from talkstick.models.quantised import cache


@pytest.fixture(scope="module")
def windows(corpus):
    """6 s each of real speech, which the copies were neither made from nor checked on."""
    sound = read_all(next((corpus / "long").glob("*.flac")), max_seconds=48)
    return np.split(sound[: 48 * SAMPLE_RATE], 8)


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return cache.folder()


def test_the_segmentation_copy_agrees_with_its_original(segmentation_model, windows):
    copy, original = SegmentationNetwork(segmentation_model), SegmentationNetwork.compose(segmentation_model)
    assert copy.recipe == cache.RECIPE
    ours, theirs = (
        np.concatenate([network(each, NO_STATE, 0)[0].argmax(axis=1) for each in windows])
        for network in (copy, original)
    )
    assert len(set(theirs)) > 2
    assert np.mean(ours == theirs) > 0.98


def test_going_on_from_the_past_is_nearer_to_the_whole_window_than_starting_afresh(
    segmentation_model, windows
):
    network, mark = SegmentationNetwork(segmentation_model), 296 * FRAME_SAMPLES
    errors = np.zeros(2)
    for window in windows:
        past = network(window[: -SAMPLE_RATE // 2], NO_STATE, mark)[1]
        whole = np.exp(network(window, NO_STATE, 0)[0][296:])
        errors += [
            abs(np.exp(network(window[mark:], each, 0)[0]) - whole).mean() for each in (past, NO_STATE)
        ]
    assert errors[0] < errors[1] / 2


def test_the_voice_copy_agrees_with_its_original(voice_model, windows):
    copy, original = VoiceNetwork(voice_model), VoiceNetwork.compose(voice_model)
    assert copy.recipe == cache.RECIPE
    for clip in (each[: 2 * SAMPLE_RATE] for each in windows[1:]):
        ours, theirs = copy(clip), original(clip)
        assert ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) > 0.95


def test_a_damaged_copy_is_made_again(segmentation_model, own_cache):
    SegmentationNetwork(segmentation_model)
    (kept,) = own_cache.iterdir()
    damaged = bytearray(kept.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    kept.write_bytes(damaged)
    assert SegmentationNetwork(segmentation_model).recipe == cache.RECIPE
    assert kept.read_bytes() != damaged


def test_a_network_of_another_architecture_runs_as_it_is(tmp_path, own_cache, demo, caplog):
    weights = np.random.default_rng(0).normal(size=(80, VOICE_DIMENSIONS)).astype(np.float32)
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 13]>
        peaks (float[1, frames, 80] bank) => (float[1, 192] voice) {
            peak = ReduceMax<axes = [1], keepdims = 0>(bank)
            voice = MatMul(peak, weights)
        }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, tmp_path / "voice.onnx")
    network, clip = VoiceNetwork(tmp_path / "voice.onnx"), demo[: 2 * SAMPLE_RATE]
    assert network.recipe == 0
    assert network(clip) == pytest.approx(filter_bank(clip).max(axis=0) @ weights, abs=1e-2)
    assert adapter.load(tmp_path, strict=False).problems == ()
    assert "voice.onnx: takes more CPU" in caplog.text
    assert "another architecture" in caplog.text


@pytest.fixture
def folder(tmp_path, segmentation_model):
    (tmp_path / "segmentation.onnx").symlink_to(segmentation_model)
    return tmp_path


def test_a_time_out_is_said_and_is_tried_again_only_after_a_week(folder, own_cache, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(cache, "MOST_SECONDS", 0.01)
        models = adapter.load(folder, strict=False)
    (problem,), (kept,) = models.problems, own_cache.iterdir()
    assert "took more than 0.01 s" in problem
    assert str(kept) in problem
    assert "segmentation.onnx" in models.in_use

    # From here on, another attempt would fail in a different way.
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    assert adapter.load(folder, strict=True).segmentation.recipe == 0
    assert "took more than" in caplog.text

    next_week = time.time() + cache.RETRY_DAYS * 24 * 3600 + 60
    monkeypatch.setattr(time, "time", lambda: next_week)
    assert "making one failed" in adapter.load(folder, strict=False).problems[0]


def test_a_failure_to_make_a_copy_is_said_and_not_kept(folder, own_cache, monkeypatch):
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    (problem,) = adapter.load(folder, strict=False).problems
    assert "making one failed: exit code 1" in problem
    assert not own_cache.exists()
