"""Keeps lean networks in the user's cache folder, and has a missing or damaged one made."""

import io
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs

Arrays = dict[str, np.ndarray]
"""A lean network. An empty one says that its source has to be used as it is."""

# Goes up whenever the same source would give another lean network.
RECIPE = 2
_KEPT_FILES = 8
_MOST_SECONDS = 120


def folder() -> Path:
    return platformdirs.user_cache_path("talkstick") / "networks"


def lean(kind: str, source: Path, digest: bytes) -> Arrays:
    """The lean network for `source`, whose SHA-256 is `digest`."""
    path = folder() / f"{kind}-{digest.hex()[:16]}-{RECIPE}-{onnxruntime.__version__}.npz"
    with suppress(Exception):  # The errors of zipfile and NumPy share no narrower base.
        return _unpack(path)
    try:
        # In a process of its own, so that the memory and the modules that it takes are given back.
        command = [sys.executable, "-P", "-m", __package__, kind, str(source)]
        packed = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=_MOST_SECONDS
        ).stdout
        arrays = _unpack(io.BytesIO(packed))
    except (OSError, ValueError, subprocess.SubprocessError):
        return {}
    with suppress(OSError):
        _keep(packed, path)
    return arrays


def _unpack(file: Path | io.BytesIO) -> Arrays:
    """Reading to the end checks each array's CRC."""
    with np.load(file) as arrays:
        return dict(arrays)


def _keep(packed: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(packed)
        draft.replace(path)
    for old in sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime)[:-_KEPT_FILES]:
        old.unlink()
