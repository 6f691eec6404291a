"""`talkstick meeting`: commands for the running daemon, and corrections to a saved record."""

import math
import shlex
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import ConfigOption, JsonOption, clock, control_client, print_table, printable
from talkstick.cli.outputs import STANDARD_OUTPUT, format_of, output
from talkstick.errors import FileError, SettingsError, TalkstickError
from talkstick.formats import minutes
from talkstick.formats.export import Format, render
from talkstick_protocol import Summary
from talkstick_protocol.commands import (
    NEW_SPEAKER,
    SHORT_ID_CHARACTERS,
    AssignStretch,
    Command,
    DeleteMeeting,
    Done,
    EndMeeting,
    Exported,
    MergeSpeakers,
    NameSpeaker,
    Pause,
    Resume,
    Undo,
)

app = typer.Typer(
    help="End or pause the meeting; list, export, correct or delete records; write the minutes.",
    no_args_is_help=True,
)

MEETING_HELP = "Its id, or the first characters, from `meeting list`."
MeetingOption = Annotated[str | None, typer.Option(metavar="ID", help=MEETING_HELP)]
RecordOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Correct this saved JSON record in place. It needs no daemon."),
]
Out = Annotated[Path, typer.Argument(help="The file to write; - is standard output.")]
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
            ("Meeting", "Started", "Length", "Speech", "Speakers", "Kept until", "Names"),
            map(_row, listing.meetings),
        )
    else:
        typer.echo("No meeting is in progress, and none is kept.")


@app.command()
def export(
    out: Out = STANDARD_OUTPUT,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default OUT's extension, or json.")
    ] = None,
    meeting: MeetingOption = None,
    config: ConfigOption = None,
) -> None:
    """Write a meeting's record: by default the latest, unless that is only some small talk."""
    form = form or format_of(out, Format, "--format") or Format.JSON
    exported = control_client(config).exported(meeting)
    with output(out) as write:
        write(render(exported.record, form))
    _tell_which(exported)


@app.command()
def transcript(
    out: Out = STANDARD_OUTPUT,
    form: Annotated[
        minutes.Format | None, typer.Option("--format", help="By default OUT's extension, or txt.")
    ] = None,
    meeting: MeetingOption = None,
    config: ConfigOption = None,
) -> None:
    """Write who said what: by default in the latest meeting, unless that is only some small talk."""
    form = form or format_of(out, minutes.Format, "--format") or minutes.Format.TEXT
    exported = control_client(config).exported(meeting)
    _tell_which(exported)
    if not exported.record.captions:
        raise TalkstickError(
            "That meeting's record holds no words. They are written down only with `run --captions`, "
            "and archived only with `archive_words`."
        )
    with output(out) as write:
        write(minutes.render(exported.record, form))


@app.command()
def name(
    speaker: Speaker,
    name: Annotated[str, typer.Argument(help='Their name; "" takes it away.')],
    meeting: MeetingOption = None,
    record: RecordOption = None,
    config: ConfigOption = None,
) -> None:
    """Name a speaker, for this meeting only. To be remembered, a person enrols."""
    done = _correct(config, record, NameSpeaker(speaker=speaker, name=name or None, meeting=meeting))
    which = ["--record", str(record)] if record else ["--meeting", meeting] if meeting else []
    for other in done.namesakes:
        command = shlex.join(["talkstick", "meeting", "merge", speaker, other, *which])
        typer.echo(printable(f"Speaker {other} has that name too. If they are one person: `{command}`."))


@app.command()
def merge(
    source: Speaker,
    into: Speaker,
    meeting: MeetingOption = None,
    record: RecordOption = None,
    config: ConfigOption = None,
) -> None:
    """Two ids are one person: INTO gets the turns of SOURCE, and the name if it has none."""
    _correct(config, record, MergeSpeakers(source=source, into=into, meeting=meeting))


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
    record: RecordOption = None,
    config: ConfigOption = None,
) -> None:
    """Give the speech from START to END to SPEAKER."""
    times = {"start": _seconds(start), "end": _seconds(end)}
    _correct(
        config,
        record,
        AssignStretch.model_validate(times | {"speaker": speaker, "source": source, "meeting": meeting}),
    )


@app.command()
def undo(meeting: MeetingOption = None, config: ConfigOption = None) -> None:
    """Take back the latest merge or assignment."""
    _do(config, Undo(meeting=meeting))


@app.command()
def delete(
    meeting: Annotated[str, typer.Option(metavar="ID", help=MEETING_HELP)], config: ConfigOption = None
) -> None:
    """Erase a meeting's record, from the archive too."""
    _do(config, DeleteMeeting(meeting=meeting))


def _do(config: Path | None, command: Command) -> None:
    typer.echo(printable(control_client(config).do(command)))


def _correct(
    config: Path | None, path: Path | None, command: NameSpeaker | MergeSpeakers | AssignStretch
) -> Done:
    if path is None:
        done = control_client(config).done(command)
    elif command.meeting:
        raise SettingsError("Give either --record or --meeting, not both.")
    elif path.exists() and not path.is_file():
        raise FileError(f"{path}: is not a file that can be changed in place.")
    else:
        from talkstick.formats import records
        from talkstick.meetings.saved import corrected

        record, done = corrected(records.read(path), command)
        with output(path.absolute()) as write:
            write(render(record, Format.JSON))
    typer.echo(printable(done.message))
    return done


def _tell_which(exported: Exported) -> None:
    if exported.message:
        typer.echo(printable(f"{exported.message} --meeting ID chooses another."), err=True)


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
    return line.meeting[:SHORT_ID_CHARACTERS], started, *lengths, line.speakers, kept, ", ".join(line.names)
