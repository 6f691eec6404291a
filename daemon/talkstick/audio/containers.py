"""Opening a recording, and what its header gets wrong."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import structlog
from av.container import InputContainer

from talkstick.audio.demuxing import PROMPTLY
from talkstick.audio.raw import Raw
from talkstick.errors import FileError

STANDARD_INPUT = Path("-")
# These have no timestamps. Their length is a guess from the bit rate, unless a header gives it.
UNTIMED_FORMATS = ("mp3", "aac")
SHORTFALL_SECONDS = 0.5
MOST_WAV_CHUNKS = 100

log = structlog.get_logger()


@contextmanager
def opened(path: Path, *, raw: Raw | None = None, promptly: bool = False) -> Iterator[InputContainer]:
    """A file with a sound track. Whatever FFmpeg raises in the block becomes a FileError."""
    # With "file:", FFmpeg takes no name for a URL and follows no playlist onto the network.
    url, options = ("fd:", {"protocol_whitelist": "fd"}) if path == STANDARD_INPUT else (f"file:{path}", {})
    try:
        # What is piped in was begun before its length was known.
        if not is_file(path) or _wav_surplus(path) > 0:
            options["ignore_length"] = "1"
        if promptly:
            options |= PROMPTLY
        if raw:
            options |= {"sample_rate": str(raw.rate), "ch_layout": f"{raw.channels} channels"}
        with av.open(
            url, "r", format=raw and raw.format, container_options=options, metadata_errors="replace"
        ) as container:
            if not container.streams.audio:
                raise FileError(f"{path}: has no sound track")
            yield container
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise FileError(f"{path}: is empty, damaged or not an audio file ({error.strerror})") from error


def is_file(path: Path) -> bool:
    """False for a pipe, which can be read only once."""
    return path != STANDARD_INPUT and path.is_file()


def stated_seconds(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


def report_length(path: Path, container: InputContainer, seconds: float) -> None:
    """Warn if the header does not agree with the `seconds` that all sound tracks together held."""
    surplus = _wav_surplus(path) if is_file(path) else 0
    if surplus > 0:
        log.warning("the file is longer than its header says; all of it was read", file=str(path))
    elif surplus < 0:
        log.warning(
            "the file is cut off: it is shorter than its header says", file=str(path), seconds=seconds
        )
    elif (stated := _promised_seconds(container)) > seconds + SHORTFALL_SECONDS and is_file(path):
        log.warning(
            "the file may be cut off: its sound ends early",
            file=str(path),
            seconds=seconds,
            stated=round(stated, 1),
        )


def _promised_seconds(container: InputContainer) -> float:
    stated, track = stated_seconds(container) or 0.0, container.streams.audio[0]
    if container.format.name in UNTIMED_FORMATS:
        fits_its_size = (
            not track.bit_rate or 8 * (container.size or 0) / track.bit_rate > stated - SHORTFALL_SECONDS
        )
        return 0.0 if fits_its_size else stated
    if track.duration and track.time_base:  # the picture may go on after the sound
        return min(stated, float(track.duration * track.time_base))
    return stated


def _wav_surplus(path: Path) -> int:
    """The bytes of sound beyond what a WAV header states, as a recorder leaves that loses its power.

    It is negative for a file that is cut off. FFmpeg passes over both.
    """
    size = path.stat().st_size
    with path.open("rb") as file:
        if not re.fullmatch(rb"RIFF....WAVE", file.read(12), re.DOTALL):
            return 0
        for _ in range(MOST_WAV_CHUNKS):
            name, length = struct.unpack("<4sI", file.read(8).ljust(8, b"\0"))
            end = file.tell() + length
            if name == b"data":
                break
            file.seek(end + length % 2)
        else:
            return 0
        if end >= size - length % 2:
            return 0 if length == 0xFFFFFFFF else min(0, size - end)  # the former stands for "unknown"
        file.seek(end)
        following = file.read(9).removeprefix(b"\0").ljust(8, b"\0")
    is_chunk = re.match(rb"[\w ]{4}", following) and int.from_bytes(following[4:8], "little") <= size - end
    return 0 if is_chunk or following.startswith((b"ID3", b"TAG")) else size - end
