"""The process that receives one stream, and connects again whenever it is lost.

It stands apart from the daemon so that a thousand packets a second hold up no label, and so that a decoder
which crashes on what the network sent ends no meeting. It ends when the daemon closes their connection.
"""

import errno
import os
import select
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.container import InputContainer

from talkstick.audio.address import Address
from talkstick.audio.channels import MOST_TRACK_CHANNELS
from talkstick.audio.convert import HIGHEST_RATE_HZ, LOWEST_RATE_HZ
from talkstick.audio.demuxing import DEMUXERS, open_stream
from talkstick.audio.pacing import LATE_FOR_GOOD_SECONDS, STALL_SECONDS, PacedBlock, Pacer
from talkstick.audio.raw import SAMPLE_BYTES, Raw
from talkstick.audio.reception import GOODBYE_SECONDS, Trouble
from talkstick.audio.ring import now
from talkstick.errors import DeviceError

RETRY_SECONDS = 0.25
# Cameras lock an account that is tried too often.
RETRY_REFUSED_SECONDS = 10.0
# PCM is gathered for this long before it is decoded. AES67 sends a packet each millisecond.
BATCH_SECONDS = 0.01
# Datagrams are lost rather than delayed, and without timestamps only the clock shows it.
LATE_DATAGRAMS_SECONDS = 0.5
# A stream that is still gaining on the clock after this long, or ends this far ahead of it, is not live.
RACING_SECONDS = 3.0

NOT_LIVE = "comes faster than real time. For a recording, use `talkstick file` or `run --input`"
REDIRECTS = "redirects to another address, which is not followed"


class Receiver:
    def __init__(self, address: Address, raw: Raw | None, daemon: Connection) -> None:
        self._address, self._daemon = address, daemon
        self._raw = None if address.kind in DEMUXERS else raw

    def run(self) -> None:
        while True:
            pause, ended, flowed = RETRY_SECONDS, False, False
            try:
                with open_stream(self._address, raw=self._raw is not None) as container:
                    for block in self._paced(self._frames(container)):
                        self._daemon.send(block)
                        flowed = True
                problem, ended = "has ended", True
            except DeviceError as error:
                problem = str(error)
            except av.FFmpegError as error:
                if flowed and isinstance(error, av.ExitError):
                    continue  # The daemon calls this a stall, until the next attempt fails too.
                problem = self._explain(error)
                if isinstance(error, av.HTTPUnauthorizedError | av.HTTPForbiddenError):
                    pause = RETRY_REFUSED_SECONDS
            for_good = self._address.kind == "stdin" and not _is_named_pipe()
            name = "Standard input" if self._address.kind == "stdin" else f"The stream {self._address.shown}"
            self._daemon.send(Trouble(f"{name} {problem}.", for_good, ended))
            if for_good:
                return
            time.sleep(pause)
            while self._address.kind == "stdin" and not _has_input():
                time.sleep(pause)

    def _explain(self, error: av.FFmpegError) -> str:
        """Only fixed text is passed on, since the error and FFmpeg's complaint may hold the whole URL."""
        kind, complaint = self._address.kind, str(error.log)
        if isinstance(error, av.ExitError | TimeoutError):
            return "sends no sound"
        if isinstance(error, av.HTTPUnauthorizedError):
            return "needs a user name and password, or refuses the ones given"
        if "certificate" in complaint:
            return "has a certificate that this machine does not trust"
        if kind.startswith("rtsp") and "not on whitelist" in complaint:
            return REDIRECTS
        if kind.startswith("http") and error.errno == errno.EIO:
            return f"hangs up, or {REDIRECTS}"
        if isinstance(error, av.InvalidDataError | av.ArgumentError):
            if kind == "rtp":
                return "does not say what it carries. Give its SDP file in place of the URL"
            if kind not in DEMUXERS:
                return "is not sound in a known format. A playlist is not followed, and bare PCM needs --raw"
        return f"cannot be received: {error.strerror}"

    def _frames(self, container: InputContainer) -> Iterator[tuple[av.AudioFrame, float | None]]:
        """Each with the sender's time for its first sample, if there is one."""
        if self._raw:
            decoder = cast(av.AudioCodecContext, av.CodecContext.create(f"pcm_{self._raw.format}", "r"))
            decoder.sample_rate, decoder.layout = self._raw.rate, f"{self._raw.channels} channels"
            packets = _packets(container, container.streams[0])
        else:
            track = next((each for each in container.streams.audio if each.codec_context), None)
            if track is None:
                raise DeviceError("has no sound track that can be decoded")
            decoder, packets = track.codec_context, _packets(container, track)
        if size := SAMPLE_BYTES.get(decoder.name.removeprefix("pcm_")):
            _check_format(decoder.sample_rate, decoder.layout.nb_channels)
            packets = _batched(packets, decoder.sample_rate, size * decoder.layout.nb_channels)
        # Elsewhere FFmpeg makes timestamps up, or no packet can be lost on the way.
        stamped = self._address.kind in DEMUXERS or container.format.name == "mpegts"
        for packet in packets:
            try:
                frames = decoder.decode(packet)
            except av.FFmpegError:  # a damaged packet is a lost one
                continue
            for frame in frames:
                yield frame, frame.time if stamped else None

    def _paced(self, frames: Iterator[tuple[av.AudioFrame, float | None]]) -> Iterator[PacedBlock]:
        untimed_datagrams = self._raw and self._address.kind == "udp"
        patience = LATE_DATAGRAMS_SECONDS if untimed_datagrams else LATE_FOR_GOOD_SECONDS
        pacer, form, began, previous = None, None, 0.0, 0.0
        for frame, timestamp in frames:
            arrived, channels = now(), frame.layout.nb_channels
            latest = (frame.sample_rate, frame.layout, frame.format.name)
            if pacer is None or latest != form or arrived > previous + STALL_SECONDS:
                _check_format(frame.sample_rate, channels)
                pacer = Pacer(frame.sample_rate, channels, late_for_good_seconds=patience)
                to_floats, form, began = av.AudioResampler("flt", threads=1), latest, arrived
            previous = arrived
            if not pacer.settled and arrived > began + RACING_SECONDS:
                raise DeviceError(NOT_LIVE)
            for floats in to_floats.resample(frame):
                samples = np.asarray(floats.to_ndarray(), np.float32).reshape(-1, channels)
                yield from pacer.add(samples, arrived, timestamp)
        if pacer and not pacer.settled and pacer.backlog_seconds > RACING_SECONDS:
            raise DeviceError(NOT_LIVE)


