"""`talkstick models train` and `talkstick models calibrate`."""

import importlib.util
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from talkstick.cli.common import (
    ConfigOption,
    ModelsOption,
    end_tidily_on_sigterm,
    load_settings,
    printable,
    progress_bar,
)
from talkstick.errors import FileError, TalkstickError

if TYPE_CHECKING:
    from talkstick.models.adapter import Models
    from talkstick.training.conversations import Conversation
    from talkstick.training.material import Voices

RESTART = "A running daemon must be restarted to use it."
_TRAINING_MODULES = ("jax", "optax", "sklearn", "librosa")

VoicesArgument = Annotated[Path, typer.Argument(help="A folder with one recording for each person.")]
ConversationsOption = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FOLDER", help="Real conversations to calibrate on, each beside its RTTM. Repeatable."
    ),
]
LeaveOutOption = Annotated[
    int | None, typer.Option(metavar="N", min=2, help="Keep every Nth voice, from the first, for testing.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same models.")]


def train(
    voices: VoicesArgument,
    nonspeech: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A recording without speech, or a folder of them. Repeatable."),
    ] = None,
    conversations: ConversationsOption = None,
    leave_out_every: LeaveOutOption = None,
    seed: SeedOption = 0,
    effort: Annotated[
        float, typer.Option(min=0.001, max=100, help="Scales the number of training steps.")
    ] = 1.0,
    models: ModelsOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace models that were trained before.")] = False,
    config: ConfigOption = None,
) -> None:
    """Train and calibrate reference models on your own recordings, in place of the built-in ones."""
    if not all(map(importlib.util.find_spec, _TRAINING_MODULES)):
        install = f"{sys.executable} -m pip install '.[train]'"
        raise TalkstickError(
            f"Training needs the `train` extra: in Talkstick's source folder, run `{install}`."
        )
    from talkstick.models import adapter, reference
    from talkstick.training import recordings
    from talkstick.training import train as training

    target = load_settings(config, models=models).models / adapter.REFERENCE_FILE
    people, sounds = recordings.find_voices(voices, leave_out_every), recordings.find_sounds(nonspeech or [])
    real = recordings.read_conversations(conversations or [])
    _check_target(target)
    if target.exists() and not force and not adapter.problem_with(target):
        raise FileError(
            f"{target}: is there already. Give --force to replace it, or another --models folder."
        )
    end_tidily_on_sigterm()
    with _stages() as progress:
        spoken = recordings.read_voices(people, progress)
        noises = [recordings.read(path) for path in sounds]
        trained = training.train(spoken, noises, seed=seed, effort=effort, progress=progress)
        ready = replace(adapter.load(target.parent, strict=False), reference=trained)
        reference.save(_calibrated(ready, spoken, real, seed, progress).reference, target)
    typer.echo(printable(f"Trained {target} on {len(people)} voices. {RESTART}"))


def calibrate(
    voices: Annotated[
        Path | None, typer.Argument(help="A folder with one recording for each person. It may be left out.")
    ] = None,
    conversations: ConversationsOption = None,
    leave_out_every: LeaveOutOption = None,
    seed: SeedOption = 0,
    models: ModelsOption = None,
    config: ConfigOption = None,
) -> None:
    """Fit the score of one person against two anew, for the models and networks in the models folder.

    It needs voices, or labelled conversations with a minute of speech or more. Twenty minutes are better.
    """
    from talkstick.models import adapter, reference
    from talkstick.training import calibration, recordings

    target = load_settings(config, models=models).models / adapter.REFERENCE_FILE
    people = recordings.find_voices(voices, leave_out_every) if voices else []
    real = recordings.read_conversations(conversations or [])
    seconds = calibration.labelled_seconds(real)
    too_little = FileError(
        f"{target}: is left as it was. Calibration needs {calibration.LEAST_LABELLED_SECONDS} s of labelled "
        f"speech or more, shared among the people of a conversation, and has {seconds:.0f} s. "
        "Give more conversations, or more voices."
    )
    if not people and seconds < calibration.LEAST_LABELLED_SECONDS:
        raise too_little
    _check_target(target)
    end_tidily_on_sigterm()
    before = adapter.load(target.parent, strict=True)
    with _stages() as progress:
        after = _calibrated(before, recordings.read_voices(people, progress), real, seed, progress)
    if after.calibration is before.calibration:
        raise too_little
    reference.save(after.reference, target)
    typer.echo(printable(f"Calibrated {target}. {RESTART}"))


def _calibrated(
    models: "Models",
    voices: "Voices",
    real: Sequence["Conversation"],
    seed: int,
    progress: Callable[[str, int, int], None],
) -> "Models":
    import numpy as np

    from talkstick.training import calibration

    material = calibration.gather(models, voices, real, np.random.default_rng(seed), progress)
    fitted = calibration.fit(material, models.calibration)
    if fitted is models.calibration:
        typer.echo("There is too little speech to calibrate on, so the weights stay as they were.", err=True)
    return replace(models, reference=replace(models.reference, calibration=fitted))


def _check_target(target: Path) -> None:
    """Training takes long, so whatever would keep its result from being saved is refused first."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{target.parent}: {error.strerror}") from error
    if not os.access(target.parent, os.W_OK | os.X_OK) or target.is_dir():
        raise FileError(f"{target}: cannot be written")


@contextmanager
def _stages() -> Iterator[Callable[[str, int, int], None]]:
    """A line for each stage as it begins and, on a terminal, a bar while it lasts."""
    bars: dict[str, Callable[[float], None]] = {}
    with ExitStack() as current:

        def progress(stage: str, done: int, total: int) -> None:
            if stage not in bars:
                current.close()
                bars.clear()
                typer.echo(f"{stage}...", err=True)
                bars[stage] = current.enter_context(progress_bar("", total))
            bars[stage](done)

        yield progress
