"""`talkstick run`."""

from pathlib import Path
from typing import Annotated

import typer

from talkstick import logs
from talkstick.audio.address import looks_like_url
from talkstick.audio.channels import SPEAKERS, far_channel
from talkstick.cli.common import (
    ChannelsOption,
    ConfigOption,
    DeviceOption,
    GeometryOption,
    MaxSpeakersOption,
    MethodOption,
    ModelsOption,
    RawOption,
    check_models_flag,
    load_settings,
)
from talkstick.engine.interface import Method
from talkstick.errors import SettingsError


def run(
    device: DeviceOption = None,
    channels: ChannelsOption = None,
    far_end: Annotated[
        str | None,
        typer.Option(
            metavar="SOURCE",
            help="Hear a call's people too: speakers (what this PC plays), an input, a stream or channel:N.",
        ),
    ] = None,
    raw: RawOption = None,
    geometry: GeometryOption = None,
    captions: Annotated[
        bool | None, typer.Option("--captions/--no-captions", help="Publish the words that are said, too.")
    ] = None,
    recording: Annotated[
        Path | None,
        typer.Option("--input", metavar="FILE", help="Play this file in place of the microphone, then stop."),
    ] = None,
    bind: Annotated[str | None, typer.Option(metavar="ENDPOINT", help="Where to publish.")] = None,
    room: Annotated[str | None, typer.Option(metavar="NAME", help="The room's name in events.")] = None,
    method: MethodOption = None,
    max_speakers: MaxSpeakersOption = None,
    models: ModelsOption = None,
    config: ConfigOption = None,
) -> None:
    """Listen to the microphone, and publish who is speaking."""
    settings = load_settings(
        config,
        device=device,
        channels=channels,
        far_end=far_end,
        raw=raw,
        geometry=geometry,
        captions=captions,
        bind=bind,
        room=room,
        method=method,
        max_speakers=max_speakers,
        models=models,
    )
    if settings.method is Method.TNO:
        raise SettingsError(
            "The method tno needs the whole recording, so it works only with `talkstick file`."
        )
    if device and recording:
        raise SettingsError("Give --device or --input, not both.")
    if recording and looks_like_url(str(recording)) and not recording.exists():
        raise SettingsError("--input plays a file. Give a stream's URL to --device.")
    if recording and not raw and recording.is_file():  # The setting is a stream's, and a file has a header.
        settings = settings.model_copy(update={"raw": None})
    if recording and not far_channel(settings.far_end):
        if far_end and (settings.far_end == SPEAKERS or looks_like_url(far_end)):
            raise SettingsError("With --input, the far end is channel:N or a second recording.")
        if not far_end:  # The settings name a device, which has no part in a recording.
            settings = settings.model_copy(update={"far_end": None})
    check_models_flag(models)
    logs.detach_from_c_stderr()

    from talkstick.service import daemon

    daemon.run(settings, recording)
