"""PortAudio, the microphone, its channels and the far end."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

import numpy as np

from talkstick.audio import meter, portaudio, sound_server
from talkstick.audio.address import Address
from talkstick.audio.channels import SPEAKERS, far_channel, in_words
from talkstick.audio.devices import Input, choose, find_input, find_speakers
from talkstick.audio.ring import BLOCK_SECONDS
from talkstick.audio.sound_server import FrozenError, ServerSource
from talkstick.doctor.finding import Finding, fault
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import Floats
from talkstick.errors import DeviceError, SettingsError
from talkstick.service import microphone
from talkstick.service.pause import marker
from talkstick.settings import Settings
from talkstick_protocol import State

LISTEN_SECONDS = 3.0
CLIPPED_AMPLITUDE = 0.99
# Of a channel's samples. A knock on the table stays below this.
CLIPPED_SHARE = 0.001
FAINT_DB = -55.0

FIND_IT = "Plug it in, close what holds it, or set `device` to a name from `talkstick devices`."
UNMUTE = "Unmute it, on the device and in the sound settings. If it gates noise, speak during this check."
THAW = "Replug it, or restart the sound server: systemctl --user restart pipewire (or pulseaudio)"
MEND_STREAM = "Start the sender, and check its address and the firewall. See docs/integration.md."
# PipeWire's name for the channels of its 2.1 profile, which no microphone really has.
SURROUND_21 = ("front-left", "front-right", "lfe")
MEND_FAR_END = "Plug it in, or set `far_end` to speakers, channel:N or a name from `talkstick devices`."


def check(settings: Settings, daemon: State | None) -> Iterator[Finding]:
    streamed = Address.of(settings.device) is not None
    if not streamed:
        yield (library := _portaudio())
        if library.exit_code:
            return
    if daemon.audio == "paused" if daemon else marker(settings.state).exists():
        yield Finding("Device", "Paused, so it was not opened.", "To listen again: talkstick meeting resume")
        return
    if daemon and daemon.audio in ("missing", "stalled"):
        problem = DeviceError(f"The daemon hears nothing. {daemon.audio_problem}")
        yield fault(
            "Device", problem, MEND_STREAM if streamed else FIND_IT if daemon.audio == "missing" else THAW
        )
    elif daemon and streamed:  # A port or a pipe has one reader, and a camera may serve only one.
        yield from _as_the_daemon_hears_it(daemon)
    else:
        yield from _microphone(settings, daemon)
    if not streamed:
        yield from _profile(settings)
    yield _far_end(settings, daemon)


def _portaudio() -> Finding:
    try:
        version = microphone.in_time(lambda: portaudio.library().get_portaudio_version()[1])
    except FrozenError as error:
        return fault("Device", error, THAW)
    except DeviceError as error:
        return fault("PortAudio", error, "Install it. `talkstick file` works without it.")
    return Finding("PortAudio", version.partition(",")[0])


def _profile(settings: Settings) -> Iterator[Finding]:
    """Only the sound server is asked, as PortAudio may hang. A missing input is reported elsewhere."""
    with suppress(DeviceError):
        server = sound_server.ask()
        inputs = (
            [Input.of(each, is_default=each == server.default_source) for each in server.sources]
            if server
            else []
        )
        source = choose(inputs, settings.device).source
        if source and source.positions == SURROUND_21:
            yield Finding(
                "Profile",
                f"{source.description} arrives as 2.1 sound, so any channel after the third is lost.",
                f"To get them all: pactl set-card-profile {shlex.quote(_card(source))} pro-audio",
            )


def _card(source: ServerSource) -> str:
    """The server names an input alsa_input.DEVICE.PROFILE, and its card alsa_card.DEVICE."""
    named = re.fullmatch(r"alsa_input\.(.+)\.[^.]+", source.name)
    return f"alsa_card.{named[1]}" if named else "CARD"


def judge_level(blocks: list[Floats]) -> Finding:
    """Blocks of [frames, channels] as the device gave them: a downmix would hide one clipped channel."""
    loudest = max(float(block.std(axis=0).max()) for block in blocks)
    clipped = float((np.abs(np.concatenate(blocks)) >= CLIPPED_AMPLITUDE).mean(axis=0).max())
    if clipped > CLIPPED_SHARE:
        problem = DeviceError(f"The sound clips: {clipped:.1%} of its samples are at full scale.")
        return fault("Level", problem, "Lower the input gain, in the sound settings or with alsamixer.")
    if not loudest:
        return fault("Level", DeviceError("The microphone sends only digital zero."), UNMUTE)
    decibels = 20 * np.log10(loudest)
    text = f"{decibels:.0f} dBFS at its loudest, and no clipping."
    if decibels < FAINT_DB:
        return Finding("Level", text, "If someone was speaking, raise the input gain or move it nearer.")
    return Finding("Level", text)


def _microphone(settings: Settings, daemon: State | None) -> Iterator[Finding]:
    try:
        device, blocks = microphone.listen(settings, LISTEN_SECONDS)
    except DeviceError as error:
        if daemon:
            yield from _as_the_daemon_hears_it(daemon)
        elif Address.of(settings.device):
            yield fault("Device", error, MEND_STREAM)
        else:
            yield fault("Device", error, THAW if isinstance(error, FrozenError) else FIND_IT)
        return
    yield Finding("Device", f"{device.name}: {device.rate} Hz, {device.channels} channel(s).")
    try:
        wiring = microphone.wiring(settings, device.name, device.channels)
    except DeviceError as error:
        yield fault("Channels", error, "Change `channels` or `far_end`, or choose another `device`.")
        return
    if daemon and daemon.audio == "silent":
        yield fault("Level", DeviceError("The daemon gets only digital zero."), UNMUTE)
    else:
        yield judge_level([block[:, [each - 1 for each in wiring.room]] for block in blocks])
    levels, place = meter.describe(np.concatenate(blocks), wiring)
    yield Finding("Channels", levels)
    yield _daemons_place(daemon) if daemon and daemon.meeting else Finding("Place", place)
    yield from _direction(settings.geometry, len(wiring.room))


def _direction(geometry: str | None, channels: int) -> Iterator[Finding]:
    if geometry and (problem := Geometry.parse(geometry).problem(channels)):
        yield fault("Direction", SettingsError(problem), "Change `geometry` or `channels`.")
    elif geometry:
        yield Finding("Direction", f"The geometry fits the {channels} channels.")


def _as_the_daemon_hears_it(daemon: State) -> Iterator[Finding]:
    """Without a sound server, a device has one user at a time."""
    yield Finding("Device", f"{daemon.device}, which only the daemon can open now.")
    if daemon.level_db is None:
        yield fault("Level", DeviceError("The daemon gets only digital zero."), UNMUTE)
    else:
        text = f"{daemon.level_db:.0f} dBFS, says the daemon. Clipping was not checked."
        yield Finding("Level", text, "To check it, stop the daemon and run this again.")
    yield Finding(
        "Channels", ", ".join(f"{each.channel}: {in_words(each.level_db)}" for each in daemon.channels)
    )
    yield _daemons_place(daemon)


def _daemons_place(daemon: State) -> Finding:
    return Finding(
        "Place", "In use, says the daemon." if daemon.place_in_use else "Not in use, says the daemon."
    )


def _far_end(settings: Settings, daemon: State | None) -> Finding:
    """It is looked for, but its sound is not judged."""
    setting = settings.far_end
    remedy = MEND_STREAM if (stream := Address.of(setting)) else MEND_FAR_END
    if daemon and (far := daemon.far_end):
        if far.audio_problem:
            return fault("Far end", DeviceError(far.audio_problem), remedy)
        return Finding("Far end", f"{far.source}: {far.device}, {in_words(far.level_db)}, says the daemon.")
    if setting is None:
        remedy = 'If calls are held here, set far_end = "speakers"; see docs/microphones.md.'
        return Finding("Far end", "Off, so people on a call are not heard as speakers.", remedy)
    if channel := far_channel(setting):
        return Finding("Far end", f"Channel {channel} of the microphone.")
    try:
        if stream:
            device, _ = microphone.listen(settings.model_copy(update={"device": setting}), BLOCK_SECONDS)
            return Finding("Far end", f"{device.name}: {device.rate} Hz, {device.channels} channel(s).")
        device = microphone.in_time(find_speakers if setting == SPEAKERS else partial(find_input, setting))
    except DeviceError as error:
        return fault("Far end", error, remedy)
    return Finding("Far end", f"{setting}: {device.name}.")
