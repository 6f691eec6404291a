"""The room's microphone as the settings describe it, and short recordings from it."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TypeVar

import numpy as np

from talkstick.audio import sound_server
from talkstick.audio.address import Address
from talkstick.audio.capture import STALL_SECONDS, Capture, refuse_loudspeaker
from talkstick.audio.channels import SPEAKERS, Wiring, far_channel
from talkstick.audio.convert import Converter
from talkstick.audio.devices import Input, choose, find_input, list_inputs, widened
from talkstick.audio.pacing import PacedBlock
from talkstick.audio.reception import Reception
from talkstick.audio.ring import BLOCK_SECONDS
from talkstick.audio.sound import RoomAlone, Sound
from talkstick.audio.sound_server import FrozenError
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
    is_input = settings.far_end not in (None, SPEAKERS) and not far and not Address.of(settings.far_end)
    if is_input and _means(settings.far_end, device):
        raise DeviceError(
            f"{device.name!r} is set as the far end, so it cannot be the room's microphone too."
        )
    return widened(device, max(*(settings.channels or (1,)), far or 1))


def wiring(settings: Settings, name: str, channels: int) -> Wiring:
    """A channel that is not there is the device's fault: the right one may yet be plugged in."""
    try:
        return Wiring.of(
            f"The microphone {name!r}", channels, settings.channels, far_channel(settings.far_end)
        )
    except SettingsError as error:
        raise DeviceError(str(error)) from error


def listen(settings: Settings, seconds: float) -> tuple[Input, list[Floats]]:
    """What the input turned out to be, and blocks of all its channels as it gave them."""

    def work() -> tuple[Input, list[Floats]]:
        with _opened(settings) as (device, blocks):
            return device, list(islice(blocks, round(seconds / BLOCK_SECONDS)))

    return work() if Address.of(settings.device) else in_time(work, seconds)


def check_present(settings: Settings) -> None:
    """Raises DeviceError if there is nothing to record from. Standard input is left unread."""
    if not (address := Address.of(settings.device)):
        look_for(settings)
    elif address.kind != "stdin":
        listen(settings, BLOCK_SECONDS)


def in_time(work: Callable[[], T], seconds: float = 0.0) -> T:
    """Any call into PortAudio hangs behind a frozen sound server. Its thread is then left behind."""
    try:
        return ThreadPoolExecutor(1).submit(work).result(seconds + ANSWER_SECONDS)
    except TimeoutError:
        raise FrozenError("The microphone or the sound server does not answer.") from None


def record(settings: Settings, seconds: float, stop: threading.Event | None = None) -> Floats:
    """A short mono recording of the room. It ends early once `stop` is set."""
    alone, pieces, missing = RoomAlone(), [], round(seconds * SAMPLE_RATE)
    with _opened(settings) as (device, blocks):
        wired = wiring(settings, device.name, device.channels)
        convert = Converter(device.rate, len(wired.columns))
        for block in blocks:
            pieces.append(alone(Sound.of(convert(block.take(wired.columns, axis=1)), wired))[:missing])
            missing -= len(pieces[-1])
            if not missing or (stop and stop.is_set()):
                break
    return np.concatenate(pieces)


@contextmanager
def _opened(settings: Settings) -> Iterator[tuple[Input, Iterator[Floats]]]:
    """The sound card or stream, and its blocks of [frames, channels] as they come."""
    if address := Address.of(settings.device):
        with Reception(address, settings.raw) as reception:
            first = _received(reception, address)
            device = Input(address.shown, address.shown, first.rate, first.frames.shape[1])
            yield device, _streamed(reception, address, first)
        return
    arrived = threading.Semaphore(0)
    with Capture(look_for(settings), arrived.release) as capture:
        yield capture.device, _captured(capture, arrived)
        if capture.moved():
            raise DeviceError(f"The microphone {capture.device.name!r} was unplugged or taken away.")


def _captured(capture: Capture, arrived: threading.Semaphore) -> Iterator[Floats]:
    """`arrived` is what the capture releases."""
    while True:
        arrived.acquire(timeout=STALL_SECONDS)
        if block := capture.ring.get():
            yield block.frames
        elif capture.ring.stalled:
            raise FrozenError(f"The input {capture.device.name!r} stopped sending sound.")


def _streamed(reception: Reception, address: Address, first: PacedBlock) -> Iterator[Floats]:
    block = first
    while block.frames.shape == first.frames.shape:
        yield block.frames
        block = _received(reception, address)
    raise DeviceError(f"The stream {address.shown} changed its format.")


def _received(reception: Reception, address: Address) -> PacedBlock:
    news = None
    with suppress(EOFError):
        news = reception.next(ANSWER_SECONDS)
    if not isinstance(news, PacedBlock):
        raise DeviceError(news.problem if news else f"No sound comes from {address.shown}.")
    return news


def _means(name: str | None, device: Input) -> bool:
    with suppress(DeviceError):
        found = choose(list_inputs(sound_server.ask()), name)
        return found.full_name == device.full_name or (found.is_server and device.is_default)
    return False
