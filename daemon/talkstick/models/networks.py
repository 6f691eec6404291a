"""The two optional ONNX networks: opened, quantised if possible, and checked against their contracts."""

import hashlib
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import numpy as np

from talkstick.engine.frontend.segmentation import CLASSES, FRAME_SAMPLES, NO_STATE, Segmentation, frame_count
from talkstick.engine.frontend.segments import Embedder
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.kernels.evidence import VOICE_DIMENSIONS
from talkstick.models.filter_bank import filter_bank
from talkstick.models.quantised import cache
from talkstick.models.runtime import Session
from talkstick.models.sinc import SincLayer

Function = TypeVar("Function")


class _Network(Generic[Function]):
    """Raises whatever onnxruntime does for a damaged file, and ValueError for another kind of network.

    `digest` is the file's SHA-256. `recipe` is that of the faster copy that runs in its place. If none does,
    it is 0, and `no_copy` says why.
    """

    kind: ClassVar[str]

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self.digest = hashlib.file_digest(file, "sha256").digest()
        self.no_copy: cache.NoCopyError | None = None
        try:
            self._start(cache.copy_of(self.kind, path, self.digest))
            self.recipe = cache.RECIPE
        except cache.NoCopyError as error:
            self.no_copy = error
        except Exception as error:  # The errors of onnxruntime have no narrower base.
            remedy = f"Delete {cache.folder()} to have it made again."
            self.no_copy = cache.NoCopyError(f"the copy does not run: {error}", remedy)
        if self.no_copy:
            self._start(path)
            self.recipe = 0

    def _start(self, network: Path | cache.Arrays) -> None:
        self._function = self.compose(network)
        for seconds in (0.5, 1):
            samples = np.random.default_rng(0).normal(0, 0.1, int(seconds * SAMPLE_RATE))
            self._check(samples.astype(np.float32))

    @staticmethod
    def compose(network: Path | cache.Arrays) -> Function:
        """An original or its copy, as a function of samples."""
        raise NotImplementedError

    def _check(self, samples: Floats) -> None:
        raise NotImplementedError


class SegmentationNetwork(_Network[Segmentation]):
    """See `Segmentation`. Only the copy can go on from an earlier run."""

    kind = "segmentation"

    def __call__(self, samples: Floats, past: Floats, mark: int) -> tuple[Floats, Floats]:
        return self._function(samples, past, mark)

    @staticmethod
    def compose(network: Path | cache.Arrays) -> Segmentation:
        session = _session(network)
        if isinstance(network, Path):
            return lambda samples, _past, _mark: (session(samples[None]), NO_STATE)
        first = SincLayer(network["filters"], network["norm"])
        blank = np.zeros(int(session.shapes["past"][0]), np.float32)

        def run(samples: Floats, past: Floats, mark: int) -> tuple[Floats, Floats]:
            # The window's level stays as it was at first, since the later moments are measured against it.
            heard, mean, variance = past[:3].tolist() or (0, float(samples.mean()), float(samples.var()))
            frames = frame_count(len(samples))
            before = min(max(round(mark / FRAME_SAMPLES), 1), frames - 1)
            output, present = session.outputs(
                first(samples, mean, variance),
                past=past[3:] if len(past) else blank,
                share=np.array([len(samples) / (heard + len(samples))], np.float32),
                parts=np.array([before, frames - before]),
            )
            return output[0], np.concatenate(([heard + mark, mean, variance], present), dtype=np.float32)

        return run

    def _check(self, samples: Floats) -> None:
        output, expected = self(samples, NO_STATE, 0)[0], (frame_count(len(samples)), CLASSES)
        if output.shape != expected:
            raise ValueError(f"its output has the shape {output.shape}, not {expected}")
        if not np.allclose(np.exp(output).sum(axis=1), 1, atol=1e-2):
            raise ValueError("its output is not log-probabilities")


class VoiceNetwork(_Network[Embedder]):
    """From samples to an embedding [VOICE_DIMENSIONS]."""

    kind = "voice"

    def __call__(self, samples: Floats) -> Floats:
        return self._function(samples)

    @staticmethod
    def compose(network: Path | cache.Arrays) -> Embedder:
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
