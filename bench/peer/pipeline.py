# mypy: disable-error-code="import-not-found"
"""diart's pipeline on two ONNX networks. It runs in diart's environment, and imports nothing of Talkstick.

The arguments are the segmentation and the voice network. Each line of input names a `.npy` file of 16 kHz
samples, and is answered by a line of JSON with the turns and the CPU seconds that they took.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest.mock import MagicMock

import numpy as np
import onnxruntime
import torch
from pyannote.core import Annotation, SlidingWindow, SlidingWindowFeature

# PyPI's torchaudio has a compiled part that needs CUDA. Nothing here uses it.
sys.modules["torchaudio._extension"] = MagicMock(_IS_TORCHAUDIO_EXT_AVAILABLE=False)

import torchaudio  # noqa: E402

# diart calls this as it is imported, for reading files. torchaudio has since dropped it.
torchaudio.set_audio_backend = lambda _: None

import diart  # noqa: E402

RATE = 16_000
# diart's defaults are for another embedding model. These suit this one.
SETTINGS = {"latency": 1, "tau_active": 0.5, "rho_update": 0.3, "delta_new": 0.7}
PATCH_SECONDS = 0.05  # diart's `PredictionAccumulator` closes gaps of this length.

_POWERSET = torch.tensor([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1.0]])
_LEAST_FRAMES = 10
_DIMENSIONS = 192


class Network:
    """On one thread, as Talkstick runs it. diart's own loader would spin a thread on every core."""

    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])

    def to(self, _device: object) -> "Network":
        return self

    def run(self, batch: Any) -> Any:
        return torch.from_numpy(
            self._session.run(None, {self._session.get_inputs()[0].name: batch.numpy()})[0]
        )


class Segmentation(Network):
    def __call__(self, waveforms: Any) -> Any:
        """Who speaks in each frame [batch, frames, 3], as diart's `PowersetAdapter` has it."""
        return _POWERSET[self.run(waveforms).argmax(dim=-1)]


class Embedding(Network):
    def __call__(self, waveforms: Any, weights: Any) -> Any:
        """One embedding for each local speaker of one window, and NaN for a silent one, who costs nothing.

        The network takes no weights, so they select frames, as pyannote.audio does for ONNX models.
        Someone who never speaks alone is embedded from the overlap, since diart would otherwise drop them.
        """
        result = torch.full((len(weights), _DIMENSIONS), torch.nan)
        if weights.max() < 0.01:
            return result
        bank = torchaudio.compliance.kaldi.fbank(waveforms[0], num_mel_bins=80)
        for speaker, weight in enumerate(torch.nn.functional.interpolate(weights[None], len(bank))[0]):
            alone, speaking = bank[weight > 0.5], bank[weight > 0.01]
            frames = alone if len(alone) >= _LEAST_FRAMES else speaking
            if len(frames) >= _LEAST_FRAMES:
                result[speaker] = self.run((frames - frames.mean(dim=0))[None])[0]
        return result


def diarize(pipeline: Callable[..., Any], config: Any, samples: np.ndarray) -> Annotation:
    """Window by window, as from a microphone, with the silence that diart appends to a file."""
    window, step = round(config.duration * RATE), round(config.step * RATE)
    padded = np.pad(samples, (0, max(round(config.latency * RATE), window - len(samples))))
    heard = Annotation()
    for start in range(0, len(padded) - window + 1, step):
        clock = SlidingWindow(start=start / RATE, duration=1 / RATE, step=1 / RATE)
        ((turns, _),) = pipeline([SlidingWindowFeature(padded[start : start + window, None], clock)])
        heard.update(turns)
    return heard.support(PATCH_SECONDS)


def main(segmentation: str, voice: str) -> None:
    torch.set_num_threads(1)
    config = diart.SpeakerDiarizationConfig(
        diart.models.SegmentationModel(lambda: Segmentation(segmentation)),
        diart.models.EmbeddingModel(lambda: Embedding(voice)),
        device=torch.device("cpu"),
        **SETTINGS,
    )
    pipeline = diart.SpeakerDiarization(config)
    for number, line in enumerate(sys.stdin):
        samples = np.load(line.rstrip("\n"))
        if not number:  # First calls are start-up.
            diarize(pipeline, config, samples[: round(config.duration * RATE)])
        pipeline.reset()
        began = time.process_time()
        heard = diarize(pipeline, config, samples)
        seconds = time.process_time() - began
        turns = [(turn.start, turn.end, who) for turn, _, who in heard.itertracks(yield_label=True)]
        print(json.dumps({"turns": turns, "cpu_seconds": seconds}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
