"""The yardstick for the networks' cost: both, on a sliding window, whatever is heard."""

import os
import time
from pathlib import Path
from typing import Any

import kaldi_native_fbank
import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.models.adapter import SEGMENTATION_FILE, VOICE_FILE

SEGMENTATION_SECONDS = 5
VOICE_SECONDS = 3
STEP_SECONDS = 0.5
TIMED_STEPS = 20
FILTER_BANK_BINS = 80


class PlainPipeline:
    """It shares no code with the engine, so that a change there cannot move the yardstick."""

    def __init__(self, folder: Path) -> None:
        self._segmentation = _session(folder / SEGMENTATION_FILE)
        self._voice = _session(folder / VOICE_FILE)

    def cost(self, sound: Floats) -> float:
        """CPU seconds per second of audio. Every step costs the same, so a few are timed."""
        step, window = round(STEP_SECONDS * SAMPLE_RATE), SEGMENTATION_SECONDS * SAMPLE_RATE
        sound = np.resize(sound, window + TIMED_STEPS * step)
        frames = _filter_bank(sound[: VOICE_SECONDS * SAMPLE_RATE])
        self._run(sound[:window], frames)
        began = time.process_time()
        for first in range(0, TIMED_STEPS * step, step):
            recent = sound[first : first + window]
            fresh = _filter_bank(recent[-step:])
            frames = np.concatenate([frames[len(fresh) :], fresh])
            self._run(recent, frames)
        return (time.process_time() - began) / (TIMED_STEPS * STEP_SECONDS)

    def _run(self, window: Floats, frames: Floats) -> None:
        self._segmentation.run(None, {self._segmentation.get_inputs()[0].name: window[None, None]})
        self._voice.run(None, {self._voice.get_inputs()[0].name: (frames - frames.mean(axis=0))[None]})


def _session(path: Path) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def _filter_bank(samples: Floats) -> Floats:
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = FILTER_BANK_BINS
    bank = kaldi_native_fbank.OnlineFbank(options)
    bank.accept_waveform(SAMPLE_RATE, samples.tolist())
    return np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)], np.float32)
