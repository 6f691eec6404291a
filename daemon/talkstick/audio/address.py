"""Where a live stream comes from: a URL, an SDP file or standard input."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

STANDARD_INPUT = "-"
SCHEMES = ("rtsp", "rtsps", "rtp", "udp", "tcp", "http", "https")
SCHEMES_WITHOUT_DEFAULT_PORT = ("rtp", "udp", "tcp")
# FFmpeg cuts a longer one short.
MOST_URL_CHARACTERS = 1024


@dataclass(frozen=True, slots=True)
class Address:
    """`target` may hold a password, and is only for FFmpeg. People are told `shown`."""

    kind: str
    """A scheme, "sdp" or "stdin"."""
    target: str = field(repr=False)
    shown: str

    @classmethod
    def of(cls, setting: str | None) -> Self | None:
        """None for the name of a sound card. Raises ValueError, whose message never repeats the setting."""
        text = (setting or "").strip()
        if text == STANDARD_INPUT:
            return cls("stdin", "fd:", "standard input")
        if looks_like_url(text):
            return cls._of_url(text)
        return cls("sdp", text, text) if text.lower().endswith(".sdp") else None

    @classmethod
    def _of_url(cls, text: str) -> Self:
        scheme, _, rest = text.partition("://")
        if (scheme := scheme.lower()) not in SCHEMES:
            raise ValueError(f"should start with one of {', '.join(f'{each}://' for each in SCHEMES)}")
        if len(text) > MOST_URL_CHARACTERS or not text.isprintable():
            raise ValueError(f"should be a URL on one line, of at most {MOST_URL_CHARACTERS} characters")
        # Otherwise a part of the password could be taken for the host, and be looked up and shown.
        if re.search(r"[/?#].*@", rest):
            raise ValueError("should have / ? # in a password as %2F %3F %23, and @ after the host as %40")
        place = rest.rpartition("@")[2]
        try:
            parts = urlsplit(f"//{place}")
            port = parts.port
        except ValueError:
            raise ValueError("should have a host and a port as in rtsp://10.0.0.5:554/audio") from None
        if not port and scheme in SCHEMES_WITHOUT_DEFAULT_PORT:
            raise ValueError(f"should have a port, as in {scheme}://10.0.0.5:5004")
        if not parts.hostname and scheme not in ("rtp", "udp"):
            raise ValueError(f"should have a host, as in {scheme}://10.0.0.5:8000")
        # Some cameras take their password in the query, or as password=... in the path.
        path = re.sub(r"[^/]*=.*", "", parts.path)
        return cls(scheme, f"{scheme}://{rest}", f"{scheme}://{parts.netloc}{path}")


def looks_like_url(text: str) -> bool:
    """Also true of one that has lost its scheme or a slash, since it may still hold a password."""
    return bool(re.match(rf"\W*(\w+://|({'|'.join(SCHEMES)}):/|\S*:\S*@)", text, re.IGNORECASE))


def shown(setting: str) -> str:
    """A `device` or `far_end` as people may be told it."""
    address = Address.of(setting)
    return address.shown if address else setting
