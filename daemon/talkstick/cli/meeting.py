"""`talkstick meeting`: commands for the running daemon."""

import math
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import ConfigOption, JsonOption, clock, control_client, print_table, printable
from talkstick.cli.outputs import STANDARD_OUTPUT, output
from talkstick.errors import SettingsError
from talkstick.formats.export import Format, render
from talkstick_protocol import Summary
from talkstick_protocol.commands import (
    NEW_SPEAKER,
    SHORT_ID_CHARACTERS,
    AssignStretch,
    Command,
    DeleteMeeting,
    EndMeeting,
    MergeSpeakers,
    NameSpeaker,
    Pause,
    Resume,
)

app = typer.Typer(
    help="End or pause the meeting; list, export, correct or delete records.", no_args_is_help=True
)

MEETING_HELP = "Its id, or the first characters, from `meeting list`."
MeetingOption = Annotated[str | None, typer.Option(metavar="ID", help=MEETING_HELP)]
Speaker = Annotated[str, typer.Argument(help="A speaker's id, as `status` or the record shows it.")]
Time = Annotated[str, typer.Argument(help="On the meeting's clock: seconds, or as in 1:02:03.5.")]


@app.command()
def end(meeting: MeetingOption = None, config: ConfigOption = None) -> None:
    """End the meeting now, and forget its voices. Its record is kept."""
    _do(config, EndMeeting(meeting=meeting))


@app.command()
def pause(config: ConfigOption = None) -> None:
    """Close the microphone until `meeting resume`. A restart does not reopen it."""
    _do(config, Pause())


@app.command()
def resume(config: ConfigOption = None) -> None:
    """Open the microphone again."""
    _do(config, Resume())


@app.command("list")
def list_meetings(json: JsonOption = False, config: ConfigOption = None) -> None:
    """Show the meeting in progress and those that are kept, newest first."""
    listing = control_client(config).listing()
    for problem in listing.problems:
        typer.echo(printable(problem), err=True)
    if json:
        typer.echo(listing.model_dump_json(include={"meetings"}))
    elif listing.meetings:
        print_table(
            ("Meeting", "Started", "Length", "Speech", "Speakers", "Kept until"), map(_row, listing.meetings)
        )
    else:
        typer.echo("No meeting is in progress, and none is kept.")


@app.command()
def export(
    out: Annotated[Path, typer.Argument(help="The file to write; - is standard output.")] = STANDARD_OUTPUT,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default OUT's extension, or json.")
    ] = None,
    meeting: MeetingOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a meeting's record: by default the latest, unless that is only some small talk."""
    try:
        form = form or Format(out.suffix[1:].lower() or Format.JSON)
    except ValueError:
        raise SettingsError(f"{out}: give --format, or end the name in one of {', '.join(Format)}.") from None
    exported = control_client(config).exported(meeting)
    with output(out) as write:
        write(render(exported.record, form))
    if exported.message:
        typer.echo(printable(f"{exported.message} --meeting ID chooses another."), err=True)


@app.command()
def name(
    speaker: Speaker,
    name: Annotated[str, typer.Argument(help='Their name; "" takes it away.')],
    meeting: MeetingOption = None,
    config: ConfigOption = None,
) -> None:
    """Name a speaker, for this meeting only. To be remembered, a person enrols."""
    done = control_client(config).done(NameSpeaker(speaker=speaker, name=name or None, meeting=meeting))
    typer.echo(printable(done.message))
    for other in done.namesakes:
        command = f"talkstick meeting merge {speaker} {other}" + (f" --meeting {meeting}" if meeting else "")
        typer.echo(printable(f"Speaker {other} has that name too. If they are one person: `{command}`."))


@app.command()
def merge(source: Speaker, into: Speaker, meeting: MeetingOption = None, config: ConfigOption = None) -> None:
    """Two ids are one person: INTO gets the turns of SOURCE, and the name if it has none."""
    _do(config, MergeSpeakers(source=source, into=into, meeting=meeting))


@app.command()
def assign(
    start: Time,
    end: Time,
    speaker: Annotated[
        str, typer.Argument(help=f"A speaker's id, or {NEW_SPEAKER} for someone who has none.")
    ],
    source: Annotated[
        str | None, typer.Option("--from", metavar="SPEAKER", help="Only this speaker's part of it.")
    ] = None,
    meeting: MeetingOption = None,
    config: ConfigOption = None,
) -> None:
    """Give the speech from START to END to SPEAKER."""
    times = {"start": _seconds(start), "end": _seconds(end)}
    _do(
        config,
        AssignStretch.model_validate(times | {"speaker": speaker, "source": source, "meeting": meeting}),
    )


@app.command()
def delete(
    meeting: Annotated[str, typer.Option(metavar="ID", help=MEETING_HELP)], config: ConfigOption = None
) -> None:
    """Erase a meeting's record, from the archive too."""
    _do(config, DeleteMeeting(meeting=meeting))


def _do(config: Path | None, command: Command) -> None:
    typer.echo(printable(control_client(config).do(command)))


def _seconds(text: str) -> float:
    """A comma is a decimal point, as in subtitles and in much of the world."""
    try:
        parts = [float(part) for part in text.replace(",", ".").split(":")]
    except ValueError:
        parts = []
    if not 0 < len(parts) <= 3 or not all(0 <= part < math.inf for part in parts):
        raise SettingsError(f"{text!r} is not a time. Give seconds, as in 83.5, or 1:23.5.")
    return float(sum(part * 60**place for place, part in enumerate(reversed(parts))))


def _row(line: Summary) -> tuple[object, ...]:
    started = f"{line.started.astimezone():%Y-%m-%d %H:%M}"
    kept = f"{line.expires.astimezone():%Y-%m-%d %H:%M}" if line.expires else "in progress"
    lengths = clock(line.seconds), clock(line.speech_seconds)
    return line.meeting[:SHORT_ID_CHARACTERS], started, *lengths, line.speakers, kept
