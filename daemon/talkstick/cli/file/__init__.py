"""`talkstick file`."""

import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

from talkstick.audio.channels import SPEAKERS, far_channel
from talkstick.cli.common import (
    ChannelsOption,
    ConfigOption,
    GeometryOption,
    MaxSpeakersOption,
    MethodOption,
    ModelsOption,
    check_models_flag,
    clock,
    load_settings,
    print_table,
    progress_bar,
)
from talkstick.cli.file import batch, pool
from talkstick.cli.file.job import Job, Options, Runner, stopping_on_signals
from talkstick.cli.outputs import STANDARD_OUTPUT, format_of, is_standard_output
from talkstick.errors import FileError, SettingsError
from talkstick.formats import transcripts
from talkstick.formats.export import Format
from talkstick.formats.turns import speaker_turns
from talkstick_protocol import Record


def _out(what: str) -> Any:
    return typer.Option(metavar="OUT", help=what)


def file(
    audio: Annotated[
        list[Path],
        typer.Argument(help="WAV, FLAC, MP3, Opus, M4A, videos and more, or folders; - is standard input."),
    ],
    # Each OUT is a string, since a Path would lose the slash that marks a folder.
    transcript: Annotated[str | None, _out("Who said what: md, txt, srt, vtt or json.")] = None,
    rttm: Annotated[str | None, _out("The final timeline, as RTTM.")] = None,
    json: Annotated[str | None, _out("The record, as JSON.")] = None,
    csv: Annotated[str | None, _out("The record, as CSV.")] = None,
    vtt: Annotated[str | None, _out("The record, as WebVTT.")] = None,
    svg: Annotated[str | None, _out("A picture of the timeline.")] = None,
    events: Annotated[str | None, _out("Every event, as JSON lines.")] = None,
    transcript_format: Annotated[
        transcripts.Format | None,
        typer.Option(help="By default the extension of --transcript; md in a folder."),
    ] = None,
    recogniser: Annotated[
        str | None, typer.Option(metavar="NAME", help="moonshine, whisper:NAME or whisper:FOLDER.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="For Whisper, as in de.")] = None,
    speakers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Exactly this many people speak.")
    ] = None,
    max_speakers: MaxSpeakersOption = None,
    channels: ChannelsOption = None,
    track: Annotated[
        int | None, typer.Option(metavar="N", help="One sound track. By default all, as further channels.")
    ] = None,
    far_end: Annotated[
        str | None,
        typer.Option(metavar="SOURCE", help="What a call played: channel:N, or a second recording."),
    ] = None,
    geometry: GeometryOption = None,
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Recordings at once; by default one for each core.")
    ] = None,
    method: MethodOption = None,
    models: ModelsOption = None,
    config: ConfigOption = None,
) -> None:
    """Find who speaks when in recordings, and what they say.

    An OUT of - is standard output. With several recordings, each OUT is a folder and gets NAME.EXT.
    """
    # The channels, far end and geometry in the settings are the room's microphone's, not this recording's.
    settings = load_settings(
        config,
        channels="all" if channels is None else channels,
        far_end=far_end or "off",
        geometry=geometry or "off",
        method=method,
        max_speakers=max_speakers,
        models=models,
        recogniser=recogniser,
        language=language,
    )
    several = len(audio) > 1 or os.path.isdir(audio[0])  # noqa: PTH112
    if settings.far_end == SPEAKERS:
        raise SettingsError("--far-end: for a recording it is channel:N or a second recording, not speakers.")
    if several and settings.far_end and not far_channel(settings.far_end):
        raise SettingsError("--far-end: with several recordings it is channel:N.")
    if speakers and max_speakers and speakers > max_speakers:
        raise SettingsError(f"--speakers {speakers} is more than --max-speakers {max_speakers}.")
    if not transcript and (transcript_format or recogniser or language):
        raise SettingsError("Words are written down only with --transcript OUT.")
    check_models_flag(models)

    records = {Format.RTTM: rttm, Format.JSON: json, Format.CSV: csv, Format.VTT: vtt, Format.SVG: svg}
    wanted = batch.Wanted(
        {form: out for form, out in records.items() if out},
        events,
        transcript,
        transcript_format or _minutes_format(transcript or "", several=several),
    )
    options = Options(settings, track, speakers, bool(transcript), jobs)
    options.check()
    planned = batch.plan(batch.recordings(audio) if several else audio, wanted, several=several)
    if several:
        _run_all(planned, options)
    else:
        _run_one(planned[0], options)


def _minutes_format(out: str, *, several: bool) -> transcripts.Format:
    if not several and not batch.is_folder(out):
        return format_of(Path(out), transcripts.Format, "--transcript-format") or transcripts.Format.TEXT
    suffix = Path(out).suffix[1:].lower()
    return transcripts.Format(suffix) if suffix in tuple(transcripts.Format) else transcripts.Format.MARKDOWN


def _run_one(job: Job, options: Options) -> None:
    from talkstick.audio.files import stated_seconds

    title = "stdin" if job.audio == STANDARD_OUTPUT else job.audio.name
    with stopping_on_signals() as check, progress_bar(title, stated_seconds(job.audio)) as show:
        record = Runner(options).run(job, show, check)
    if not any(map(is_standard_output, job.outputs.paths())):
        _summarise(record)


def _run_all(planned: list[Job], options: Options) -> None:
    outcomes = pool.run(planned, options)
    rows = [
        (job.audio, job.name, clock(outcome.seconds), outcome.speakers)
        for job, outcome in zip(planned, outcomes, strict=True)
        if outcome
    ]
    if rows:
        print_table(("Recording", "Name", "Length", "Speakers"), rows)
    if failed := len(planned) - len(rows):
        raise FileError(f"{failed} of {len(planned)} recordings failed.")


def _summarise(record: Record) -> None:
    if not record.roster:
        typer.echo(f"No speaker was found in {clock(record.seconds)}.")
        return
    turns = Counter(turn.speaker for turn in speaker_turns(record))
    header = ["Speaker", "Name", "Talk time", "Turns"]
    rows = [
        [each.speaker, each.name or "-", clock(each.seconds), turns[each.speaker]] for each in record.roster
    ]
    if any(each.azimuth is not None for each in record.roster):
        header.append("Azimuth")
        for row, each in zip(rows, record.roster, strict=True):
            row.append("-" if each.azimuth is None else f"{each.azimuth:.0f}")
    print_table(header, rows)
