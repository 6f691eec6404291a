"""The two optional ONNX networks: opened, checked against their contracts, and run on one thread."""

import hashlib
from pathlib import Path

import kaldi_native_fbank
import numpy as np
import onnxruntime  # The package's __init__ has switched its telemetry off by now.

from talkstick.engine.hearing.segmentation import CLASSES, frame_count
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.speakers.evidence import VOICE_DIMENSIONS

VOICE_CHANNELS = 80
_FATAL_ONLY = 4


class _Network:
    """Raises whatever onnxruntime does for a damaged file, and ValueError for another kind of network."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Inputs come in many lengths, and a memory plan would be kept for each.
        options.enable_mem_pattern = False
        options.log_severity_level = _FATAL_ONLY
        with path.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").digest()
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        self._input = self._session.get_inputs()[0].name
        for seconds in (0.5, 1):
            self._check(
                np.random.default_rng(0).normal(0, 0.1, int(seconds * SAMPLE_RATE)).astype(np.float32)
            )

    def _run(self, batch: Floats) -> Floats:
        result: Floats = self._session.run(None, {self._input: batch})[0][0]
        return result

    def _check(self, samples: Floats) -> None:
        raise NotImplementedError


class SegmentationNetwork(_Network):
    """From samples to log-probabilities [frames, CLASSES]."""

    def __call__(self, samples: Floats) -> Floats:
        return self._run(samples[None, None])

    def _check(self, samples: Floats) -> None:
        output, expected = self(samples), (frame_count(len(samples)), CLASSES)
        if output.shape != expected:
            raise ValueError(f"its output has the shape {output.shape}, not {expected}")
        if not np.allclose(np.exp(output).sum(axis=1), 1, atol=1e-2):
            raise ValueError("its output is not log-probabilities")


class VoiceNetwork(_Network):
    """From samples to an embedding [VOICE_DIMENSIONS]."""

    def __call__(self, samples: Floats) -> Floats:
        options = kaldi_native_fbank.FbankOptions()
        options.frame_opts.dither = 0
        options.mel_opts.num_bins = VOICE_CHANNELS
        bank = kaldi_native_fbank.OnlineFbank(options)
        bank.accept_waveform(SAMPLE_RATE, samples.tolist())
        frames = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)], np.float32)
        return self._run((frames - frames.mean(axis=0))[None])

    def _check(self, samples: Floats) -> None:
        output = self(samples)
        if output.shape != (VOICE_DIMENSIONS,):
            raise ValueError(f"its output has the shape {output.shape}, not {(VOICE_DIMENSIONS,)}")
        if not 0 < np.linalg.norm(output) < np.inf:
            raise ValueError("its output is zero or not a number")
