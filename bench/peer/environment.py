"""diart's own environment, and its pipeline as a process there."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from talkstick.engine.interface import Floats
from talkstick.errors import FileError, TalkstickError
from talkstick.formats.rttm import Turn
from talkstick.models.adapter import SEGMENTATION_FILE, VOICE_FILE

RELEASE = "diart==0.9.2"
REQUIREMENTS = Path(__file__).with_name("requirements.txt")
PIPELINE = Path(__file__).with_name("pipeline.py")

Peer = Callable[[Floats], tuple[list[Turn], float]]
"""From a recording's samples to its turns, and the CPU seconds that they took."""


def install(folder: Path) -> Path:
    """The Python of an environment with diart, which is made or completed as needed."""
    python, stamp = folder / "bin" / "python", folder / "installed.txt"
    wanted = f"{REQUIREMENTS.read_text()}{RELEASE}\n"
    if python.exists() and stamp.exists() and stamp.read_text() == wanted:
        return python
    if not (folder / "pyvenv.cfg").exists() and any(folder.glob("*")):
        raise FileError(f"{folder}: holds something else; name a new folder for diart's environment")
    print(f"bench: installing {RELEASE} into {folder}", file=sys.stderr)
    pip: list[str | Path] = [python, "-m", "pip", "install", "--quiet", "--no-warn-conflicts"]
    try:
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([*pip, "--requirement", REQUIREMENTS], check=True)
        subprocess.run([*pip, "--no-deps", RELEASE], check=True)
    except subprocess.CalledProcessError as error:
        raise TalkstickError("diart could not be installed; its NumPy needs Python 3.11 or 3.12") from error
    stamp.write_text(wanted)
    return python


@contextmanager
def running(python: Path, models: Path) -> Iterator[Peer]:
    """diart on the networks in `models`, as they were fetched."""
    command: list[str | Path] = [python, "-P", PIPELINE, models / SEGMENTATION_FILE, models / VOICE_FILE]
    variables = os.environ | {"OMP_NUM_THREADS": "1", "ORT_DISABLE_TELEMETRY": "1"}
    with (
        tempfile.TemporaryDirectory() as scratch,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables
        ) as process,
    ):

        def hear(samples: Floats) -> tuple[list[Turn], float]:
            assert process.stdin and process.stdout
            path = Path(scratch, "samples.npy")
            np.save(path, samples)
            print(path, file=process.stdin, flush=True)
            if not (line := process.stdout.readline()):
                raise TalkstickError("diart ended early; its error is above")
            answer = json.loads(line)
            return [Turn(*turn) for turn in answer["turns"]], answer["cpu_seconds"]

        yield hear
