"""What the benchmarks keep between runs, outside the repository. Any of it may be deleted."""

import hashlib
import io
import os
import sqlite3
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from bench.corpus import Recording
from talkstick.engine.interface import Floats
from talkstick.models.adapter import Models

LOCK_WAIT_SECONDS = 60


def cache_folder() -> Path:
    folder = Path(os.environ.get("TALKSTICK_BENCH_CACHE") or platformdirs.user_cache_path("talkstick-bench"))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def rendered(name: str, corpus: Path, recipe: Path, write: Callable[[Path], None]) -> Recording:
    """The recording `name`, which `write` makes with its RTTM. It is made anew when `recipe` changes."""
    key = hashlib.sha256(recipe.read_bytes() + os.fsencode(corpus.resolve())).hexdigest()[:12]
    audio = cache_folder() / f"{recipe.stem}-{key}" / name
    if not audio.exists():
        audio.parent.mkdir(parents=True, exist_ok=True)
        # The sound is moved last, so that an interrupted run leaves nothing that passes for whole.
        with tempfile.TemporaryDirectory(dir=audio.parent) as scratch:
            draft = Path(scratch, audio.name)
            write(draft)
            draft.with_suffix(".rttm").replace(audio.with_suffix(".rttm"))
            draft.replace(audio)
    return Recording.beside(audio)


class RememberedNetwork:
    """A network that answers from disk for input that it has seen. Its digest and recipe key it."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._store = sqlite3.connect(
            cache_folder() / "networks.sqlite3", timeout=LOCK_WAIT_SECONDS, isolation_level=None
        )
        self._store.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, array BLOB NOT NULL)"
        )

    def __call__(self, samples: Floats, *others: Any) -> Any:
        """The network's output: an array, or a tuple of them."""
        digest = hashlib.sha256(self._network.digest + bytes([self._network.recipe]))
        for each in map(np.asarray, (samples, *others)):
            digest.update(f"{each.dtype} {each.shape}".encode() + each.tobytes())
        if row := self._store.execute(
            "SELECT array FROM outputs WHERE key = ?", [digest.digest()]
        ).fetchone():
            saved, arrays = io.BytesIO(row[0]), []
            while saved.tell() < len(row[0]):
                arrays.append(np.load(saved))
            return tuple(arrays) if len(arrays) > 1 else arrays[0]
        output, saved = self._network(samples, *others), io.BytesIO()
        for array in output if isinstance(output, tuple) else [output]:
            np.save(saved, array)
        self._store.execute(
            "INSERT OR IGNORE INTO outputs VALUES (?, ?)", [digest.digest(), saved.getvalue()]
        )
        return output

    def __getattr__(self, name: str) -> Any:
        return getattr(self._network, name)


def remembering(models: Models) -> Models:
    return replace(
        models,
        segmentation=models.segmentation and RememberedNetwork(models.segmentation),
        voice=models.voice and RememberedNetwork(models.voice),
    )
