"""`talkstick enroll`."""

import math
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from talkstick.cli.common import (
    ConfigOption,
    ModelsOption,
    RawOption,
    check_models_flag,
    load_settings,
    printable,
)
from talkstick.cli.people import keeper, running_daemon
from talkstick.errors import DeviceError, SettingsError
from talkstick.settings import Settings
from talkstick_protocol import ControlClient, ProtocolError, RefusedError
from talkstick_protocol.commands import (
    DEFAULT_RECORDING_SECONDS,
    MAX_SAMPLE_SECONDS,
    AnnounceSample,
    EnrollFromMicrophone,
    EnrollFromSample,
    Refusal,
)

if TYPE_CHECKING:
    from talkstick.engine.interface import Floats

COUNTDOWN_SECONDS = 3
RESUME = "`talkstick meeting resume` ends that"


def enroll(
    name: Annotated[str, typer.Argument(help="The name to show.")],
    audio: Annotated[
        Path | None, typer.Argument(help="A recording of this person alone; without it, the microphone.")
    ] = None,
    seconds: Annotated[
        int, typer.Option(min=1, max=MAX_SAMPLE_SECONDS, help="How long to record from the microphone.")
    ] = round(DEFAULT_RECORDING_SECONDS),
    device: Annotated[
        str | None, typer.Option(metavar="NAME", help="The microphone or stream; by default the daemon's.")
    ] = None,
    raw: RawOption = None,
    replace: Annotated[bool, typer.Option("--replace", help="Give a new sample for this name.")] = False,
    models: ModelsOption = None,
    config: ConfigOption = None,
) -> None:
    """Remember a person's voice, with their consent. The sample is stored until `people forget`."""
    from talkstick.models import adapter
    from talkstick.people.store import PeopleStore, clean_name, taken
    from talkstick.people.voices import enrol

    settings, name = load_settings(config, device=device, raw=raw, models=models), clean_name(name)
    check_models_flag(models)
    if audio and device:
        raise SettingsError("Give a recording or --device, not both.")
    daemon = keeper(settings) if audio or device else running_daemon(settings)
    store = PeopleStore(settings.people)
    if not replace:
        known = daemon.people() if daemon else store.people()
        if same := [person.name for person in known if person.name.casefold() == name.casefold()]:
            raise taken(same[0])
    loaded = adapter.configured(settings, strict=True)  # A daemon has its own; a bad file is an error anyway.

    if daemon and not audio and not device:
        message = _record_by_daemon(daemon, EnrollFromMicrophone(name=name, seconds=seconds, replace=replace))
    elif daemon:
        pcm = _as_pcm(_sample(settings, name, audio, seconds))
        message = daemon.do(EnrollFromSample(name=name, audio=pcm, replace=replace))
    else:
        message = enrol(store, loaded, name, _sample(settings, name, audio, seconds), replace=replace).message
    typer.echo(printable(message))


def _sample(settings: Settings, name: str, audio: Path | None, seconds: int) -> "Floats":
    """The start of the file, or else a fresh recording."""
    import numpy as np

    from talkstick.audio.files import read_all
    from talkstick.service.microphone import check_present, record

    if audio:
        return read_all(audio, max_seconds=MAX_SAMPLE_SECONDS)
    check_present(settings)  # Nobody should be asked to speak to a microphone that is not there.
    with _announced(settings, name, seconds) as stop, _countdown(name, seconds, stop):
        return np.empty(0, np.float32) if stop.is_set() else record(settings, seconds, stop)


@contextmanager
def _announced(settings: Settings, name: str, seconds: int) -> Iterator[threading.Event]:
    """The room's screens show this recording too, and Pause and Stop end it: what this yields is then set."""
    from talkstick.service.pause import is_paused

    daemon = running_daemon(settings)
    if daemon.status().audio == "paused" if daemon else is_paused(settings.state):
        raise DeviceError(f"Listening is paused; {RESUME}.")
    stop, over, failures = threading.Event(), threading.Event(), list[Exception]()

    def announce(daemon: ControlClient) -> None:
        try:
            reply = daemon.ask(AnnounceSample(name=name, seconds=COUNTDOWN_SECONDS + seconds), over)
            if isinstance(reply, Refusal):
                raise RefusedError(reply.message, reply.exit_code)
        except ProtocolError as error:
            if not over.is_set():
                failures.append(error)
                stop.set()

    if daemon:
        threading.Thread(target=announce, args=(daemon,), daemon=True).start()
    try:
        yield stop
    finally:
        over.set()
    if failures:
        raise failures[0]


def _record_by_daemon(daemon: ControlClient, command: EnrollFromMicrophone) -> str:
    """It may have the microphone to itself."""
    if (audio := daemon.status().audio) not in ("ok", "silent"):
        remedy = RESUME if audio == "paused" else "`talkstick status` says why"
        raise DeviceError(f"The daemon's microphone is {audio}; {remedy}.")
    with _countdown(command.name, round(command.seconds), threading.Event()):
        return daemon.do(command)


def _as_pcm(samples: "Floats") -> bytes:
    """A float recording may pass full scale; it is turned down, not clipped."""
    gain = (2**15 - 1) / max(float(abs(samples).max()), 1.0)
    return (samples * gain).round().astype("<i2").tobytes()


@contextmanager
def _countdown(name: str, seconds: int, stop: threading.Event) -> Iterator[None]:
    """Count down to the start and then, on a terminal, to the end of the recording that the block makes."""
    typer.echo(
        printable(f"{name}: talk for {seconds} s as you would in a meeting, with nobody else."), err=True
    )
    for left in range(COUNTDOWN_SECONDS, 0, -1):
        typer.echo(f"{left}... ", err=True, nl=False)
        stop.wait(1)
    typer.echo("" if stop.is_set() else "Speak now.", err=True)
    end, over = time.monotonic() + seconds, threading.Event()

    def show() -> None:
        while sys.stderr.isatty() and not over.wait(0.2):
            left = math.ceil(end - time.monotonic())
            typer.echo(f"\r\x1b[K{f'{left} s left' if left > 0 else 'Thank you.'}", err=True, nl=False)
        typer.echo("\r\x1b[K" if sys.stderr.isatty() else "", err=True, nl=False)

    ticker = threading.Thread(target=show)
    ticker.start()
    try:
        yield
    finally:
        over.set()
        ticker.join()
