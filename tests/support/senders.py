"""Real senders of live sound, by unicast on loopback: ffmpeg, and GStreamer's RTSP server."""

import shlex
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

RTSP_SERVER = Path(__file__).with_name("rtsp-server")


def free_rtp_port() -> int:
    """An even UDP port whose neighbour, for RTCP, is free too."""
    while True:
        with socket.socket(type=socket.SOCK_DGRAM) as one, socket.socket(type=socket.SOCK_DGRAM) as other:
            one.bind(("127.0.0.1", 0))
            port = int(one.getsockname()[1])
            with suppress(OSError):
                other.bind(("127.0.0.1", port ^ 1))
                return port & ~1


def write_aes67_sdp(path: Path, port: int, channels: int) -> Path:
    """As a ceiling microphone describes itself, but for unicast."""
    lines = [
        "v=0",
        "o=- 1 1 IN IP4 127.0.0.1",
        "s=Ceiling",
        "c=IN IP4 127.0.0.1",
        "t=0 0",
        f"m=audio {port} RTP/AVP 97",
        f"a=rtpmap:97 L24/48000/{channels}",
        "a=recvonly",
        "a=ptime:1",
        "a=ts-refclk:ptp=IEEE1588-2008:00-00-00-FF-FE-00-00-00:0",
        "a=mediaclk:direct=0",
    ]
    path.write_bytes("".join(f"{line}\r\n" for line in lines).encode())
    return path


def aes67(port: int, channels: int) -> str:
    """ffmpeg's output for `write_aes67_sdp`: 24-bit PCM at 48 kHz, a millisecond to a packet."""
    return (
        "-af aresample=48000,asetnsamples=480,arealtime -c:a pcm_s24be -payload_type 97 -f rtp "
        f"'rtp://127.0.0.1:{port}?pkt_size={12 + 48 * 3 * channels}&connect=0'"
    )


@contextmanager
def running(*command: object, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    options.setdefault("stdin", subprocess.DEVNULL)
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def ffmpeg(sound: Path, output: str, *, start: float = 0.0) -> Iterator[subprocess.Popen[bytes]]:
    """Sends `sound` at real speed. `output` is the rest of the command; what goes to - is in `.stdout`."""
    command = ["ffmpeg", "-v", "error", "-re", "-ss", start, "-max_size", 1024, "-i", sound]
    with running(*command, *shlex.split(output), stdout=subprocess.PIPE) as process:
        yield process


@contextmanager
def rtsp_server(port: int, pipeline: str, *account: str, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Serves rtsp://127.0.0.1:PORT/room. `pipeline` ends in a payloader, and `account` is USER:PASSWORD."""
    with running(RTSP_SERVER, port, pipeline, *account, stdout=subprocess.PIPE, **options) as process:
        if not (process.stdout and process.stdout.readline()):
            raise RuntimeError("GStreamer's RTSP server did not start")
        yield process
