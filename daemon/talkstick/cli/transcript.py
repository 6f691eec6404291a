"""`talkstick transcript`: who said what."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.outputs import STANDARD_OUTPUT, output
from talkstick.errors import FileError, SettingsError
from talkstick.formats.transcripts import Format
from talkstick_protocol import UNKNOWN

LARGEST_MEGABYTES = 100
# With more of the words than this left without a speaker, the two files are probably not lined up.
DOUBTFUL_SHARE = 0.1


def transcript(
    words: Annotated[Path, typer.Argument(help="Whisper's JSON, SRT or WebVTT.")],
    record: Annotated[
        Path, typer.Option(metavar="RECORD.json", help="The meeting's record, exported as JSON.")
    ],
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
    """Put a meeting's speakers on a transcript of it."""
    from talkstick.formats.transcripts.speech import Speech
    from talkstick.formats.transcripts.transcript import Transcript

    if not math.isfinite(offset):
        raise SettingsError(f"--offset: {offset} is not a number of seconds.")
    try:
        form = form or (Format(out.suffix[1:].lower()) if out.suffix else None)
    except ValueError:
        raise SettingsError(f"{out}: give --format, or end the name in one of {', '.join(Format)}.") from None
    with _text_of(record, errors="strict") as text:
        speech = Speech(text, offset)
    with _text_of(words, errors="surrogateescape") as text:
        said = Transcript(text, speech)
    if out.is_file() and out.samefile(record):
        raise SettingsError(f"{out}: that is the record; give --out another name.")
    if out.is_file() and out.samefile(words):
        raise SettingsError(f"{out}: that is the transcript being read; give --out another name.")
    with output(out) as write:
        write(said.render(form or said.format))
    speakers = [word.speaker for word in said.words() if word.text.strip()]
    if (unplaced := speakers.count(UNKNOWN)) > DOUBTFUL_SHARE * len(speakers):
        typer.echo(
            f"talkstick: {unplaced} of {len(speakers)} words lie where the record has no speaker. "
            "Check that it is the right meeting, and --offset.",
            err=True,
        )


@contextmanager
def _text_of(path: Path, *, errors: str) -> Iterator[str]:
    """Whatever goes wrong with the text is blamed on the file."""
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_MEGABYTES * 10**6 + 1)
        if len(data) > LARGEST_MEGABYTES * 10**6:
            raise FileError(f"is larger than {LARGEST_MEGABYTES} MB")
        yield data.decode("utf-8-sig", errors)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FileError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    except FileError as error:
        raise FileError(f"{path}: {error}") from error
