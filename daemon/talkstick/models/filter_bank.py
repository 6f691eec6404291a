"""Kaldi's log mel filter bank, the voice network's input, for all frames at once."""

import kaldi_native_fbank
import numpy as np

from talkstick.engine.interface import Floats

CHANNELS = 80

_OPTIONS = kaldi_native_fbank.FbankOptions()
_OPTIONS.mel_opts.num_bins = CHANNELS
_WINDOW = np.array(kaldi_native_fbank.FeatureWindowFunction(_OPTIONS.frame_opts).window, np.float32)
_FILTERS = kaldi_native_fbank.MelBanks(_OPTIONS.mel_opts, _OPTIONS.frame_opts, 1.0).get_matrix().T.copy()
_HOP_SAMPLES = 160
_FFT_SAMPLES = 512


def filter_bank(samples: Floats) -> Floats:
    """[frames, CHANNELS], without dither, and with the mean over time removed."""
    frames = np.lib.stride_tricks.sliding_window_view(samples, len(_WINDOW))[::_HOP_SAMPLES]
    frames = frames - frames.mean(axis=1, keepdims=True)
    # The window is 0 at the first sample, which has none before it.
    frames[:, 1:] -= _OPTIONS.frame_opts.preemph_coeff * frames[:, :-1]
    spectrum = np.fft.rfft(frames * _WINDOW, _FFT_SAMPLES)
    bank = np.log(np.maximum((spectrum.real**2 + spectrum.imag**2) @ _FILTERS, np.finfo(np.float32).eps))
    return np.asarray(bank - bank.mean(axis=0), np.float32)
