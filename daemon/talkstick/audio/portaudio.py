"""The one owner of PortAudio, which is not safe for threads and lists devices only as it starts.

Starting it again closes every stream, and leaks 17 kB through PipeWire's ALSA plug-in. So that is done
only when it does no harm, or when a sound card has come or been let go.
"""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from talkstick.audio.ring import Ring
from talkstick.errors import DeviceError

# The ALSA devices that lead to a sound server. The first obeys PULSE_SOURCE and PULSE_PROP.
PULSE, PIPEWIRE = "pulse", "pipewire"
CANNOT_START = "PortAudio cannot start. Look for a mistake in ~/.asoundrc or /etc/asound.conf."
# The device's own buffer, which has to cover the moments when the callback cannot run.
DEVICE_BUFFER_SECONDS = 0.2
YIELD_SECONDS = 2.0


class NoPortAudioError(DeviceError):
    """Unlike a missing microphone, this does not mend itself."""


@dataclass(frozen=True, slots=True)
class Device:
    """An ALSA device that can record."""

    name: str
    rate: int
    channels: int
    is_default: bool


def library() -> Any:
    """The sounddevice module. It is imported late, since files need no PortAudio."""
    try:
        import sounddevice
    except OSError as error:
        raise NoPortAudioError(
            "PortAudio is not installed. On Debian or Ubuntu: sudo apt install libportaudio2"
        ) from error
    except Exception as error:  # its own PortAudioError, which cannot be named until the import works
        raise NoPortAudioError(CANNOT_START) from error
    return sounddevice


def free_cards() -> set[tuple[str, int]]:
    """The sound cards' inputs that nobody has open, each with the time when it was plugged in."""
    free = set()
    for node in Path("/dev/snd").glob("pcmC*D*c"):
        card, _, device = node.name.removeprefix("pcmC").partition("D")
        states = Path(f"/proc/asound/card{card}/pcm{device}").glob("sub*/status")
        with suppress(OSError):
            if all(state.read_text().startswith("closed") for state in states):
                free.add((node.name, node.stat().st_ctime_ns))
    return free


class Owner:
    """Any thread may call it. Whoever has a stream open closes it soon after `wants_streams_closed`."""

    def __init__(self) -> None:
        self.wants_streams_closed = False
        self._turn = threading.Condition()
        self._streams = 0
        self._devices: dict[Device, int] | None = None
        self._cards: set[tuple[str, int]] = set()

    def devices(self) -> list[Device]:
        """As they were at the last look."""
        with self._my_turn():
            return list(self._start() if self._devices is None else self._devices)

    def look_again(self) -> None:
        with self._my_turn():
            leaks = any(each.name == PIPEWIRE for each in self._devices or ())
            if not (self._streams or leaks) or free_cards() - self._cards:
                self.wants_streams_closed = True
                try:
                    if self._turn.wait_for(lambda: not self._streams, YIELD_SECONDS):
                        self._start()
                finally:
                    self.wants_streams_closed = False
                    self._turn.notify_all()

    @contextmanager
    def recording(self, name: str, ring: Ring, environment: Mapping[str, str]) -> Iterator[Any]:
        """A stream that fills `ring`. Opening and closing can hang behind a frozen sound server."""
        with self._my_turn(), _alsa_muted(), _variables(environment):
            stream = self._open(name, ring)
            self._streams += 1
        try:
            yield stream
        finally:
            stream.abort()  # this is what hangs, so it must not hold up the other stream
            with self._turn:
                stream.close()
                self._streams -= 1
                self._turn.notify_all()

    @contextmanager
    def _my_turn(self) -> Iterator[None]:
        with self._turn:
            self._turn.wait_for(lambda: not self.wants_streams_closed)
            yield

    def _start(self) -> dict[Device, int]:
        sounddevice = library()
        self._devices, self._cards = None, free_cards()
        # The calls are private, but its maintainer's advice.
        if sounddevice._initialized:
            sounddevice._terminate()
        try:
            sounddevice._initialize()
        except sounddevice.PortAudioError as error:
            raise DeviceError(CANNOT_START) from error
        self._devices = {
            Device(
                each["name"],
                round(each["default_samplerate"]),
                each["max_input_channels"],
                each["index"] == sounddevice.default.device[0],
            ): each["index"]
            for each in sounddevice.query_devices()
            if each["max_input_channels"]
        }
        return self._devices

    def _open(self, name: str, ring: Ring) -> Any:
        sounddevice = library()
        index = next((index for each, index in (self._devices or {}).items() if each.name == name), None)
        if index is None:
            raise DeviceError("It has gone.")

        def callback(block: bytes, frames: int, times: object, status: Any) -> None:
            ring.put(block, status.input_overflow)

        stream = None
        try:
            stream = sounddevice.RawInputStream(
                device=index,
                samplerate=ring.rate,
                channels=ring.channels,
                dtype="float32",
                blocksize=ring.block_frames,
                latency=DEVICE_BUFFER_SECONDS,
                callback=callback,
            )
            stream.start()
        except sounddevice.PortAudioError as error:
            if stream is not None:
                stream.close()
            raise DeviceError(error.args[0]) from error
        return stream


owner = Owner()


@contextmanager
def _variables(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _alsa_muted() -> Iterator[None]:
    """ALSA prints several lines for each failed attempt; the exception says all that is needed."""
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
