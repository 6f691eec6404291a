"""What the commands share: options, the way to the daemon, and careful output."""

import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from talkstick import logs, settings
from talkstick.engine.interface import Method
from talkstick.errors import ModelError
from talkstick.settings import Settings
from talkstick_protocol import ControlClient

ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE", help="The TOML file with the settings.")]
ModelsOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder with the networks and reference.npz.")
]
MethodOption = Annotated[Method | None, typer.Option(help="Talkstick's own method, or a published baseline.")]
MaxSpeakersOption = Annotated[
    int | None, typer.Option(metavar="N", help="Never tell more than this many people apart.")
]
ChannelsOption = Annotated[
    str | None,
    typer.Option(metavar="LIST", help="The room's channels, as in 2-5,7. By default all but the far end."),
]
DeviceOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME", help="The microphone's name or part of it, a stream's URL, an SDP file, or -."
    ),
]
GeometryOption = Annotated[
    str | None,
    typer.Option(metavar="X,Y;X,Y;...", help="Each channel's position in metres, or a known array's name."),
]
RawOption = Annotated[
    str | None,
    typer.Option(metavar="FORMAT:RATE:CHANNELS", help="For a stream without a header, as in s16le:48000:2."),
]
ConnectOption = Annotated[
    list[str] | None,
    typer.Option(metavar="ENDPOINT", help="Where a daemon publishes; by default this machine's."),
]
KeyOption = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="The key file for the --connect at the same place; see `keys add`."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def load_settings(config: Path | None, **flags: object) -> Settings:
    """The settings, with logging set up to match."""
    loaded = settings.load(config, **flags)
    logs.configure(loaded.log_level)
    return loaded


def check_models_flag(models: Path | None) -> None:
    """A mistyped --models would otherwise pass for an empty folder, and quietly give worse results."""
    if models is not None and not models.expanduser().is_dir():
        raise ModelError(f"{models}: there is no such models folder.")


def control_client(config: Path | None) -> ControlClient:
    """Its errors are reported like Talkstick's own."""
    return ControlClient(load_settings(config).control_socket)


def printable(text: object) -> str:
    """On one line, and with nothing that a terminal would obey."""
    joiners = "\u200c\u200d"  # part of the spelling in Persian and in Indic scripts
    return "".join(c if c.isprintable() or c in joiners else ascii(c)[1:-1] for c in str(text))


def clock(seconds: float) -> str:
    """As in 1:02:03.4."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. No cell is taken for markup, and none is cut or wrapped."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(cell) for cell in row] for row in ([header, *rows] if header else rows)]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        typer.echo("  ".join(map(set_cell_size, row, widths)).rstrip())


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """A bar on standard error if that is a terminal. Call what it yields with the amount done so far."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console, hidden = Console(stderr=True), not sys.stderr.isatty()
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=total)
        yield lambda done: bar.update(task, completed=done)


def end_tidily_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
