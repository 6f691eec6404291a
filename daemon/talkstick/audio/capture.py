"""One open input, whose channels reach a ring unmixed and in order."""

import os
import subprocess
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

from talkstick.audio import sound_server
from talkstick.audio.devices import Input
from talkstick.audio.portaudio import PULSE, owner
from talkstick.audio.ring import Ring
from talkstick.audio.sound_server import TAG, ServerSource
from talkstick.errors import DeviceError

STALL_SECONDS = 1.0
# ALSA's plug-in asks the server for one of these channel maps, whatever the source's is, and the server
# then mixes, drops or reorders channels to fit.
_SURROUND = ("front-left", "front-right", "rear-left", "rear-right", "front-center", "lfe")
ALSA_MAPS = {("mono",), _SURROUND[:2], _SURROUND[:4], _SURROUND, (*_SURROUND, "side-left", "side-right")}
# Without this, PipeWire moves the stream of an unplugged microphone to the loudspeaker's monitor.
STAY = "node.dont-reconnect=true"
PAREC_LATENCY_MS = 50


class Capture:
    """A context manager: an input, open at its own rate and channels, that fills `ring`.

    `wake` is called from the audio callback after each block.
    """

    ring: Ring
    _active: Callable[[], bool]

    def __init__(self, device: Input, wake: Callable[[], None]) -> None:
        self.device, self._wake = device, wake
        self._tag = uuid.uuid4().hex
        self._stream = ExitStack()
        self._through_portaudio = False

    def __enter__(self) -> Self:
        try:
            self._open()
        except BaseException:
            self._stream.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    @property
    def in_the_way(self) -> bool:
        """Whether it has to be closed for a moment, so that PortAudio can look for new devices."""
        return self._through_portaudio and owner.wants_streams_closed

    def is_lost(self, news: str) -> bool:
        """Whether the device has gone, given the server's latest `news`."""
        source = self.device.source
        if not self._active() or (source and f"'remove' on source #{source.number}\n" in news):
            return True
        return (" on source-output" in news or " on server" in news) and self.moved()

    def moved(self) -> bool:
        """Whether the server has put another input in this one's place."""
        source = self.device.source
        return source is not None and sound_server.source_of(self._tag) not in (source.number, None)

    def _open(self) -> None:
        if self.device.source:
            self._open_source(self.device.source, PULSE)
        else:
            self._open_device(self.device.full_name)
            # Only now can the server say whether it is behind this ALSA device, and with which input.
            number = sound_server.source_of(self._tag)
            server = sound_server.ask() if number else None
            for source in server.sources if server else ():
                if source.number == number:
                    self._stream.close()
                    alias, self.device = self.device.full_name, Input.of(source)
                    refuse_loudspeaker(source)
                    self._open_source(source, alias)
        if self.moved():
            raise DeviceError(f"The sound server offers another input in place of {self.device.name!r}.")

    def _open_source(self, source: ServerSource, alsa_name: str) -> None:
        if source.positions in ALSA_MAPS and _is_listed(alsa_name):
            self._open_device(alsa_name, PULSE_SOURCE=source.name)
        else:
            self.ring, self._through_portaudio = self._new_ring(), False
            process = self._stream.enter_context(_parec(source, self.ring, self._properties()))
            self._active = lambda: process.poll() is None

    def _open_device(self, name: str, **environment: str) -> None:
        self.ring, self._through_portaudio = self._new_ring(), True
        try:
            stream = self._stream.enter_context(
                owner.recording(name, self.ring, environment | self._properties())
            )
        except DeviceError as error:
            raise DeviceError(
                f"The input {self.device.name!r} cannot be opened; another program may have it to itself. "
                f"({error})"
            ) from error
        self._active = lambda: bool(stream.active)

    def _new_ring(self) -> Ring:
        return Ring(self.device.rate, self.device.channels, self._wake, stall_seconds=STALL_SECONDS)

    def _properties(self) -> dict[str, str]:
        return {"PULSE_PROP": f"application.name=Talkstick {TAG}={self._tag} {STAY}"}


def refuse_loudspeaker(source: ServerSource) -> None:
    """With no microphone left, the server makes this the default: the far end of a call."""
    if source.is_loudspeaker:
        raise DeviceError(f"There is no microphone; the default input is {source.description!r}.")


def _is_listed(name: str) -> bool:
    """PortAudio may have started before the server."""
    if all(device.name != name for device in owner.devices()):
        owner.look_again()
    return any(device.name == name for device in owner.devices())


@contextmanager
def _parec(
    source: ServerSource, ring: Ring, environment: dict[str, str]
) -> Iterator[subprocess.Popen[bytes]]:
    """The server's own recorder, which unlike PortAudio can ask for any channel map."""
    command = [
        "parec",
        f"--device={source.name}",
        "--format=float32ne",
        f"--rate={ring.rate}",
        f"--channels={ring.channels}",
        f"--channel-map={','.join(source.positions)}",
        f"--latency-msec={PAREC_LATENCY_MS}",
    ]
    try:
        process = subprocess.Popen(
            command, env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
    except OSError as error:
        raise DeviceError(f"parec, of pulseaudio-utils, cannot be run: {error.strerror}") from error

    def pump() -> None:
        while process.stdout and len(block := process.stdout.read(ring.block_bytes)) == ring.block_bytes:
            ring.put(block)

    reader = threading.Thread(target=pump, name="parec", daemon=True)
    with process:
        reader.start()
        try:
            yield process
        finally:
            process.kill()
            reader.join()
