"""Opening a recording, and what its header gets wrong."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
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
# Less than this after a WAV's sound is padding, or a frame that was left unfinished.
LEAST_SURPLUS_BYTES = 512
# The start of a track's first page, by RFC 3533: the pattern, version 0, the flag, and position 0.
OGG_FIRST_PAGE = b"OggS\0\2" + bytes(8)

log = structlog.get_logger()


@contextmanager
def opened(
    path: Path, *, part: range | None = None, raw: Raw | None = None, promptly: bool = False
) -> Iterator[InputContainer]:
    """A file with a sound track, or `part` of its bytes. FFmpeg's errors in the block become FileError."""
    # With "file:", FFmpeg takes no name for a URL and follows no playlist onto the network.
    url, options = ("fd:", {"protocol_whitelist": "fd"}) if path == STANDARD_INPUT else (f"file:{path}", {})
    if part:
        url = f"subfile,,start,{part.start},end,{part.stop},,:{url}"
    if promptly:
        options |= PROMPTLY
    if raw:
        options |= {"sample_rate": str(raw.rate), "ch_layout": f"{raw.channels} channels"}
    demuxer = raw.format if raw else "ogg" if part else None
    try:
        # What is piped in was begun before its length was known.
        if not is_file(path) or _wav_runs_on(path):
            options["ignore_length"] = "1"
        with av.open(url, "r", demuxer, container_options=options, metadata_errors="replace") as container:
            if not container.streams.audio:
                raise FileError(f"{path}: has no sound track")
            yield container
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise FileError(f"{path}: is empty, damaged or not an audio file ({error.strerror})") from error


def chain_links(path: Path) -> list[range]:
    """The bytes of each link of a chained Ogg file, and nothing for any other file.

    Each link is a whole Ogg file. FFmpeg stops at one whose sample rate differs, so they are opened in turn.
    """
    with suppress(OSError):  # `opened` reports it
        if is_file(path) and path.stat().st_size:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
                return _links(data) if data[: len(OGG_FIRST_PAGE)] == OGG_FIRST_PAGE else []
    return []


def _links(data: mmap.mmap) -> list[range]:
    starts, previous = [0], 0
    while (page := data.find(OGG_FIRST_PAGE, previous + 1)) > 0:
        if data.find(b"OggS", previous + 1, page) > 0:  # The tracks of one link begin on pages in a row.
            starts.append(page)
        previous = page
    return [range(*ends) for ends in pairwise([*starts, len(data)])] if len(starts) > 1 else []


def is_file(path: Path) -> bool:
    """False for a pipe, which can be read only once."""
    return path != STANDARD_INPUT and path.is_file()


def stated_seconds(container: InputContainer) -> float | None:
    return container.duration / av.time_base if container.duration else None


def report_length(path: Path, container: InputContainer, seconds: float, *, ends_short: bool) -> None:
    """Warn if the header does not agree with the `seconds` that all sound tracks together held.

    `ends_short`: FFmpeg could not read all of the last packet.
    """
    is_wav = container.format.name == "wav" and is_file(path)
    if is_wav and _wav_runs_on(path):
        log.warning("the file is longer than its header says; all of it was read", file=str(path))
    elif is_wav and ends_short:
        log.warning(
            "the file is cut off, or longer than its header says; all of it was read",
            file=str(path),
            seconds=seconds,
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


def _wav_runs_on(path: Path) -> bool:
    """Whether there is sound beyond what a WAV header states, as a recorder leaves that loses its power.

    FFmpeg would stop there without a word. Told to go on, it would take trailing notes for sound.
    """
    try:
        with av.open(
            f"file:{path}", "r", "wav", container_options=PROMPTLY, metadata_errors="replace"
        ) as wav:
            track, start = wav.streams.audio[0], next(wav.demux()).pos
            if not (
                start
                and track.codec_context
                and track.duration
                and track.bit_rate
                and track.codec.name.startswith("pcm_")
            ):
                return False
            end = start + track.duration * track.bit_rate // (8 * track.sample_rate)
    except av.FFmpegError:
        return False
    with path.open("rb") as file:
        left = file.seek(0, os.SEEK_END) - end
        file.seek(end)
        following = file.read(9).removeprefix(b"\0").ljust(8, b"\0")
    is_chunk = re.match(rb"[\w ]{4}", following) and int.from_bytes(following[4:8], "little") <= left
    return left > LEAST_SURPLUS_BYTES and not is_chunk and not following.startswith((b"ID3", b"TAG"))
