"""One sound track, decoded and laid out on the clock that a player shows."""

import math
from collections import deque
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from talkstick.audio.containers import stated_seconds
from talkstick.audio.convert import HIGHEST_RATE_HZ, LOWEST_RATE_HZ, Converter
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError

# Timestamps are rounded, and a browser's wobble. FFmpeg's own resampler lets as much pass.
WOBBLE_SECONDS = 0.1
# After damage and at the start there is no run of sound to keep whole.
ROUNDING_SECONDS = 0.005
# A clock that goes back further than this has started again, as in files that were joined.
RESTART_SECONDS = 1.0
LONGEST_HOLE_SECONDS = 24 * 3600.0
LONGEST_MP3_FRAME_BYTES = 2_881


class _Run:
    """Sound in one format and without a hole, on its way to [frames, channels] at `SAMPLE_RATE`."""

    def __init__(
        self, first: av.AudioFrame, layout: av.AudioLayout, start: float, piece_seconds: float
    ) -> None:
        self.form = _form(first)
        self.position = round(start * SAMPLE_RATE)
        self._channels = layout.nb_channels
        # Joined MP3 files and broadcasts change their channels on the way; the track keeps its first.
        same = first.layout.nb_channels == self._channels
        self._to_floats = av.AudioResampler(
            "flt", first.layout if same else layout, frame_size=round(piece_seconds * first.sample_rate)
        )
        self._converter = Converter(first.sample_rate, self._channels)

    def convert(self, frame: av.AudioFrame | None) -> list[tuple[int, Floats]]:
        """Pieces with their positions. None ends the run."""
        converted = [
            self._converter(np.asarray(block.to_ndarray(), np.float32).reshape(-1, self._channels))
            for block in self._to_floats.resample(frame)
        ]
        pieces = []
        for samples in converted if frame else [*converted, self._converter.flush()]:
            if len(samples):
                pieces.append((self.position, samples))
                self.position += len(samples)
        return pieces


class _ByteClock:
    """MP3 has no timestamps, so the time that damage took is reckoned from its size."""

    def __init__(self) -> None:
        self._read_to: int | None = None
        self._bytes, self._seconds = 0, 0.0

    def refused(self, packet: "av.Packet[Any]") -> bool:
        """Whether it is damage, and not the tags between files that were joined."""
        start, data = packet.pos or 0, bytes(packet)
        tags = 128 if data.startswith(b"TAG") else 0
        if data.startswith(b"ID3", tags):
            tags += 10 + sum(byte << 7 * place for place, byte in enumerate(data[tags + 9 : tags + 5 : -1]))
        if tags:
            self._read_to = start + max(tags, packet.size)
        return start >= (self._read_to or 0)

    def lost_before(self, packet: "av.Packet[Any]", seconds: float) -> float:
        """`packet` gave this many `seconds`."""
        start = packet.pos or 0
        span = start + packet.size - (start if self._read_to is None else self._read_to)
        self._read_to = max(start + packet.size, self._read_to or 0)
        if span > min(packet.size, LONGEST_MP3_FRAME_BYTES) and self._bytes:
            return max(0.0, span * self._seconds / self._bytes - seconds)
        self._bytes, self._seconds = self._bytes + packet.size, self._seconds + seconds
        return 0.0


