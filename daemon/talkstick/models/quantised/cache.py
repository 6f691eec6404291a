"""Keeps the faster copies in the user's cache folder, and has a missing or damaged one made."""

import io
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import onnxruntime
import platformdirs

Arrays = dict[str, np.ndarray]
"""A copy's graph and weights."""

# Goes up whenever the same original would give another copy.
RECIPE = 2
MOST_SECONDS = 120
RETRY_DAYS = 7  # after a time-out, which may have come from a machine that was busy
_KEPT_FILES = 8
_SECONDS_PER_DAY = 24 * 3600


class NoCopyError(Exception):
    """Says why the original has to run. `remedy` is empty if the network itself is the cause."""

    def __init__(self, reason: str, remedy: str = "") -> None:
        super().__init__(reason)
        self.remedy = remedy


def folder() -> Path:
    return platformdirs.user_cache_path("talkstick") / "networks"


def refusal(reason: str) -> Arrays:
    """Is kept in place of a copy, for a network of which none can ever be made."""
    return {"refusal": np.array(reason)}


def copy_of(kind: str, original: Path, digest: bytes) -> Arrays:
    """The copy of `original`, whose SHA-256 is `digest`. Raises NoCopyError."""
    path = folder() / f"{kind}-{digest.hex()[:16]}-{RECIPE}-{onnxruntime.__version__}.npz"
    arrays = _kept(path) or _make(kind, original, path)
    if "refusal" in arrays:
        raise NoCopyError(str(arrays["refusal"]))
    if "timed_out_at" in arrays:
        raise NoCopyError(
            f"making one took more than {MOST_SECONDS} s",
            f"A start after {RETRY_DAYS} days tries again, and so does one after {path} is deleted.",
        )
    return arrays


def _kept(path: Path) -> Arrays:
    """Empty if the file is missing or damaged, or tells of a time-out long ago."""
    try:
        arrays = _unpack(path)
    except Exception:  # The errors of zipfile and NumPy share no narrower base.
        return {}
    if "timed_out_at" in arrays and abs(time.time() - arrays["timed_out_at"]) > RETRY_DAYS * _SECONDS_PER_DAY:
        return {}
    return arrays


def _make(kind: str, original: Path, path: Path) -> Arrays:
    # In a process of its own, so that the memory and the modules that it takes are given back.
    command = [sys.executable, "-P", "-m", __package__, kind, str(original)]
    try:
        made = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=MOST_SECONDS
        )
        arrays = _unpack(io.BytesIO(made.stdout))
    except subprocess.TimeoutExpired:
        arrays = {"timed_out_at": np.array(time.time())}
    except subprocess.CalledProcessError as error:
        last_line = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        reason = last_line or f"exit code {error.returncode}"
        raise NoCopyError(f"making one failed: {reason}", "The next start tries again.") from error
    with suppress(OSError):
        _keep(arrays, path)
    return arrays


def _unpack(file: Path | io.BytesIO) -> Arrays:
    """Reading to the end checks each array's CRC."""
    with np.load(file) as arrays:
        return dict(arrays)


def _keep(arrays: Arrays, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        np.savez(draft, allow_pickle=False, **arrays)
        draft.replace(path)
    for old in sorted(path.parent.glob("*.npz"), key=lambda each: each.stat().st_mtime)[:-_KEPT_FILES]:
        old.unlink()
