"""`talkstick transcript`: who said what."""

import math
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.outputs import STANDARD_OUTPUT, format_of, output
from talkstick.errors import FileError, SettingsError
from talkstick.formats.transcripts import Format
from talkstick_protocol import UNKNOWN

# With more of the words than this left without a speaker, the two files are probably not lined up.
DOUBTFUL_SHARE = 0.1


def transcript(
    record: Annotated[
        Path, typer.Option(metavar="RECORD.json", help="The meeting's record, exported as JSON.")
    ],
    words: Annotated[
        Path | None, typer.Argument(help="Whisper's JSON, SRT or WebVTT. By default the record's own words.")
    ] = None,
    offset: Annotated[
        float,
        typer.Option(
            metavar="SECONDS",
            help="The meeting's time at which the transcribed recording began; negative if it began earlier.",
        ),
    ] = 0.0,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write; - is standard output.")
    ] = STANDARD_OUTPUT,
    form: Annotated[
        Format | None, typer.Option("--format", help="By default the extension of --out, or as WORDS.")
    ] = None,
) -> None:
    """Put a meeting's speakers on a transcript of it, or write the minutes of a record that has words."""
    from talkstick.formats import minutes, records
    from talkstick.formats.text import text_of
    from talkstick.formats.transcripts.transcript import Transcript

    if not math.isfinite(offset):
        raise SettingsError(f"--offset: {offset} is not a number of seconds.")
    form = form or format_of(out, Format, "--format")
    meeting = records.read(record)
    if out.is_file() and out.samefile(record):
        raise SettingsError(f"{out}: that is the record; give --out another name.")
    if words is None:
        if not meeting.captions:
            raise FileError(f"{record}: holds no words. Give a transcript too, or use `file --transcript`.")
        with output(out) as write:
            write(minutes.render(meeting, form or Format.TEXT, title=record.stem))
        return
    with text_of(words, errors="surrogateescape") as text:
        said = Transcript(text, meeting, offset)
    if out.is_file() and out.samefile(words):
        raise SettingsError(f"{out}: that is the transcript being read; give --out another name.")
    with output(out) as write:
        write(said.render(form or said.format))
    counts = Counter(said.speakers())
    if counts[UNKNOWN] > DOUBTFUL_SHARE * counts.total():
        typer.echo(
            f"talkstick: {counts[UNKNOWN]} of {counts.total()} words lie where the record has no speaker. "
            "Check that it is the right meeting, and --offset.",
            err=True,
        )
