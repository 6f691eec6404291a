"""What is measured: a method with a choice of models, and its run over some sound."""

import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from bench.cache import remembering
from talkstick import Diarizer
from talkstick.engine.interface import SAMPLE_RATE, Floats, Method, Voiceprint
from talkstick.errors import ModelError
from talkstick.library.engines import warm_up
from talkstick.models.adapter import REFERENCE_FILE, SEGMENTATION_FILE, VOICE_FILE, Models, load
from talkstick_protocol import Event

STEP_SAMPLES = SAMPLE_RATE // 10


class Configuration(StrEnum):
    """Which networks of a models folder are used."""

    BUILT_IN = "built-in"
    SEGMENTATION = "segmentation"
    VOICE = "voice"
    NETWORKS = "networks"


NETWORK_FILES = {
    Configuration.BUILT_IN: (),
    Configuration.SEGMENTATION: (SEGMENTATION_FILE,),
    Configuration.VOICE: (VOICE_FILE,),
    Configuration.NETWORKS: (SEGMENTATION_FILE, VOICE_FILE),
}


@dataclass
class Run:
    """`steps` holds the CPU seconds of each 100 ms that was heard; `cpu_seconds` also covers the finish."""

    events: list[Event] = field(default_factory=list)
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    steps: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class System:
    """`folder` holds exactly the models of `configuration`. If `cached`, its CPU times mean nothing."""

    method: Method
    configuration: Configuration
    folder: Path
    cached: bool = False

    @property
    def name(self) -> str:
        return str(self.configuration if self.method is Method.DEFAULT else self.method)

    @property
    def flags(self) -> tuple[str, ...]:
        """What makes `talkstick run` or `talkstick file` this system."""
        return "--models", str(self.folder), "--method", self.method

    @cached_property
    def models(self) -> Models:
        models = load(self.folder, strict=True)
        warm_up(models, self.method)
        return remembering(models) if self.cached else models

    def hear(
        self,
        sound: Iterable[Floats | int],
        *,
        max_speakers: int | None = None,
        speakers: int | None = None,
        people: Mapping[str, Voiceprint] | None = None,
        far_end: bool = False,
        models: Models | None = None,
    ) -> Run:
        """Run one meeting through the library.

        A part is [frames] or [frames, channels], and a number is that many samples that pass unheard.
        With `far_end`, the last channel is what a call played.
        """
        diarizer = Diarizer(
            models=models or self.models,
            method=self.method,
            max_speakers=max_speakers,
            speakers=speakers,
            people=people,
        )
        run = Run()
        for part in sound:
            if isinstance(part, int):
                run.events += diarizer.skip(part)
                continue
            room = part[:, :-1] if far_end else part
            run.events += diarizer.use_channels(room.shape[1] if room.ndim > 1 else 1)
            for first in range(0, len(part), STEP_SAMPLES):
                step = slice(first, first + STEP_SAMPLES)
                began = time.process_time()
                run.events += diarizer.feed(room[step], part[step, -1] if far_end else None)
                run.steps.append(time.process_time() - began)
        began = time.process_time()
        run.events += diarizer.finish()
        run.cpu_seconds = sum(run.steps) + time.process_time() - began
        run.seconds = diarizer.seconds
        return run


def available(folder: Path, among: Iterable[Configuration] = Configuration) -> list[Configuration]:
    return [each for each in among if all((folder / name).exists() for name in NETWORK_FILES[each])]


@contextmanager
def open_systems(
    folder: Path, methods: Sequence[Method], configurations: Sequence[Configuration]
) -> Iterator[list[System]]:
    """The default method in each configuration, and the baselines, which use no network."""
    for configuration in configurations:
        if not available(folder, [configuration]):
            needed = " and ".join(NETWORK_FILES[configuration])
            raise ModelError(f"{folder}: '{configuration}' needs {needed}; run `talkstick models fetch`")
    with tempfile.TemporaryDirectory() as scratch:
        for configuration, networks in NETWORK_FILES.items():
            Path(scratch, configuration).mkdir()
            for name in (*networks, REFERENCE_FILE):
                if (folder / name).exists():
                    Path(scratch, configuration, name).symlink_to((folder / name).resolve())
        yield [
            System(method, configuration, Path(scratch, configuration))
            for method in dict.fromkeys(methods)
            for configuration in (
                dict.fromkeys(configurations) if method is Method.DEFAULT else [Configuration.BUILT_IN]
            )
        ]
