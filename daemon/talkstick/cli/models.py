"""`talkstick models`."""

import os
import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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

if TYPE_CHECKING:
    from talkstick.models.fetch import Download

Failures = defaultdict[str, list[str]]
"""The files that could not be fetched, by the reason."""

app = typer.Typer(help="Fetch, list, train or calibrate the models.", no_args_is_help=True)


@app.command()
def fetch(
    models: ModelsOption = None,
    captions: Annotated[
        bool, typer.Option("--captions", help="Also the speech recogniser, for words.")
    ] = False,
    recogniser: Annotated[
        str | None, typer.Option(metavar="NAME", help="Which recogniser: moonshine or whisper:NAME.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also replace networks of your own.")] = False,
    config: ConfigOption = None,
) -> None:
    """Download the two networks, and the recogniser if words are wanted, unless they are there."""
    from talkstick.models.adapter import problem_with
    from talkstick.models.fetch import NETWORKS

    settings = load_settings(config, models=models, recogniser=recogniser)
    folder = settings.models
    end_tidily_on_sigterm()
    failures: Failures = defaultdict(list)
    for network in NETWORKS:
        path = folder / network.file
        if network.matches(path) or (not force and path.exists() and not problem_with(path)):
            _is_there(path)
        else:
            _fetch(network, folder, failures)
    if captions or recogniser or settings.captions:
        _fetch_recogniser(folder, settings.recogniser, failures, force=force)
    if failures:
        reasons = "; ".join(f"{' and '.join(files)}: {reason}" for reason, files in failures.items())
        raise ModelError(f"Could not fetch {reasons}. Talkstick works with the models that it has.")


def _fetch_recogniser(folder: Path, name: str, failures: Failures, *, force: bool) -> None:
    from talkstick.words import fetching, recognisers

    location = recognisers.locate(folder, name)
    if name == recognisers.MOONSHINE:
        wrong = [each for each in fetching.MOONSHINE if not each.matches(folder / each.file)]
        if not wrong or (not force and not fetching.problem_with(folder, name)):
            _is_there(location.folder)
            return
        for each in wrong:
            _fetch(each, folder, failures)
    elif location.hub_name and (force or fetching.problem_with(folder, name)):
        recognisers.need_whisper()
        try:
            fetching.fetch_whisper(location.hub_name, location.folder)
        except ModelError as error:
            failures[str(error)].append(name)
        else:
            typer.echo(printable(f"Fetched {location.folder}. {RESTART}"))
    else:
        recognisers.check(folder, name)
        _is_there(location.folder)


def _fetch(download: "Download", folder: Path, failures: Failures) -> None:
    from talkstick.models.fetch import fetch

    try:
        aside = fetch(download, folder)
    except ModelError as error:
        failures[str(error)].append(download.file)
        return
    typer.echo(
        printable(f"Fetched {folder / download.file}: {download.title}, {download.licence}. {RESTART}")
    )
    if aside:
        typer.echo(printable(f"The file that was there is now {aside.name}; you may delete it."))


def _is_there(path: Path) -> None:
    if sys.stdout.isatty():
        typer.echo(printable(f"{path} is there."))


@app.command("list")
def list_models(models: ModelsOption = None, config: ConfigOption = None) -> None:
    """Show which models are there, with their source and licence."""
    from talkstick.models.adapter import REFERENCE_FILE, problem_with
    from talkstick.models.fetch import NETWORKS

    settings = load_settings(config, models=models)
    folder = settings.models
    check_models_flag(models)
    built_in = ("Talkstick, trained on LibriSpeech and speechocean762", "MIT; the corpora CC BY 4.0")
    origins = {REFERENCE_FILE: built_in} | {
        network.file: (f"{network.title}, {network.repository}", network.licence) for network in NETWORKS
    }
    rows, problems = [], []
    for name, origin in origins.items():
        path = folder / name
        if not os.path.lexists(path):
            rows.append((name, "built in" if name == REFERENCE_FILE else "missing", *origin))
        elif problem := problem_with(path):
            rows.append((name, "refused", "-", "-"))
            problems.append(problem)
        elif any(network.matches(path) for network in NETWORKS):
            rows.append((name, "present", *origin))
        else:
            rows.append((name, "present", "your own file", "-"))
    row, problem = _recogniser_row(folder, settings.recogniser)
    rows.append(row)
    problems += [problem] if problem else []
    typer.echo(printable(f"Folder: {folder}"))
    print_table(("Model", "State", "Source", "Licence"), rows)
    if any(state == "missing" for _, state, *_ in rows):
        typer.echo("`talkstick models fetch` downloads what is missing.")
    if row[1] == "not fetched":
        typer.echo("For words, `talkstick models fetch --captions` downloads the recogniser.")
    if problems:
        raise ModelError(" ".join(problems))


def _recogniser_row(folder: Path, name: str) -> tuple[tuple[str, str, str, str], str | None]:
    """Its line in the list, and why it is refused."""
    from talkstick.words import fetching, recognisers

    location, pinned = recognisers.locate(folder, name), fetching.MOONSHINE[0]
    origin = (f"Whisper, {location.hub_name}" if location.hub_name else "your own files", "-")
    if name == recognisers.MOONSHINE:
        origin = f"{pinned.title}, {pinned.repository}", pinned.licence
    if location.fetchable and not any(os.path.lexists(location.folder / file) for file in location.files):
        return (name, "not fetched", *origin), None
    if problem := fetching.problem_with(folder, name):
        return (name, "refused", "-", "-"), problem
    if name == recognisers.MOONSHINE and not all(
        each.matches(folder / each.file) for each in fetching.MOONSHINE
    ):
        origin = "your own files", "-"
    return (name, "present", *origin), None


app.command()(train)
app.command()(calibrate)
