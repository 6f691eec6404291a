"""What PulseAudio or PipeWire knows and PortAudio does not, asked through `pactl`.

To PortAudio the whole server is one device with a made-up format. It cannot tell which microphone
is behind it, nor that the server has swapped in another because the first was unplugged.
"""

import os
import re
import select
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from talkstick.errors import DeviceError

ANSWER_SECONDS = 2.0
# The property by which this process knows its streams.
TAG = "talkstick.stream"
# A user's own choice of default. Opening a stream changes the variable for a moment.
_CHOSEN_SOURCE = os.environ.get("PULSE_SOURCE")


class FrozenError(DeviceError):
    """The sound server, or PortAudio behind it, does not answer."""


@dataclass(frozen=True, slots=True)
class ServerSource:
    """One of the server's inputs, with its true format."""

    number: str
    name: str
    description: str
    rate: int
    positions: tuple[str, ...]
    """Its channel map."""
    monitor_of: str | None = None
    driver: str = ""

    @property
    def is_loudspeaker(self) -> bool:
        """Whether it carries what the machine plays.

        PulseAudio can make a virtual microphone only as the monitor of a null sink, so that does not count.
        """
        if self.monitor_of is None:
            return False
        output = self.monitor_of.startswith(("alsa_output", "bluez_", "auto_null"))
        return output or self.driver != "module-null-sink.c"


@dataclass(frozen=True, slots=True)
class Server:
    """The server at one moment."""

    sources: tuple[ServerSource, ...]
    default_source: ServerSource | None
    """The input that a stream gets unless it asks for another."""
    default_monitor: ServerSource | None
    """The input that carries what the default output plays."""


def ask() -> Server | None:
    """None without a server, or without `pactl`."""
    if not (info := _fields(_pactl("info"))):
        return None
    sources = tuple(
        ServerSource(
            number,
            fields["Name"],
            fields["Description"],
            int(rate[1]),
            tuple(fields["Channel Map"].split(",")),
            None if fields["Monitor of Sink"] == "n/a" else fields["Monitor of Sink"],
            fields["Driver"],
        )
        for number, fields in _list("sources").items()
        if (rate := re.search(r"ch ([1-9]\d*)Hz", fields.get("Sample Specification", "")))
    )
    source, sink = _CHOSEN_SOURCE or info.get("Default Source"), info.get("Default Sink", "")
    return Server(
        sources,
        next((each for each in sources if each.name == source), None),
        next((each for each in sources if each.monitor_of == sink), None),
    )


def source_of(tag: str) -> str | None:
    """The number of the input from which the stream with this tag records, if it goes through the server."""
    streams = _list("source-outputs").values()
    return next((fields.get("Source") for fields in streams if fields.get(TAG) == f'"{tag}"'), None)


def is_playing() -> bool:
    """Whether any program plays sound, through any output."""
    return any(fields.get("Corked") == "no" for fields in _list("sink-inputs").values())


class News:
    """A context manager that waits for changes on the server. Without one, it only waits."""

    def __init__(self, *, expected: bool = True) -> None:
        self._expected = expected
        self._process: subprocess.Popen[bytes] | None = None
        self._waited = False

    def __enter__(self) -> Self:
        if self._expected:
            with suppress(OSError):
                self._process = subprocess.Popen(
                    ["pactl", "subscribe"],
                    env=_untranslated(),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            with self._process:
                self._process.kill()

    def wait(self, seconds: float) -> str:
        """Wait this long, or until there is news, which comes in lines like "Event 'remove' on source #3"."""
        if not self._process or not self._process.stdout:
            time.sleep(seconds)
            return ""
        pipe, news = self._process.stdout.fileno(), ""
        if select.select([pipe], [], [], seconds)[0]:
            news = os.read(pipe, 65_536).decode(errors="replace")
            if not news:
                raise DeviceError("The sound server has gone.")
        # Anything may have happened in the moments before the subscription took hold.
        missed, self._waited = "" if self._waited else "Event 'change' on server\n", True
        return missed + news


def _pactl(*arguments: str) -> str:
    try:
        answer = subprocess.run(
            ["pactl", *arguments], env=_untranslated(), capture_output=True, timeout=ANSWER_SECONDS
        )
    except OSError:
        return ""
    except subprocess.TimeoutExpired:
        raise FrozenError("The sound server does not answer.") from None
    return answer.stdout.decode(errors="replace")


def _list(kind: str) -> dict[str, dict[str, str]]:
    """pactl's text, since its JSON is missing before version 16 and then mangles what is not ASCII."""
    _, *parts = re.split(r"^\S.* #(\d+)$", _pactl("list", kind), flags=re.MULTILINE)
    return {number: _fields(text) for number, text in zip(parts[::2], parts[1::2], strict=True)}


def _fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"^\t*([\w. ]+?)(?::| =) (.*)$", text, flags=re.MULTILINE))


def _untranslated() -> dict[str, str]:
    return os.environ | {"LC_ALL": "C"}
