"""`talkstick file`."""

import os
import signal
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from talkstick.audio.channels import SPEAKERS
from talkstick.cli.common import (
    ChannelsOption,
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
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import FileError, SettingsError
from talkstick.settings import Settings
from talkstick_protocol import Record, to_json

if TYPE_CHECKING:
    from talkstick.audio.sound import Sound


def file(
    audio: Annotated[
        Path, typer.Argument(help="WAV, FLAC, MP3, Opus, M4A, a video, and more; - is standard input.")
    ],
    rttm: Annotated[Path | None, typer.Option(metavar="OUT", help="The final timeline, as RTTM.")] = None,
    json: Annotated[Path | None, typer.Option(metavar="OUT", help="The record, as JSON.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="OUT", help="The record, as CSV.")] = None,
    vtt: Annotated[Path | None, typer.Option(metavar="OUT", help="The record, as WebVTT.")] = None,
    events: Annotated[Path | None, typer.Option(metavar="OUT", help="Every event, as JSON lines.")] = None,
    channels: ChannelsOption = None,
    track: Annotated[
        int | None, typer.Option(metavar="N", help="One sound track. By default all, as further channels.")
    ] = None,
    far_end: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="What a call played: channel:N, or a second recording."),
    ] = None,
    method: MethodOption = None,
    max_speakers: MaxSpeakersOption = None,
    models: ModelsOption = None,
    config: ConfigOption = None,
) -> None:
    """Find who speaks when in a recording. An OUT of - is standard output."""
    from talkstick.audio.files import stated_seconds
    from talkstick.audio.recording import read
    from talkstick.formats.export import Format, render

    # The channels and far end in the settings are those of the room's microphone, not of this recording.
    settings = load_settings(
        config,
        channels="all" if channels is None else channels,
        far_end=far_end or "off",
        method=method,
        max_speakers=max_speakers,
        models=models,
    )
    if settings.far_end == SPEAKERS:
        raise SettingsError("--far-end: for a recording it is channel:N or a second recording, not speakers.")
    check_models_flag(models)
    records = {Format.RTTM: rttm, Format.JSON: json, Format.CSV: csv, Format.VTT: vtt}
    paths = [path for path in (*records.values(), events) if path]
    _refuse_clashes(audio, paths)
    sounds = read(audio, channels=settings.channels, track=track, far_end=settings.far_end)
    first_sound = next(sounds)  # so that a wrong file is refused before the models are loaded

    with ExitStack() as stack:
        exit_if_signalled = stack.enter_context(_stopping_on_signals())
        writers = {form: stack.enter_context(output(path)) for form, path in records.items() if path}
        write_event = stack.enter_context(output(events)) if events else None
        name = Path("stdin") if audio == STANDARD_OUTPUT else audio
        with progress_bar(name.name, stated_seconds(audio)) as show:
            heard = _reporting(chain([first_sound], sounds), show, exit_if_signalled)
            record = _diarize(settings, heard, write_event)
        exit_if_signalled()
        for form, write in writers.items():
            write(render(record, form, file_id=name.stem))
    if not {STANDARD_OUTPUT, Path("/dev/stdout")} & set(paths):
        _summarise(record)


def _diarize(
    settings: Settings, sounds: Iterable["Sound"], write_event: Callable[[str], None] | None
) -> Record:
    from talkstick.library.diarizer import Diarizer
    from talkstick.library.recordings import hear
    from talkstick.models import adapter
    from talkstick.people.store import PeopleStore
    from talkstick.people.voices import voiceprints

    models = adapter.configured(settings, strict=True)
    live = Diarizer(
        models=models,
        method=settings.method,
        max_speakers=settings.max_speakers,
        people=voiceprints(PeopleStore(settings.people), models),
        room=settings.room,
    )
    for event in hear(live, sounds):
        if write_event:
            write_event(to_json(event) + "\n")
    return live.timeline.record()


def _refuse_clashes(audio: Path, outputs: list[Path]) -> None:
    taken: dict[str, str | None] = {os.devnull: None}
    if audio != STANDARD_OUTPUT:
        taken[os.path.realpath(audio)] = "the recording"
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
    sounds: Iterable["Sound"], show: Callable[[float], None], exit_if_signalled: Callable[[], None]
) -> Iterator["Sound"]:
    samples = 0
    for sound in sounds:
        exit_if_signalled()
        yield sound
        samples += sound.gap + len(sound.samples)
        show(samples / SAMPLE_RATE)


def _summarise(record: Record) -> None:
    from talkstick.formats.turns import speaker_turns

    if not record.roster:
        typer.echo(f"No speaker was found in {clock(record.seconds)}.")
        return
    turns = Counter(turn.speaker for turn in speaker_turns(record))
    rows = [
        (each.speaker, each.name or "-", clock(each.seconds), turns[each.speaker]) for each in record.roster
    ]
    print_table(("Speaker", "Name", "Talk time", "Turns"), rows)
