"""Loads and checks the models at start-up. Nothing else reads a model file."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.frontend.segmentation import Segmentation
from talkstick.engine.frontend.segments import Embedder
from talkstick.errors import ModelError
from talkstick.models import reference
from talkstick.models.reference import Reference
from talkstick.settings import Settings

REFERENCE_FILE = "reference.npz"
SEGMENTATION_FILE = "segmentation.onnx"
VOICE_FILE = "voice.onnx"
BUILT_IN = Path(__file__).with_name("data") / REFERENCE_FILE

# Goes up whenever the same models would make another voiceprint, so that stored ones are rebuilt.
_VOICEPRINT_RECIPE = 2
_REMEDIES = {
    REFERENCE_FILE: "Delete it to use the built-in models, or run `talkstick models train` again.",
    SEGMENTATION_FILE: "Run `talkstick models fetch` to replace it, or delete it.",
    VOICE_FILE: "Run `talkstick models fetch` to replace it, or delete it.",
}


@dataclass(frozen=True, eq=False)
class Models:
    """Ready to hand to an engine. `problems` has a line for each fault that the user can mend."""

    reference: Reference
    segmentation: Segmentation | None = None
    voice: Embedder | None = None
    in_use: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()

    @cached_property
    def calibration(self) -> Calibration:
        """Models without one are of the same design as the built-in ones, and borrow theirs."""
        found = self.reference.calibration or reference.read(BUILT_IN).calibration
        assert found
        return found

    @cached_property
    def voiceprint_key(self) -> str:
        """The same for all models whose voiceprints fit each other."""
        front = self.reference.front
        digest = hashlib.sha256(front.voice[-1].weights.tobytes() + front.speech[-1].weights.tobytes())
        digest.update(getattr(self.voice, "digest", b""))
        return f"{_VOICEPRINT_RECIPE}-{digest.hexdigest()[:16]}"


def configured(settings: Settings, *, strict: bool) -> Models:
    """Only the default folder may be missing. Any other is mistyped, and would quietly give worse results."""
    return load(settings.models, strict=strict, expected="models" in settings.model_fields_set)


def load(folder: Path, *, strict: bool, expected: bool = False) -> Models:
    """The models in `folder`, over the built-in ones. If `strict`, a bad file raises ModelError."""
    loaded: dict[str, Any] = {}
    problems = []
    try:
        present = {path.name for path in folder.iterdir()}
    except FileNotFoundError:
        present = set()
        if expected:
            problems.append(f"{folder}: there is no such models folder. `talkstick models fetch` makes it.")
    except OSError as error:
        present = set()
        problems.append(f"{folder}: cannot be read as a folder of models ({error.strerror}).")
    for name in _REMEDIES:
        try:
            if name in present:
                loaded[name] = _open(folder / name, _REMEDIES[name])
        except ModelError as error:
            problems.append(str(error))
    if strict and problems:
        raise ModelError(problems[0])
    for name in (SEGMENTATION_FILE, VOICE_FILE):
        if name in loaded and (why := loaded[name].no_copy):
            line = f"{folder / name}: takes more CPU, for want of a faster copy ({_brief(why)}). {why.remedy}"
            if why.remedy and not strict:
                problems.append(line)
            else:
                # This log goes to standard error, unless the calling program says otherwise.
                logging.getLogger("talkstick").warning(line.rstrip())
    return Models(
        loaded.get(REFERENCE_FILE) or _open(BUILT_IN, "Install Talkstick again."),
        loaded.get(SEGMENTATION_FILE),
        loaded.get(VOICE_FILE),
        in_use=(*(() if REFERENCE_FILE in loaded else ("built-in",)), *loaded),
        problems=tuple(problems),
    )


def check(path: Path) -> None:
    """Raise ModelError unless `path`, which has one of the three names, holds what its name promises."""
    _open(path, _REMEDIES[path.name])


def problem_with(path: Path) -> str | None:
    """What `check` has to say against `path`."""
    try:
        check(path)
    except ModelError as error:
        return str(error)
    return None


def _open(path: Path, remedy: str) -> Any:
    reader = _reader(path.name)
    try:
        if not path.is_file():
            raise ValueError("it is not a file")
        return reader(path)
    except Exception as error:  # The errors of onnxruntime, zipfile and NumPy share no narrower base.
        raise ModelError(f"{path}: is damaged or not the right model ({_brief(error)}). {remedy}") from error


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:200]


def _reader(name: str) -> Callable[[Path], object]:
    if name == REFERENCE_FILE:
        return reference.read
    from talkstick.models import networks  # Without a network, onnxruntime is never loaded.

    return networks.SegmentationNetwork if name == SEGMENTATION_FILE else networks.VoiceNetwork
