"""Talkstick: who is speaking now, from a room's microphone. docs/library.md describes what is here."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# onnxruntime reports to its maker unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# The engine's matrices are small: a BLAS thread pool only burns CPU while it waits for them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

__all__ = ["Diarizer", "TalkstickError", "Timeline", "__version__", "diarize"]

if TYPE_CHECKING:
    from talkstick.errors import TalkstickError
    from talkstick.library.diarizer import Diarizer
    from talkstick.library.recordings import diarize
    from talkstick.library.timeline import Timeline

    __version__: str
else:
    _HOMES = {
        "Diarizer": "library.diarizer",
        "diarize": "library.recordings",
        "Timeline": "library.timeline",
        "TalkstickError": "errors",
    }

    def __getattr__(name: str) -> object:
        """Every command imports this package, and most need neither NumPy nor the engine."""
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name in _HOMES:
            return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        if name == "models":
            import_module(f"{__name__}.models.adapter")
            return import_module(f"{__name__}.models")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
