"""Opens a live stream with FFmpeg, so that it contacts that address alone and holds little sound back."""

import io
import ipaddress
import re
import socket
import ssl
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import av
from av.container import InputContainer

from talkstick.audio.address import Address
from talkstick.audio.pacing import STALL_SECONDS
from talkstick.errors import DeviceError

# Some cameras take seconds to start their encoder, and FFmpeg opens WAV only after 64 KiB: 4.1 s at 8 kHz.
OPEN_SECONDS = 5.0
MOST_SDP_BYTES = 16_384

# What FFmpeg may open beneath each kind of address. RTSP gets no UDP, for which a server can name any host,
# and not "rtsp" itself, without which FFmpeg refuses a redirect.
PROTOCOLS = {
    "rtsp": "tcp",
    "rtsps": "tls,tcp",
    "rtp": "rtp,udp",
    "sdp": "rtp,udp",
    "udp": "udp",
    "tcp": "tcp",
    "http": "http,tcp",
    "https": "https,tls,tcp",
    "stdin": "fd",
}
DEMUXERS = {"rtsp": "rtsp", "rtsps": "rtsp", "rtp": "rtp", "sdp": "sdp"}
# Formats that carry their sound themselves. A playlist or a session description would name other addresses.
SELF_CONTAINED = "aac,ac3,aiff,asf,au,caf,eac3,flac,flv,loas,matroska,mov,mp3,mpeg,mpegts,nut,ogg,w64,wav"
# Without these FFmpeg studies five seconds of a stream, and reads WAV in pieces of a tenth of a second.
PROMPTLY = {"analyzeduration": "100000", "fpsprobesize": "0", "max_probe_packets": "1", "max_size": "1024"}
OPTIONS = PROMPTLY | {
    "allowed_media_types": "audio",
    "rtsp_transport": "tcp",
    "max_redirects": "0",
    "ignore_length": "1",
    "seekable": "0",
    "max_delay": "40000",  # microseconds for which a packet that is out of order is waited for
    "buffer_size": str(4 << 20),  # bytes, as far as the kernel allows
    "overrun_nonfatal": "1",
    "tls_verify": "1",
}


def open_stream(address: Address, *, raw: bool) -> InputContainer:
    """A `raw` stream has one track, whose packets are the bytes as they come."""
    target: str | io.BytesIO = address.target
    demuxer = "data" if raw else DEMUXERS.get(address.kind)
    options = OPTIONS | {
        "protocol_whitelist": PROTOCOLS[address.kind],
        "format_whitelist": demuxer or SELF_CONTAINED,
    }
    if raw:
        options |= {"raw_packet_size": "65536", "probesize": "32"}
    if address.kind == "sdp":
        description = _read_sdp(Path(address.target))
        target = io.BytesIO(description.encode())
        hosts = set(re.findall(r"^c=IN IP[46] ([^/\s]+)", description, re.MULTILINE))
        options |= _listening_on(hosts.pop()) if len(hosts) == 1 else {}
    elif address.kind in ("rtp", "udp"):
        options |= _listening_on(urlsplit(address.shown).hostname or "0.0.0.0")
    elif authorities := ssl.get_default_verify_paths().cafile:
        options["ca_file"] = authorities
    # Standard input cannot be opened twice, so it is waited for without end.
    timeout = None if address.kind == "stdin" else (OPEN_SECONDS, STALL_SECONDS)
    return av.open(
        target, "r", format=demuxer, container_options=options, metadata_errors="replace", timeout=timeout
    )


def _read_sdp(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_SDP_BYTES + 1)
    except OSError as error:
        raise DeviceError(f"cannot be read: {error.strerror}") from error
    if len(content) > MOST_SDP_BYTES:
        raise DeviceError(f"is larger than the {MOST_SDP_BYTES} bytes that an SDP file may take")
    # Only names and comments may be other than ASCII.
    lines = [line.strip() for line in content.decode("utf-8-sig", errors="replace").splitlines()]
    if not any(line.startswith("m=audio ") for line in lines):
        raise DeviceError("has no line that starts with m=audio; it should be an SDP file, saved as UTF-8")
    return "\n".join([*lines, ""])


def _listening_on(host: str) -> dict[str, str]:
    """FFmpeg listens on every interface, even where the address names one of this machine's own."""
    with suppress(OSError, ValueError):
        family, kind, _, _, (number, *_) = socket.getaddrinfo(host, 0, type=socket.SOCK_DGRAM)[0]
        if not ipaddress.ip_address(number).is_multicast:
            with socket.socket(family, kind) as trial:
                trial.bind((number, 0))
            return {"localaddr": str(number)}
    return {}
