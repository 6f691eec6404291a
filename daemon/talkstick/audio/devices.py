"""The machine's inputs, and finding one by name: numbers shift whenever something is plugged in."""

import re
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from talkstick.audio import sound_server
from talkstick.audio.portaudio import PIPEWIRE, PULSE, owner
from talkstick.audio.sound_server import Server, ServerSource
from talkstick.errors import DeviceError

# An ALSA plug-in that converts claims at least this many channels, whatever is behind it.
PLUG_IN_CHANNELS = 32
PLUG_IN_FORMAT = (48_000, 2)
NO_MICROPHONE = "There is no microphone, or another program has it to itself."
NO_PACTL = (
    "pactl is missing, so the sound server's microphones cannot be told from its loudspeakers. "
    "On Debian or Ubuntu: sudo apt install pulseaudio-utils"
)


@dataclass(frozen=True, slots=True)
class Input:
    """Something to record from: an input of the sound server, or an ALSA device."""

    name: str
    full_name: str
    rate: int
    channels: int
    is_default: bool = False
    source: ServerSource | None = None
    is_server: bool = False
    """An ALSA device that stands for whatever the server's default input is."""
    converts: bool = False
    """An ALSA plug-in, which gives as many channels as are asked for."""

    @classmethod
    def of(cls, source: ServerSource, *, is_default: bool = False) -> Self:
        return cls(source.description, source.name, source.rate, len(source.positions), is_default, source)


def list_inputs(server: Server | None) -> list[Input]:
    """The ALSA devices as PortAudio last saw them, and the server's inputs."""
    devices = owner.devices()
    short_names = Counter(_without_number(device.name) for device in devices)
    plug_ins = {device.name for device in devices} & {PULSE, PIPEWIRE}
    # An idle sound server switches its input to the first stream's rate, so ask before opening one.
    usual = server.default_source if server else None
    plug_in_format = (usual.rate, len(usual.positions)) if usual else PLUG_IN_FORMAT
    inputs = []
    for device in devices:
        short = _without_number(device.name)
        converts = short == device.name and device.channels >= PLUG_IN_CHANNELS
        is_server = device.name in plug_ins or bool(plug_ins and device.name == "default")
        inputs.append(
            Input(
                short if short_names[short] == 1 else device.name,
                device.name,
                *(plug_in_format if converts else (device.rate, device.channels)),
                is_default=device.is_default and not (is_server and usual),
                is_server=is_server,
                converts=converts,
            )
        )
    has_default = any(each.is_default for each in inputs)
    for source in server.sources if server else ():
        inputs.append(Input.of(source, is_default=bool(plug_ins) and not has_default and source == usual))
    return inputs


def find_input(name: str | None, *, exactly: bool = False) -> Input:
    """The input with this name, or with this as part of its name; the default input for None."""
    server = sound_server.ask()
    with suppress(DeviceError):
        found = choose(list_inputs(server), name, exactly=exactly)
        if found.source and name:
            return found
        if server and server.default_source and (found.source or found.is_server):
            return Input.of(server.default_source, is_default=True)
    owner.look_again()
    found = choose(list_inputs(server), name, exactly=exactly)
    if not found.is_server:
        return found
    if server and server.default_source:
        return Input.of(server.default_source, is_default=True)
    raise DeviceError(NO_MICROPHONE if shutil.which("pactl") else NO_PACTL)


def find_speakers() -> Input:
    """The input that carries what the default output plays."""
    if not (server := sound_server.ask()):
        needs = "Hearing what the speakers play needs PulseAudio or PipeWire, and neither answers."
        raise DeviceError(needs if shutil.which("pactl") else NO_PACTL)
    if not server.default_monitor:
        raise DeviceError("There is no loudspeaker.")
    return Input.of(server.default_monitor)


def widened(device: Input, channels: int) -> Input:
    """With at least this many channels, if it has no number of its own."""
    return replace(device, channels=max(device.channels, channels)) if device.converts else device


def choose(inputs: list[Input], name: str | None, *, exactly: bool = False) -> Input:
    """The one of these that `name` means."""
    if name is None:
        for each in inputs:
            if each.is_default:
                return each
        raise DeviceError(NO_MICROPHONE)

    def names(each: Input) -> tuple[str, str]:
        return each.name.casefold(), each.full_name.casefold()

    matches = [each for each in inputs if name.casefold() in names(each)]
    if not matches and not exactly:
        part = _without_number(name).casefold()
        # A speakerphone's monitor bears its name, but hears the far end and not the room.
        microphones = [each for each in inputs if not each.full_name.endswith(".monitor")]
        matches = [each for each in microphones if any(part in text for text in names(each))]
    # Through the server, the microphone is shared with calls.
    matches = [each for each in matches if each.source] or matches
    if len(matches) > 1:
        raise DeviceError(f"{name!r} fits several inputs: {[each.full_name for each in matches]}.")
    if not matches:
        raise DeviceError(
            f"The input {name!r} is not there, or another program has it to itself. "
            "`talkstick devices` lists the inputs."
        )
    return matches[0]


def _without_number(name: str) -> str:
    return re.sub(r" \(hw:\d+,\d+\)$", "", name)
