"""The reference models, and their file: float32 arrays in an .npz with a format version, without pickle."""

import os
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from talkstick.baselines import mel_cepstra, speech_activity
from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.frontend import extractor
from talkstick.engine.frontend.convnet import ConvNet, Layer, Shape
from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import CEPSTRA, MEL_CHANNELS, NOISE_BANDS, WINDOW_SAMPLES
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import PROJECTED_DIMENSIONS
from talkstick.engine.kernels.score import WEIGHTS

FORMAT = 2  # Format 1 has no calibration.
LARGEST_BYTES = 50_000_000  # unpacked; a trained file has 4 MB
_CUES = ("built_in", "with_voice")


@dataclass(frozen=True, eq=False)
class Reference:
    """The default method's front end, the reference speakers of `kwon`, and `tno`'s speech and non-speech."""

    front: FrontEndModels
    kwon: tuple[Gmm, ...]
    tno: tuple[Gmm, Gmm]
    calibration: Calibration | None = None


def save(reference: Reference, path: Path) -> None:
    """The file appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as folder:
        partial = Path(folder, path.name)
        with partial.open("wb") as file:
            np.savez(file, allow_pickle=False, format=FORMAT, **dict(_arrays(reference)))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)


def read(path: Path) -> Reference:
    """Raises ValueError for a mismatched file, and whatever NumPy or zipfile does for a damaged one."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
            raise ValueError(f"it unpacks to more than {LARGEST_BYTES // 1_000_000} MB")
    with np.load(path, allow_pickle=False) as file:
        arrays = _Arrays(file)
    if (version := np.asarray(arrays.get("format")).tolist()) not in range(1, FORMAT + 1):
        raise ValueError(f"its format is {version}, and this release reads formats 1 to {FORMAT}")
    background = arrays.gmm("background", CEPSTRA)
    front = FrontEndModels(
        arrays.checked("filters", WINDOW_SAMPLES // 2 + 1, MEL_CHANNELS),
        arrays.network("speech", MEL_CHANNELS + NOISE_BANDS, extractor.SPEECH_SHAPE),
        arrays.network("voice", MEL_CHANNELS, extractor.VOICE_SHAPE),
        background,
        arrays.checked("projection", len(background.weights) * (1 + CEPSTRA), PROJECTED_DIMENSIONS),
    )
    people = max(sum(name.startswith("kwon.") and name.endswith(".means") for name in arrays), 1)
    kwon = tuple(arrays.gmm(f"kwon.{index}", mel_cepstra.DIMENSIONS) for index in range(people))
    speech, nonspeech = (arrays.gmm(f"tno.{index}", speech_activity.DECODER_DIMENSIONS) for index in (0, 1))
    calibration = None
    if "calibration.built_in" in arrays:
        calibration = Calibration(*(arrays.checked(f"calibration.{each}", len(WEIGHTS)) for each in _CUES))
    return Reference(front, kwon, (speech, nonspeech), calibration)


def _arrays(reference: Reference) -> Iterator[tuple[str, Floats]]:
    front = reference.front
    yield from (("filters", front.filters), ("projection", front.projection))
    for name, network in (("speech", front.speech), ("voice", front.voice)):
        for index, layer in enumerate(network):
            yield from ((f"{name}.{index}.weights", layer.weights), (f"{name}.{index}.bias", layer.bias))
    if reference.calibration:
        yield from ((f"calibration.{each}", getattr(reference.calibration, each)) for each in _CUES)
    mixtures = {"background": front.background}
    for name, group in (("kwon", reference.kwon), ("tno", reference.tno)):
        mixtures |= {f"{name}.{index}": gmm for index, gmm in enumerate(group)}
    for name, gmm in mixtures.items():
        yield from ((f"{name}.{part}", getattr(gmm, part)) for part in ("weights", "means", "variances"))


class _Arrays(dict[str, np.ndarray]):
    def checked(self, name: str, *shape: int, positive: bool = False) -> Floats:
        array = self.get(name)
        if array is None:
            raise ValueError(f"it lacks '{name}'")
        if array.shape != shape or array.dtype != np.float32:
            raise ValueError(f"'{name}' is {array.dtype} {array.shape}, not float32 {shape}")
        if not np.isfinite(array).all() or (positive and array.min() <= 0):
            raise ValueError(f"'{name}' holds impossible numbers")
        return array

    def gmm(self, name: str, dimensions: int) -> Gmm:
        components = max(np.size(self.get(f"{name}.weights", ())), 1)
        return Gmm(
            self.checked(f"{name}.weights", components, positive=True),
            self.checked(f"{name}.means", components, dimensions),
            self.checked(f"{name}.variances", components, dimensions, positive=True),
        )

    def network(self, name: str, inputs: int, shape: Shape) -> ConvNet:
        layers = []
        for index, (width, stride, outputs) in enumerate(shape):
            weights = self.checked(f"{name}.{index}.weights", width, inputs, outputs)
            layers.append(Layer(weights, self.checked(f"{name}.{index}.bias", outputs), stride))
            inputs = outputs
        return tuple(layers)
