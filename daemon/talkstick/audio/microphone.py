"""The room's microphone as the settings describe it, and short recordings from it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from typing import TypeVar

import numpy as np

from talkstick.audio import sound_server
from talkstick.audio.capture import STALL_SECONDS, Capture, refuse_loudspeaker
from talkstick.audio.channels import SPEAKERS, Wiring, far_channel
from talkstick.audio.devices import Input, choose, find_input, list_inputs, widened
from talkstick.audio.ring import BLOCK_SECONDS, Block
from talkstick.audio.sound import RoomAlone, Sound
from talkstick.audio.sound_server import FrozenError
from talkstick.audio.stream import Stream
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import DeviceError, SettingsError
from talkstick.settings import Settings

ANSWER_SECONDS = 7.0

T = TypeVar("T")


def look_for(settings: Settings, found_before: str | None = None) -> Input:
    """`found_before` is the whole name of what the setting has meant so far."""
    device = find_input(found_before or settings.device, exactly=found_before is not None)
    if device.source and device.is_default:
        refuse_loudspeaker(device.source)
    far = far_channel(settings.far_end)
    if settings.far_end not in (None, SPEAKERS) and not far and _means(settings.far_end, device):
        raise DeviceError(
            f"{device.name!r} is set as the far end, so it cannot be the room's microphone too."
        )
    return widened(device, max(*(settings.channels or (1,)), far or 1))


def wiring(settings: Settings, device: Input) -> Wiring:
    """A channel that is not there is the device's fault: the right one may yet be plugged in."""
    try:
        name = f"The microphone {device.name!r}"
        return Wiring.of(name, device.channels, settings.channels, far_channel(settings.far_end))
    except SettingsError as error:
        raise DeviceError(str(error)) from error


def _blocks(capture: Capture, arrived: threading.Semaphore) -> Iterator[Block]:
    """Each as it comes. `arrived` is what the capture releases."""
    while True:
        arrived.acquire(timeout=STALL_SECONDS)
        if block := capture.ring.get():
            yield block
        elif capture.ring.stalled:
            raise FrozenError(f"The input {capture.device.name!r} stopped sending sound.")


def listen(find: Callable[[], Input], seconds: float) -> tuple[Input, list[Floats]]:
    """What the input turned out to be, and blocks of all its channels as it gave them."""

    def work() -> tuple[Input, list[Floats]]:
        arrived = threading.Semaphore(0)
        with Capture(find(), arrived.release) as capture:
            heard = islice(_blocks(capture, arrived), round(seconds / BLOCK_SECONDS))
            return capture.device, [block.frames for block in heard]

    return in_time(work, seconds)


def in_time(work: Callable[[], T], seconds: float = 0.0) -> T:
    """Any call into PortAudio hangs behind a frozen sound server. Its thread is then left behind."""
    try:
        return ThreadPoolExecutor(1).submit(work).result(seconds + ANSWER_SECONDS)
    except TimeoutError:
        raise FrozenError("The microphone or the sound server does not answer.") from None


def record(settings: Settings, seconds: float, stop: threading.Event | None = None) -> Floats:
    """A short mono recording of the room. It ends early once `stop` is set."""
    arrived, alone = threading.Semaphore(0), RoomAlone()
    pieces, wanted = [], round(seconds * SAMPLE_RATE)
    with Capture(look_for(settings), arrived.release) as capture:
        wired = wiring(settings, capture.device)
        stream = Stream(capture.ring, wired.columns)
        for block in _blocks(capture, arrived):
            stream.add(block)
            pieces.append(alone(Sound.of(stream.convert(), wired)))
            if stream.converted >= wanted or (stop and stop.is_set()):
                break
        if capture.moved():
            raise DeviceError(f"The microphone {capture.device.name!r} was unplugged or taken away.")
    return np.concatenate(pieces)[:wanted]


def _means(name: str | None, device: Input) -> bool:
    with suppress(DeviceError):
        found = choose(list_inputs(sound_server.ask()), name)
        return found.full_name == device.full_name or (found.is_server and device.is_default)
    return False
