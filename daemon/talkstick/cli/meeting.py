"""`talkstick meeting`: commands for the running daemon."""

from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import ConfigOption, control_client, printable
from talkstick.cli.outputs import STANDARD_OUTPUT, output
from talkstick.errors import SettingsError
from talkstick.meetings.export import Format, render
from talkstick_protocol.commands import Command, EndMeeting, NameSpeaker, Pause, Resume

app = typer.Typer(help="End, pause, resume or export the meeting, or name a speaker.", no_args_is_help=True)


@app.command()
def end(config: ConfigOption = None) -> None:
    """End the meeting now, and forget its voices."""
    _do(config, EndMeeting())


@app.command()
def pause(config: ConfigOption = None) -> None:
    """Close the microphone until `meeting resume`. A restart does not reopen it."""
    _do(config, Pause())


@app.command()
def resume(config: ConfigOption = None) -> None:
    """Open the microphone again."""
    _do(config, Resume())


@app.command()
def name(
    speaker: Annotated[str, typer.Argument(help="The speaker's id, as `status` shows it.")],
    name: Annotated[str, typer.Argument(help='Their name; "" takes it away.')],
    config: ConfigOption = None,
) -> None:
    """Name a speaker, for this meeting only. To be remembered, a person enrols."""
    _do(config, NameSpeaker(speaker=speaker, name=name or None))


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="The file to write; - is standard output.")] = STANDARD_OUTPUT,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default OUT's extension, or json.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write the record of the current meeting, or else of the last."""
    try:
        form = form or Format(out.suffix[1:].lower() or Format.JSON)
    except ValueError:
        raise SettingsError(f"{out}: give --format, or end the name in one of {', '.join(Format)}.") from None
    record = control_client(config).export()
    with output(out) as write:
        write(render(record, form))


def _do(config: Path | None, command: Command) -> None:
    typer.echo(printable(control_client(config).do(command)))
