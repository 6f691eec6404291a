"""A recording's sound tracks side by side, as channels, at the times that a player shows."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import av
import numpy as np
import structlog
from av.container import InputContainer

from talkstick.audio.channels import MOST_TRACK_CHANNELS, Wiring, far_channel
from talkstick.audio.containers import chain_links, opened, report_length
from talkstick.audio.raw import Raw
from talkstick.audio.sound import RoomAlone, Sound
from talkstick.audio.tracks import Track
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError, SettingsError

BLOCK_SAMPLES = SAMPLE_RATE
# For a pipe that may be live. Small blocks cost more, and wait less.
PROMPT_BLOCK_SAMPLES = SAMPLE_RATE // 50
# Tracks are stored interleaved. One that lags by more than this has ended, or has a hole.
INTERLEAVING_SAMPLES = 30 * SAMPLE_RATE
MOST_FAILED_READS = 100

log = structlog.get_logger()


class Recording:
    """An open file. It is decoded as it is taken, from start to end."""

    def __init__(
        self,
        path: Path,
        container: InputContainer,
        track: int | None,
        block_samples: int,
        later_links: list[range],
    ) -> None:
        """Of a chained file, `container` is the first link."""
        self._later_links, self._track_number, self._ends_short = later_links, track, False
        self.block_samples = block_samples
        self._path, self._container = path, container
        self._tracks = {
            each.index: Track(container, each, str(path), block_samples / SAMPLE_RATE)
            for each in _chosen(path, container, track)
        }
        self.channels = sum(each.channels for each in self._tracks.values())
        self._failed_reads = 0
        self._packets = self._demux()

    @property
    def end(self) -> int:
        """The position up to which it has been decoded."""
        return max(track.end for track in self._tracks.values())

    @property
    def holes(self) -> list[tuple[float, float]]:
        """Those of the track that FFmpeg would choose: the first of those with the most channels."""
        return max(self._tracks.values(), key=lambda track: track.channels).holes

    def next_sound(self, start: int) -> int | None:
        """Decode the block from `start`, and say where the next sound is. None when there is no more."""
        tracks, wanted = self._tracks.values(), start + self.block_samples
        while min(track.end for track in tracks) < wanted and self.end < wanted + INTERLEAVING_SAMPLES:
            if (packet := next(self._packets, None)) is None:
                break
            self._tracks[packet.stream.index].decode(packet)
            self._ends_short = packet.is_corrupt if packet.size else self._ends_short
        return min((sound for track in tracks if (sound := track.next_sound) is not None), default=None)

    def take(self, start: int, count: int) -> Floats:
        """[count, channels] of what `next_sound` has decoded, with silence where there is none."""
        block, column = np.zeros((count, self.channels), np.float32), 0
        for track in self._tracks.values():
            track.take(start, block[:, column : column + track.channels])
            column += track.channels
        return block

    def _read(self, container: InputContainer) -> Iterator["av.Packet[Any]"]:
        while self._failed_reads < MOST_FAILED_READS:
            try:
                yield from container.demux([track.stream for track in self._tracks.values()])
                break
            except av.FFmpegError:
                self._failed_reads += 1

    def _demux(self) -> Iterator["av.Packet[Any]"]:
        yield from self._read(self._container)
        for link in self._later_links:
            try:
                with opened(self._path, part=link) as container:
                    streams = _chosen(self._path, container, self._track_number)
                    if len(streams) < len(self._tracks):
                        raise FileError("a track is missing")
                    pairs = list(zip(streams, self._tracks.values(), strict=False))
                    self._tracks = {stream.index: track for stream, track in pairs}
                    for stream, track in pairs:
                        track.follow(container, stream)
                    yield from self._read(container)
            except (FileError, SettingsError):
                self._failed_reads += 1
                if self._failed_reads >= MOST_FAILED_READS:
                    break
        for track in self._tracks.values():
            track.finish()
        if self.end <= 0:
            raise FileError(f"{self._path}: holds no sound")
        self._report()

    def _report(self) -> None:
        name, tracks = str(self._path), self._tracks.values()
        damaged = self._failed_reads + sum(track.damaged_packets for track in tracks)
        missing = round(max(track.missing_seconds for track in tracks), 2)
        if damaged:
            log.warning(
                "damaged or cut-off sound was taken as silence", file=name, packets=damaged, seconds=missing
            )
        elif missing:
            log.warning("holes in the sound were taken as silence", file=name, seconds=missing)
        if any(track.restarts for track in tracks):
            log.warning("the file's clock starts again or leaps; times were counted on", file=name)
        if self._track_number is None:
            report_length(
                self._path, self._container, round(self.end / SAMPLE_RATE, 1), ends_short=self._ends_short
            )


def read(
    path: Path,
    *,
    channels: tuple[int, ...] | None = None,
    track: int | None = None,
    far_end: str | None = None,
    holes: list[tuple[float, float]] | None = None,
    raw: Raw | None = None,
    promptly: bool = False,
) -> Iterator[Sound]:
    """Yield about a second at a time, or less if `promptly`. Raises FileError, at the latest at the end.

    `far_end` is "channel:N", or the path of a second recording that begins at the same moment.
    At the end, `holes` is given the start and end of each time for which the file has no sound.
    """
    with ExitStack() as stack:
        room = stack.enter_context(_recording(path, track, raw, promptly))
        wiring = Wiring.of(str(path), room.channels, channels, far_channel(far_end))
        call = stack.enter_context(_recording(Path(far_end), None)) if far_end and not wiring.far else None
        mix = RoomAlone()
        for gap, (block, *played) in _blocks([room, call] if call else [room]):
            sound = Sound.of(block.take(wiring.columns, axis=1), wiring, gap)
            yield replace(sound, far=mix(_every_channel(0, played[0]))) if played else sound
        if holes is not None:
            holes += room.holes


def read_everything(path: Path) -> Iterator[Sound]:
    """Every channel, however many there are."""
    with _recording(path, None) as recording:
        for gap, (block,) in _blocks([recording]):
            yield _every_channel(gap, block)


def _every_channel(gap: int, block: Floats) -> Sound:
    return Sound(gap, block, tuple(range(1, block.shape[1] + 1)))


@contextmanager
def _recording(
    path: Path, track: int | None, raw: Raw | None = None, promptly: bool = False
) -> Iterator[Recording]:
    first, *later = chain_links(path) or [range(0)]
    with opened(path, part=first, raw=raw, promptly=promptly) as container:
        yield Recording(path, container, track, PROMPT_BLOCK_SAMPLES if promptly else BLOCK_SAMPLES, later)


def _blocks(recordings: list[Recording]) -> Iterator[tuple[int, list[Floats]]]:
    """A block of each, in step, and the length of the hole that all have before it."""
    position = gap = 0
    while sounds := [sound for each in recordings if (sound := each.next_sound(position)) is not None]:
        if (hole := min(sounds) - position) >= BLOCK_SAMPLES:
            position, gap = position + hole, gap + hole
            continue
        count = max(0, min(recordings[0].block_samples, max(each.end for each in recordings) - position))
        blocks = [each.take(position, count) for each in recordings]
        if not count:
            return
        yield gap, blocks
        position, gap = position + count, 0


def _chosen(path: Path, container: InputContainer, track: int | None) -> list[av.AudioStream]:
    streams = list(container.streams.audio)
    if track is not None and not 1 <= track <= len(streams):
        raise SettingsError(f"{path} has {len(streams)} sound track(s), so there is no track {track}.")
    chosen = streams if track is None else [streams[track - 1]]
    readable = [each for each in chosen if each.codec_context and each.layout.nb_channels]
    if not readable:
        raise FileError(f"{path}: its sound is damaged, or of a kind that cannot be decoded")
    for each in chosen:
        if each not in readable:
            log.warning(
                "a sound track cannot be decoded, and is left out",
                file=str(path),
                track=streams.index(each) + 1,
            )
        elif each.layout.nb_channels > MOST_TRACK_CHANNELS:
            raise FileError(
                f"{path}: has {each.layout.nb_channels} channels in one track, "
                f"and no more than {MOST_TRACK_CHANNELS} can be read"
            )
    return readable
