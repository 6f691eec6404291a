"""The two optional ONNX networks: opened, made lean if possible, and checked against their contracts."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

import numpy as np

from talkstick.engine.hearing.segmentation import CLASSES, frame_count
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.speakers.evidence import VOICE_DIMENSIONS
from talkstick.models.filter_bank import filter_bank
from talkstick.models.lean import cache
from talkstick.models.runtime import Session
from talkstick.models.sinc import SincLayer

Function = Callable[[Floats], Floats]


class _Network:
    """Raises whatever onnxruntime does for a damaged file, and ValueError for another kind of network.

    `digest` is the file's SHA-256. `recipe` is that of the lean network that runs in its place, or 0.
    """

    kind: ClassVar[str]

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").digest()
        try:
            self._start(cache.lean(self.kind, path, self.digest))
            self.recipe = cache.RECIPE
        except Exception:  # There is none, or it does not work here. The source decides what is reported.
            self._start(path)
            self.recipe = 0

    def __call__(self, samples: Floats) -> Floats:
        return self._function(samples)

    def _start(self, network: Path | cache.Arrays) -> None:
        self._function = self.compose(network)
        for seconds in (0.5, 1):
            samples = np.random.default_rng(0).normal(0, 0.1, int(seconds * SAMPLE_RATE))
            self._check(samples.astype(np.float32))

    @staticmethod
    def compose(network: Path | cache.Arrays) -> Function:
        """A source or a lean network, as a function of samples."""
        raise NotImplementedError

    def _check(self, samples: Floats) -> None:
        raise NotImplementedError


class SegmentationNetwork(_Network):
    """From samples to log-probabilities [frames, CLASSES]."""

    kind = "segmentation"

    @staticmethod
    def compose(network: Path | cache.Arrays) -> Function:
        session = _session(network)
        if isinstance(network, Path):
            return lambda samples: session(samples[None])
        first = SincLayer(network["filters"], network["norm"])
        return lambda samples: session(first(samples))

    def _check(self, samples: Floats) -> None:
        output, expected = self(samples), (frame_count(len(samples)), CLASSES)
        if output.shape != expected:
            raise ValueError(f"its output has the shape {output.shape}, not {expected}")
        if not np.allclose(np.exp(output).sum(axis=1), 1, atol=1e-2):
            raise ValueError("its output is not log-probabilities")


class VoiceNetwork(_Network):
    """From samples to an embedding [VOICE_DIMENSIONS]."""

    kind = "voice"

    @staticmethod
    def compose(network: Path | cache.Arrays) -> Function:
        session = _session(network)
        return lambda samples: session(filter_bank(samples))

    def _check(self, samples: Floats) -> None:
        output = self(samples)
        if output.shape != (VOICE_DIMENSIONS,):
            raise ValueError(f"its output has the shape {output.shape}, not {(VOICE_DIMENSIONS,)}")
        if not 0 < np.linalg.norm(output) < np.inf:
            raise ValueError("its output is zero or not a number")


def _session(network: Path | cache.Arrays) -> Session:
    return Session(network if isinstance(network, Path) else network["graph"].tobytes())
