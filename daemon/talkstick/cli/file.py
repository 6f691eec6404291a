"""`talkstick file`."""

import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import (
    ConfigOption,
    MaxSpeakersOption,
    MethodOption,
    ModelsOption,
    check_models_flag,
    clock,
    load_settings,
    print_table,
    progress_bar,
)
from talkstick.cli.outputs import STANDARD_OUTPUT, output
from talkstick.engine.interface import SAMPLE_RATE, Engine, Floats
from talkstick.errors import FileError
from talkstick.meetings.export import Format, render, speaker_turns
from talkstick.settings import Settings
from talkstick_protocol import Record, Timeline, to_json


def file(
    audio: Annotated[Path, typer.Argument(help="WAV, FLAC, MP3, Opus, M4A, a video, and more.")],
    rttm: Annotated[Path | None, typer.Option(metavar="OUT", help="The final timeline, as RTTM.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="OUT", help="The record, as JSON.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="OUT", help="The record, as CSV.")] = None,
    vtt: Annotated[Path | None, typer.Option(metavar="OUT", help="The record, as WebVTT.")] = None,
    events: Annotated[Path | None, typer.Option(metavar="OUT", help="Every event, as JSON lines.")] = None,
    method: MethodOption = None,
    max_speakers: MaxSpeakersOption = None,
    models: ModelsOption = None,
    config: ConfigOption = None,
) -> None:
    """Find who speaks when in a recording. An OUT of - is standard output."""
    from talkstick.audio.files import read_blocks, stated_seconds
    from talkstick.meetings.whole import diarize

    settings = load_settings(config, method=method, max_speakers=max_speakers, models=models)
    check_models_flag(models)
    records = {Format.RTTM: rttm, Format.JSON: json, Format.CSV: csv, Format.VTT: vtt}
    paths = [path for path in (*records.values(), events) if path]
    _refuse_clashes(audio, paths)
    blocks = read_blocks(audio)
    first_block = next(blocks)  # so that a wrong file is refused before the models are loaded

    timeline = Timeline(keep=None)
    with ExitStack() as stack:
        exit_if_signalled = stack.enter_context(_stopping_on_signals())
        writers = {form: stack.enter_context(output(path)) for form, path in records.items() if path}
        write_event = stack.enter_context(output(events)) if events else None
        with progress_bar(audio.name, stated_seconds(audio)) as show:
            heard = _reporting(chain([first_block], blocks), show, exit_if_signalled)
            for event in diarize(_engine(settings), heard, room=settings.room):
                timeline.apply(event)
                if write_event:
                    write_event(to_json(event) + "\n")
        exit_if_signalled()
        # When a recording was made is not known.
        record = timeline.record().model_copy(update={"started": None})
        for form, write in writers.items():
            write(render(record, form, file_id=audio.stem))
    if not {STANDARD_OUTPUT, Path("/dev/stdout")} & set(paths):
        _summarise(record)


def _engine(settings: Settings) -> Engine:
    from talkstick.methods import create_engine
    from talkstick.models import adapter
    from talkstick.people.store import PeopleStore
    from talkstick.people.voices import voiceprints

    models = adapter.load(settings.models, strict=True)
    engine = create_engine(models, settings.method, max_speakers=settings.max_speakers)
    engine.recognise(voiceprints(PeopleStore(settings.people), models))
    return engine


def _refuse_clashes(audio: Path, outputs: list[Path]) -> None:
    taken = {os.path.realpath(audio): "the recording", os.devnull: None}
    for path in outputs:
        if clash := taken.get(real := os.path.realpath(path)):
            raise FileError(f"{path}: would overwrite {clash}")
        taken.setdefault(real, "another output")


@contextmanager
def _stopping_on_signals() -> Iterator[Callable[[], None]]:
    """Exit by an exception, which removes the drafts. C code can swallow it; what this yields repeats it."""
    received: list[int] = []

    def exit_if_signalled() -> None:
        if received:
            sys.exit(128 + received[0])

    def handle(number: int, _: object) -> None:
        received.append(number)
        exit_if_signalled()

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield exit_if_signalled
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _reporting(
    blocks: Iterable[Floats], show: Callable[[float], None], exit_if_signalled: Callable[[], None]
) -> Iterator[Floats]:
    samples = 0
    for block in blocks:
        exit_if_signalled()
        yield block
        samples += len(block)
        show(samples / SAMPLE_RATE)


def _summarise(record: Record) -> None:
    if not record.roster:
        typer.echo(f"No speaker was found in {clock(record.seconds)}.")
        return
    turns = Counter(turn.speaker for turn in speaker_turns(record))
    rows = [
        (each.speaker, each.name or "-", clock(each.seconds), turns[each.speaker]) for each in record.roster
    ]
    print_table(("Speaker", "Name", "Talk time", "Turns"), rows)
