"""`talkstick devices`."""

from contextlib import suppress

import typer

from talkstick.audio.address import Address
from talkstick.cli.common import ConfigOption, DeviceOption, RawOption, load_settings, print_table
from talkstick.errors import DeviceError
from talkstick.settings import Settings
from talkstick_protocol import ControlClient, ProtocolError

LISTEN_SECONDS = 0.5


def devices(device: DeviceOption = None, raw: RawOption = None, config: ConfigOption = None) -> None:
    """List the inputs, and the levels of the microphone. Give a name, or part of one, to `run --device`."""
    # The channels in the settings are those of the usual microphone.
    another = {"channels": "all", "far_end": "off"} if device else {}
    settings = load_settings(config, device=device, raw=raw, **another)
    try:
        _list_inputs()
    except DeviceError:
        if not Address.of(settings.device):  # A stream needs no sound card.
            raise
    try:
        print_table(None, _heard(settings))
    except DeviceError as error:
        if device:
            raise
        print_table(None, [("Microphone", error)])


def _list_inputs() -> None:
    from talkstick.audio import sound_server
    from talkstick.audio.devices import list_inputs
    from talkstick.service.microphone import in_time

    inputs = in_time(lambda: list_inputs(sound_server.ask()))
    if not inputs:
        raise DeviceError("There is no input. One that another program has to itself is not listed.")
    rows = [
        (
            "*" if each.is_default else "",
            each.name,
            f"{each.rate} Hz",
            each.channels,
            "sound server" if each.source else "ALSA",
            "" if each.full_name == each.name else each.full_name,
        )
        for each in inputs
    ]
    print_table(("Default", "Name", "Rate", "Channels", "Through", "Full name"), rows)
    typer.echo()


def _heard(settings: Settings) -> list[tuple[str, str]]:
    import numpy as np

    from talkstick.audio import meter
    from talkstick.service import microphone

    if _is_paused(settings):
        return [("Microphone", "Paused, so it was not opened.")]
    device, blocks = microphone.listen(settings, LISTEN_SECONDS)
    levels, place = meter.describe(
        np.concatenate(blocks), microphone.wiring(settings, device.name, device.channels)
    )
    return [("Microphone", device.name), ("Channels", levels), ("Place", place)]


def _is_paused(settings: Settings) -> bool:
    from talkstick.service.pause import is_paused

    with suppress(ProtocolError):
        return ControlClient(settings.control_socket).status().audio == "paused"
    return is_paused(settings.state)