def _check_format(rate: int, channels: int) -> None:
    if not (LOWEST_RATE_HZ <= rate <= HIGHEST_RATE_HZ and 1 <= channels <= MOST_TRACK_CHANNELS):
        raise DeviceError(
            f"has {channels} channel(s) at {rate} Hz. It may have up to {MOST_TRACK_CHANNELS}, "
            f"at {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
        )


def _packets(container: InputContainer, track: av.stream.Stream) -> Iterator["av.Packet[Any]"]:
    """To FFmpeg it is an error of input when a server that stated no length hangs up."""
    try:
        yield from container.demux(track)
    except av.FFmpegError as error:
        if error.errno != errno.EIO:
            raise


def _batched(packets: Iterator["av.Packet[Any]"], rate: int, frame_bytes: int) -> Iterator["av.Packet[Any]"]:
    """PCM in packets of whole frames, and of at least `BATCH_SECONDS`."""
    held, pts = bytearray(), None
    for packet in packets:
        pts = pts if held else packet.pts
        held += memoryview(packet)
        if len(held) >= BATCH_SECONDS * rate * frame_bytes:
            whole = len(held) - len(held) % frame_bytes
            batch = av.Packet(bytes(held[:whole]))
            batch.pts, batch.time_base = pts, packet.time_base
            yield batch
            del held[:whole]
            pts = None


def _is_named_pipe() -> bool:
    """Another sender may open one of those, while an ordinary pipe ends for good."""
    return Path("/proc/self/fd/0").readlink().is_fifo()


def _has_input() -> bool:
    """A named pipe without a sender counts as readable, and would be taken for an empty stream."""
    waiting = select.poll()
    waiting.register(0)
    return any(events & select.POLLIN for _, events in waiting.poll(0))


def _end_with(daemon: Connection) -> None:
    """The main thread has a moment to notice first, and to say goodbye to an RTSP server."""
    daemon.poll(None)
    time.sleep(GOODBYE_SECONDS)
    os._exit(0)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):  # the daemon gets them too, and ends this in good order
        signal.signal(number, signal.SIG_IGN)
    daemon = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        address, raw = daemon.recv()
        av.logging.set_level(av.logging.PANIC)  # Errors then carry FFmpeg's last complaint.
        threading.Thread(target=_end_with, args=(daemon,), daemon=True).start()
        Receiver(address, raw, daemon).run()


if __name__ == "__main__":
    main()
