import librosa
import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import soxr

from talkstick.baselines import plp
from talkstick.baselines.audio_classification import AudioClassifier
from talkstick.baselines.framing import Framer
from talkstick.baselines.mel_cepstra import Frames, MelCepstra
from talkstick.engine.interface import SAMPLE_RATE


def test_mel_cepstra_are_the_published_ones(demo):
    speech = demo[2 * SAMPLE_RATE : 4 * SAMPLE_RATE]
    narrow = np.pad(soxr.resample(speech, SAMPLE_RATE, 8000), (80, 0))
    frames = librosa.util.frame(narrow, frame_length=240, hop_length=80, axis=0).astype(float)
    power = np.abs(np.fft.rfft((frames - frames.mean(axis=1, keepdims=True)) * np.hamming(240), 256)) ** 2
    mel = librosa.feature.melspectrogram(S=power.T, sr=8000, n_mels=33, htk=True, norm=None)
    expected = scipy.fft.dct(np.log(mel.T), norm="ortho")[:, 1:]

    cepstra = MelCepstra()(speech, last=True).cepstra
    assert cepstra.shape == (199, 32)
    np.testing.assert_allclose(cepstra, expected, atol=0.02)


def test_all_pole_cepstra_match_the_spectrum_of_scipys_predictor():
    autocorrelation = np.fft.irfft(np.random.default_rng(0).uniform(0.2, 5, (4, 21)))[:, :13]
    for lags, cepstra in zip(autocorrelation, plp.all_pole_cepstra(autocorrelation), strict=True):
        inverse_filter = np.r_[1, -scipy.linalg.solve_toeplitz(lags[:-1], lags[1:])]
        expected = np.fft.irfft(-2 * np.log(np.abs(np.fft.rfft(inverse_filter, 4096))))[1:13]
        np.testing.assert_allclose(cepstra, expected, atol=1e-8)


@pytest.mark.parametrize("hertz", [500, 1500, 4000])
def test_plp_peaks_at_a_tone_and_keeps_loudness_apart(hertz):
    tone = np.sin(2 * np.pi * hertz * np.arange(1600) / SAMPLE_RATE).astype(np.float32)
    tone += np.random.default_rng(0).normal(0, 0.01, len(tone))  # Lifts the other bands off the floor.
    loud, quiet = (plp.plp_and_energy(Framer(SAMPLE_RATE, 0.032)(tone * gain))[4] for gain in (1, 0.1))
    envelope = np.fft.rfft(np.r_[0, loud[:12]], 200).real
    assert envelope.argmax() / 100 == pytest.approx(
        np.arcsinh(hertz / 600) / np.arcsinh(8000 / 600), abs=0.04
    )
    np.testing.assert_allclose(quiet[:12], loud[:12], atol=0.01)
    assert loud[12] - quiet[12] == pytest.approx(np.log(100), abs=0.01)


def test_deltas_match_librosa():
    features = np.random.default_rng(0).normal(size=(30, 13)).astype(np.float32)
    expected = librosa.feature.delta(features, width=5, axis=0, mode="nearest")
    np.testing.assert_allclose(plp.deltas(features), expected, atol=1e-5)


def classify(levels, crossings):
    frames = Frames(np.zeros((len(levels), 32), np.float32), np.float32(levels), np.float32(crossings))
    return AudioClassifier()(frames)[0].tolist()


def test_only_silence_longer_than_100_ms_is_eliminated():
    levels = [-10] * 5 + [-51] * 10 + [-49] * 5 + [-51] * 11 + [-10] * 5 + [-80]
    assert classify(levels, np.resize([0.1, 0.4], len(levels))) == [*range(20), *range(31, 36)]


def test_sound_with_steady_zero_crossings_is_not_speech():
    assert classify([-10] * 20 + [-80] * 20, [0.1] * 40) == []