class Track:
    """Takes packets, and keeps their sound until `take`. Positions are samples from the file's start."""

    def __init__(
        self, container: InputContainer, stream: av.AudioStream, name: str, piece_seconds: float
    ) -> None:
        """Sound is held back until there are `piece_seconds` of it."""
        self._name, self._piece_seconds = name, piece_seconds
        self.channels = stream.layout.nb_channels
        self.end = 0
        """The position up to which it has been decoded."""
        self.damaged_packets = self.restarts = 0
        self.missing_seconds = 0.0
        self.holes: list[tuple[float, float]] = []
        """The start and end, in seconds, of each time without sound. A late start is one."""
        self._layout = stream.layout
        self._format = container.format.name
        self._byte_clock = _ByteClock() if self._format == "mp3" else None
        self._pieces: deque[tuple[int, Floats]] = deque()
        self._run: _Run | None = None
        self._seconds = 0.0
        self._refused_frames = 0
        self._tolerance = ROUNDING_SECONDS
        self.follow(container, stream)

    def follow(self, container: InputContainer, stream: av.AudioStream) -> None:
        """Go on with this stream, whose start is where the sound so far ends."""
        self.stream = stream
        self._origin = (container.start_time or 0) / av.time_base - self._seconds
        self._latest = self._seconds + (stated_seconds(container) or math.inf)

    @property
    def next_sound(self) -> int | None:
        """The position of the first sound that waits."""
        return self._pieces[0][0] if self._pieces else None

    def decode(self, packet: "av.Packet[Any]") -> None:
        try:
            frames = self.stream.decode(packet)
        except av.FFmpegError:  # decoders give all manner of error codes for damage
            self.damaged_packets += not self._byte_clock or self._byte_clock.refused(packet)
            self._refused_frames += 1
            self._tolerance = ROUNDING_SECONDS
            return
        for frame in frames:
            if not LOWEST_RATE_HZ <= (rate := frame.sample_rate) <= HIGHEST_RATE_HZ:
                raise FileError(
                    f"{self._name}: its rate of {rate} Hz is outside {LOWEST_RATE_HZ} to {HIGHEST_RATE_HZ} Hz"
                )
            start = self._start_of(frame, packet)
            if start != self._seconds or not self._run or self._run.form != _form(frame):
                if start > self._seconds:
                    self.holes.append((self._seconds, start))
                self.missing_seconds += max(0.0, start - self._seconds) if self._run else 0.0
                self.finish()
                self._run = _Run(frame, self._layout, start, self._piece_seconds)
            self._seconds, self._tolerance = start + frame.samples / rate, WOBBLE_SECONDS
            self._keep(self._run.convert(frame))

    def finish(self) -> None:
        """Let out what the resampler holds back."""
        if self._run:
            self._keep(self._run.convert(None))
        self._run = None

    def take(self, start: int, into: Floats) -> None:
        """Write the sound from `start` on into [frames, channels], and forget all before its end."""
        end = start + len(into)
        while self._pieces and self._pieces[0][0] < end:
            position, samples = self._pieces.popleft()
            inside = samples[max(0, start - position) : end - position]
            into[max(0, position - start) :][: len(inside)] = inside
            if position + len(samples) > end:
                self._pieces.appendleft((end, samples[end - position :]))

    def _keep(self, pieces: list[tuple[int, Floats]]) -> None:
        for position, samples in pieces:
            self._pieces.append((position, samples))
            self.end = position + len(samples)

    def _start_of(self, frame: av.AudioFrame, packet: "av.Packet[Any]") -> float:
        if self._byte_clock:
            return self._seconds + self._byte_clock.lost_before(packet, frame.samples / frame.sample_rate)
        # FFmpeg makes up the timestamps that a format lacks, at the first frame's rate whatever comes later.
        if self._format == "aac":
            refused, self._refused_frames = self._refused_frames, 0
            return self._seconds + refused * frame.samples / frame.sample_rate
        if self._format == "mpegts" and packet.pos is None:  # Only the first of several frames has one.
            return self._seconds
        if (time := frame.time) is None or abs(
            jump := time - self._origin - self._seconds
        ) <= self._tolerance:
            return self._seconds
        beyond_the_end = jump > RESTART_SECONDS and self._seconds + jump > self._latest + RESTART_SECONDS
        if jump < -RESTART_SECONDS or jump > LONGEST_HOLE_SECONDS or beyond_the_end:
            self._origin += jump
            self.restarts += 1
            return self._seconds
        return self._seconds + jump


def _form(frame: av.AudioFrame) -> tuple[int, av.AudioLayout, str]:
    return frame.sample_rate, frame.layout, frame.format.name
