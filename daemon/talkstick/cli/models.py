"""`talkstick models`."""

import importlib.util
import os
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import (
    ConfigOption,
    ModelsOption,
    check_models_flag,
    load_settings,
    print_table,
    printable,
    progress_bar,
)
from talkstick.errors import FileError, ModelError, TalkstickError

# Training takes no more than this from one recording, so that memory depends only on their number.
LONGEST_RECORDING_SECONDS = 600

app = typer.Typer(help="Fetch, list or train the models.", no_args_is_help=True)

_TRAINING_MODULES = ("jax", "optax", "sklearn", "librosa")
_RESTART = "A running daemon must be restarted to use it."


@app.command()
def fetch(
    models: ModelsOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also replace networks of your own.")] = False,
    config: ConfigOption = None,
) -> None:
    """Download the two networks, unless they are there."""
    from talkstick.models import fetch as hub

    folder = load_settings(config, models=models).models
    _end_tidily_on_sigterm()
    failures = defaultdict(list)
    for source in hub.SOURCES:
        path = folder / source.file
        if source.matches(path) or (not force and path.exists() and not _problem(path)):
            if sys.stdout.isatty():
                typer.echo(printable(f"{path} is there."))
            continue
        try:
            aside = hub.fetch(source, folder)
        except ModelError as error:
            failures[str(error)].append(source.file)
        else:
            typer.echo(printable(f"Fetched {path}: {source.title}, {source.licence}. {_RESTART}"))
            if aside:
                typer.echo(printable(f"The file that was there is now {aside.name}; you may delete it."))
    if failures:
        reasons = "; ".join(f"{' and '.join(files)}: {reason}" for reason, files in failures.items())
        raise ModelError(f"Could not fetch {reasons}. Talkstick works with the models that it has.")


@app.command("list")
def list_models(models: ModelsOption = None, config: ConfigOption = None) -> None:
    """Show which models are there, with their source and licence."""
    from talkstick.models.adapter import REFERENCE_FILE
    from talkstick.models.fetch import SOURCES

    folder = load_settings(config, models=models).models
    check_models_flag(models)
    built_in = ("Talkstick, trained on LibriSpeech and speechocean762", "MIT; the corpora CC BY 4.0")
    origins = {REFERENCE_FILE: built_in} | {
        source.file: (f"{source.title}, {source.repository}", source.licence) for source in SOURCES
    }
    rows, problems = [], []
    for name, origin in origins.items():
        path = folder / name
        if not os.path.lexists(path):
            rows.append((name, "built in" if name == REFERENCE_FILE else "missing", *origin))
        elif problem := _problem(path):
            rows.append((name, "refused", "-", "-"))
            problems.append(problem)
        elif any(source.matches(path) for source in SOURCES):
            rows.append((name, "present", *origin))
        else:
            rows.append((name, "present", "your own file", "-"))
    typer.echo(printable(f"Folder: {folder}"))
    print_table(("Model", "State", "Source", "Licence"), rows)
    if any(state == "missing" for _, state, *_ in rows):
        typer.echo("`talkstick models fetch` downloads what is missing.")
    if problems:
        raise ModelError(" ".join(problems))


@app.command()
def train(
    voices: Annotated[Path, typer.Argument(help="A folder with one recording for each person.")],
    nonspeech: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A recording without speech, or a folder of them. Repeatable."),
    ] = None,
    leave_out_every: Annotated[
        int | None,
        typer.Option(metavar="N", min=2, help="Keep every Nth voice, from the first, for testing."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same models.")] = 0,
    effort: Annotated[
        float, typer.Option(min=0.001, max=100, help="Scales the number of training steps.")
    ] = 1.0,
    models: ModelsOption = None,
    force: Annotated[bool, typer.Option("--force", help="Replace models that were trained before.")] = False,
    config: ConfigOption = None,
) -> None:
    """Train reference models on your own recordings, to be used in place of the built-in ones."""
    if not all(map(importlib.util.find_spec, _TRAINING_MODULES)):
        raise TalkstickError(
            f"Training needs the `train` extra: in Talkstick's source folder, run `{sys.executable} -m pip install '.[train]'`."
        )
    from talkstick.audio.files import read_all
    from talkstick.models import reference
    from talkstick.models.adapter import REFERENCE_FILE
    from talkstick.training import train as training
    from talkstick.training.recordings import find_sounds, find_voices

    target = load_settings(config, models=models).models / REFERENCE_FILE
    people = [
        voice for row, voice in enumerate(find_voices(voices)) if not leave_out_every or row % leave_out_every
    ]
    paths = [path for _, path in people] + find_sounds(nonspeech or [])
    _check_target(target, replace=force)
    _end_tidily_on_sigterm()
    with _stages() as progress:
        sounds = []
        for path in paths:
            sounds.append(read_all(path, max_seconds=LONGEST_RECORDING_SECONDS))
            progress("Reading", len(sounds), len(paths))
        spoken = [(sex, samples) for (sex, _), samples in zip(people, sounds, strict=False)]
        trained = training.train(spoken, sounds[len(people) :], seed=seed, effort=effort, progress=progress)
    reference.save(trained, target)
    typer.echo(printable(f"Trained {target} on {len(people)} voices. {_RESTART}"))


def _problem(path: Path) -> str | None:
    from talkstick.models.adapter import check

    try:
        check(path)
    except ModelError as error:
        return str(error)
    return None


def _check_target(target: Path, *, replace: bool) -> None:
    """Training takes long, so whatever would keep its result from being saved is refused first."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{target.parent}: {error.strerror}") from error
    if not os.access(target.parent, os.W_OK | os.X_OK) or target.is_dir():
        raise FileError(f"{target}: cannot be written")
    if target.exists() and not replace and not _problem(target):
        raise FileError(
            f"{target}: is there already. Give --force to replace it, or another --models folder."
        )


def _end_tidily_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))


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
