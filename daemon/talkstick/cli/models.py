"""`talkstick models`."""

import os
import sys
from collections import defaultdict
from typing import Annotated

import typer

from talkstick.cli.common import (
    ConfigOption,
    ModelsOption,
    check_models_flag,
    end_tidily_on_sigterm,
    load_settings,
    print_table,
    printable,
)
from talkstick.cli.training import RESTART, calibrate, train
from talkstick.errors import ModelError

app = typer.Typer(help="Fetch, list, train or calibrate the models.", no_args_is_help=True)


@app.command()
def fetch(
    models: ModelsOption = None,
    force: Annotated[bool, typer.Option("--force", help="Also replace networks of your own.")] = False,
    config: ConfigOption = None,
) -> None:
    """Download the two networks, unless they are there."""
    from talkstick.models import fetch as hub
    from talkstick.models.adapter import problem_with

    folder = load_settings(config, models=models).models
    end_tidily_on_sigterm()
    failures = defaultdict(list)
    for source in hub.SOURCES:
        path = folder / source.file
        if source.matches(path) or (not force and path.exists() and not problem_with(path)):
            if sys.stdout.isatty():
                typer.echo(printable(f"{path} is there."))
            continue
        try:
            aside = hub.fetch(source, folder)
        except ModelError as error:
            failures[str(error)].append(source.file)
        else:
            typer.echo(printable(f"Fetched {path}: {source.title}, {source.licence}. {RESTART}"))
            if aside:
                typer.echo(printable(f"The file that was there is now {aside.name}; you may delete it."))
    if failures:
        reasons = "; ".join(f"{' and '.join(files)}: {reason}" for reason, files in failures.items())
        raise ModelError(f"Could not fetch {reasons}. Talkstick works with the models that it has.")


@app.command("list")
def list_models(models: ModelsOption = None, config: ConfigOption = None) -> None:
    """Show which models are there, with their source and licence."""
    from talkstick.models.adapter import REFERENCE_FILE, problem_with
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
        elif problem := problem_with(path):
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


app.command()(train)
app.command()(calibrate)
