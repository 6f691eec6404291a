"""PortAudio, the microphone, its channels and the far end."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from talkstick.audio import meter, microphone, portaudio
from talkstick.audio.channels import SPEAKERS, far_channel, in_words
from talkstick.audio.devices import find_input, find_speakers
from talkstick.audio.sound_server import FrozenError
from talkstick.doctor.finding import Finding, fault
from talkstick.engine.interface import Floats
from talkstick.errors import DeviceError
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
MEND_FAR_END = "Plug it in, or set `far_end` to speakers, channel:N or a name from `talkstick devices`."


def check(settings: Settings, daemon: State | None) -> Iterator[Finding]:
    try:
        version = microphone.in_time(lambda: portaudio.library().get_portaudio_version()[1])
    except FrozenError as error:
        yield fault("Device", error, THAW)
        return
    except DeviceError as error:
        yield fault("PortAudio", error, "Install it. `talkstick file` works without it.")
        return
    yield Finding("PortAudio", version.partition(",")[0])

    if daemon.audio == "paused" if daemon else marker(settings.state).exists():
        yield Finding("Device", "Paused, so it was not opened.", "To listen again: talkstick meeting resume")
        return
    if daemon and daemon.audio in ("missing", "stalled"):
        problem = DeviceError(f"The daemon hears nothing. {daemon.audio_problem}")
        yield fault("Device", problem, FIND_IT if daemon.audio == "missing" else THAW)
    else:
        yield from _microphone(settings, daemon)
    yield _far_end(settings.far_end, daemon)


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
        device, blocks = microphone.listen(partial(microphone.look_for, settings), LISTEN_SECONDS)
    except DeviceError as error:
        if daemon:
            yield from _as_the_daemon_hears_it(daemon)
        else:
            yield fault("Device", error, THAW if isinstance(error, FrozenError) else FIND_IT)
        return
    yield Finding("Device", f"{device.name}: {device.rate} Hz, {device.channels} channel(s).")
    try:
        wiring = microphone.wiring(settings, device)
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


def _far_end(setting: str | None, daemon: State | None) -> Finding:
    """It is looked for, but not listened to."""
    if daemon and (far := daemon.far_end):
        if far.audio_problem:
            return fault("Far end", DeviceError(far.audio_problem), MEND_FAR_END)
        return Finding("Far end", f"{far.source}: {far.device}, {in_words(far.level_db)}, says the daemon.")
    if setting is None:
        remedy = 'If calls are held here, set far_end = "speakers"; see docs/microphones.md.'
        return Finding("Far end", "Off, so people on a call are not heard as speakers.", remedy)
    if channel := far_channel(setting):
        return Finding("Far end", f"Channel {channel} of the microphone.")
    try:
        device = microphone.in_time(find_speakers if setting == SPEAKERS else partial(find_input, setting))
    except DeviceError as error:
        return fault("Far end", error, MEND_FAR_END)
    return Finding("Far end", f"{setting}: {device.name}.")
