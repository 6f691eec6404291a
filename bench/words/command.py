"""`python -m bench words PART`. Each part exits with 1 if it misses a target."""

from pathlib import Path
from typing import Annotated

import typer

from bench.figures import present
from bench.report import RESULTS_FOLDER, Report
from bench.words import accuracy, hours, live
from bench.words.errors import read_stm
from talkstick import settings
from talkstick.audio.files import read_all

Corpus = Annotated[Path, typer.Option(envvar="TALKSTICK_CORPUS", help="The folder that has words/.")]
Models = Annotated[
    Path | None, typer.Option(help="A models folder with Moonshine; by default the settings'.")
]
MEETING = "words/words-mixed"

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)


@app.command("accuracy")
def run_accuracy(
    corpus: Corpus,
    models: Models = None,
    whisper: Annotated[Path | None, typer.Option(help="A model for faster-whisper, to compare with.")] = None,
    starts: Annotated[int, typer.Option(min=1, help="Pool this many starts, 0.23 s apart.")] = 5,
    out: Path = RESULTS_FOLDER,
) -> None:
    """cpWER and CPU."""
    folder = models or settings.load().models
    raise typer.Exit(not accuracy.measure(corpus, folder, whisper, starts, Report("words-accuracy", out)))


@app.command("live")
def run_live(corpus: Corpus, models: Models = None, seconds: float = 240, out: Path = RESULTS_FOLDER) -> None:
    """Delay, cost and the delivery of labels. It plays `seconds` twice, in real time."""
    sound = read_all(corpus / f"{MEETING}.opus", max_seconds=seconds)
    figures = live.measure(models or settings.load().models, sound, read_stm(corpus / f"{MEETING}.stm"))
    raise typer.Exit(not present(Report("words-live", out), "Live captions", figures))


@app.command("hours")
def run_hours(
    corpus: Corpus,
    models: Models = None,
    length: Annotated[float, typer.Option("--hours", min=0)] = 4,
    talk: Annotated[float, typer.Option(min=0.02, max=1, help="The share of the time with talk.")] = 1,
    out: Path = RESULTS_FOLDER,
) -> None:
    """Memory and delay over a long meeting."""
    folder, sound = models or settings.load().models, read_all(corpus / f"{MEETING}.opus")
    raise typer.Exit(not hours.measure(folder, sound, length, talk, Report("words-hours", out)))
