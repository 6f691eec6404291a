import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.audio.convert import Converter
from talkstick.audio.sound import RoomAlone, Sound


def tone(rate, hertz=440, seconds=1.0):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def convert(frames, rate, cuts=()):
    converter = Converter(rate, frames.shape[1])
    return np.concatenate([*map(converter, np.split(frames, sorted(cuts))), converter.flush()])


@pytest.mark.parametrize("rate", [8_000, 16_000, 44_100, 48_000, 96_000])
def test_a_tone_keeps_its_pitch_level_and_time(rate):
    samples = convert(tone(rate)[:, None], rate)
    np.testing.assert_allclose(samples[200:-200], tone(16_000)[200:-200, None], atol=1e-3)


def test_what_lies_above_8_khz_does_not_fold_back():
    assert np.abs(convert(tone(48_000, 11_000)[:, None], 48_000)[500:-500]).max() < 1e-3


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (1, 1, 1, 0, -1, 1)])
def test_dead_and_inverted_channels_give_the_mono_sound(gains):
    mixed = RoomAlone()(Sound(0, tone(16_000)[:, None] * np.float32(gains), tuple(range(len(gains)))))
    np.testing.assert_allclose(np.abs(mixed[1600:]), np.abs(tone(16_000)[1600:]), atol=1e-5)


def test_channels_stay_apart_and_in_order():
    frames = np.column_stack([tone(48_000, hertz) for hertz in (300, 500, 700)])
    wanted = np.column_stack([tone(16_000, hertz) for hertz in (300, 500, 700)])
    np.testing.assert_allclose(convert(frames, 48_000)[200:-200], wanted[200:-200], atol=1e-3)


def test_a_sample_is_blank_wherever_the_far_ends_echo_may_be():
    alone, room = RoomAlone(), np.full((1600, 1), 0.1, np.float32)
    far = [tone(16_000, seconds=0.1) * (block == 5) for block in range(20)]
    kept = [bool(alone(Sound(0, room, (1,), each)).any()) for each in far]
    assert kept == [True] * 5 + [False] * 11 + [True] * 4


def test_damaged_samples_come_out_finite():
    frames = tone(48_000)[:, None].repeat(2, axis=1)
    frames[100:103, 0] = np.nan, np.inf, 1e30
    samples = convert(frames, 48_000)
    np.testing.assert_allclose(samples[2000:-200, 0], tone(16_000)[2000:-200], atol=1e-3)
    assert np.abs(samples).max() < 8


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.sampled_from([16_000, 44_100, 48_000]), st.integers(1, 4), st.lists(st.integers(0, 20_000)))
def test_the_output_does_not_depend_on_how_the_input_is_cut(rate, channels, cuts):
    noise = np.random.default_rng(1).normal(0, 0.1, (20_000, 1))
    frames = (noise * [1, -0.5, 0, 0.8][:channels]).astype(np.float32)
    np.testing.assert_array_equal(convert(frames, rate, cuts), convert(frames, rate))
