"""A recording in place of the microphone."""

import math
import os
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from talkstick.audio import recording
from talkstick.audio.channels import Wiring
from talkstick.audio.containers import is_file
from talkstick.audio.pacing import STALL_SECONDS
from talkstick.audio.raw import Raw
from talkstick.audio.ring import BLOCK_SECONDS, Ring, now
from talkstick.audio.sound import Sound
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.service.sources import CLOSED, Condition, Source
from talkstick.settings import Settings

# A live sender is at most this far ahead of the time for which it has run, and its clock this much too fast.
LIVE_LEAD_SECONDS = 2.0
LIVE_SPEED = 1.001
# A recording that is piped in gets that far ahead within this time.
TRIAL_SECONDS = 0.5
MOST_WAITING_SECONDS = 1.0


class Playback(Source):
    """A file at real speed, or a live pipe as it comes. Like a room, it goes on while nobody listens."""

    def __init__(self, path: Path, settings: Settings, wake: Callable[[], None]) -> None:
        super().__init__(wake)
        self.far_end = settings.far_end and _valid(settings.far_end)
        self._name, self._piped = _valid(path.name), not is_file(path)
        raw = Raw.parse(settings.raw) if settings.raw else None
        sounds = recording.read(
            path, channels=settings.channels, far_end=settings.far_end, raw=raw, promptly=self._piped
        )
        first = next(sounds)  # so that a wrong file is refused at once
        self._sounds = chain([first], sounds)
        self._wiring = Wiring(first.channels, None if first.far is None else max(first.channels) + 1)
        self._heard = math.inf

    @property
    def condition(self) -> Condition:
        """The ring stays, since the sound goes on from where it stopped."""
        if self._condition.ring and now() > self._heard + STALL_SECONDS:
            return replace(
                self._condition, audio="stalled", problem=f"No more sound comes from {self._name}."
            )
        return self._condition

    def run(self) -> None:
        columns = self._wiring.columns
        ring = Ring(SAMPLE_RATE, max(columns) + 1, self._wake)
        playing = Condition("ok", device=self._name, ring=ring, wiring=self._wiring)
        frames = np.zeros((ring.block_frames, ring.channels), np.float32)
        blocks = _cut(_wired(self._sounds), ring.block_frames)
        ahead, live = _read_ahead(blocks) if self._piped else ([], False)
        # What a live sender wrote while the daemon started is overdue, and is heard as fast as may be.
        due = _process_start() - LIVE_LEAD_SECONDS if live else now()
        for block in chain(ahead, blocks):
            due += ring.block_seconds / (LIVE_SPEED if live else 1)
            time.sleep(max(0.0, due - now()))
            with self._changed:
                if self._condition is not (condition := playing if self._wanted else CLOSED):
                    self._report(condition)
            while live and self._wanted and ring.waiting_seconds > MOST_WAITING_SECONDS:
                time.sleep(ring.block_seconds / 10)
            self._heard = now() if self._piped else math.inf
            if condition is playing:
                frames[:, columns] = block
                ring.put(frames.tobytes())
        self._heard = math.inf
        while self._wanted and ring.waiting_seconds:
            time.sleep(ring.block_seconds)

    def close(self, wait_seconds: float) -> None:
        """There is no device to wait for."""
        super().close(0)


def _read_ahead(blocks: Iterator[Floats]) -> tuple[list[Floats], bool]:
    """A pipe's first blocks, and whether it is live. A recording soon gives more than a live sender has."""
    ahead, began = [], now()
    most_seconds = began - _process_start() + TRIAL_SECONDS + LIVE_LEAD_SECONDS
    for block in blocks:
        ahead.append(block)
        if len(ahead) * BLOCK_SECONDS > most_seconds:
            break
        if now() > began + TRIAL_SECONDS:
            return ahead, True
    return ahead, False


def _process_start() -> float:
    """On the ring's clock. It is the 22nd field in proc_pid_stat(5), and the 2nd may hold spaces."""
    return int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[19]) / os.sysconf(
        "SC_CLK_TCK"
    )


def _valid(name: str) -> str:
    return name.encode(errors="replace").decode()


def _wired(sounds: Iterable[Sound]) -> Iterator[Floats]:
    """The room's channels and then the far end's, with holes as silence."""
    for sound in sounds:
        block = sound.samples if sound.far is None else np.column_stack([sound.samples, sound.far])
        for start in range(0, sound.gap, SAMPLE_RATE):
            yield np.zeros((min(SAMPLE_RATE, sound.gap - start), block.shape[1]), np.float32)
        yield block


def _cut(blocks: Iterable[Floats], size: int) -> Iterator[Floats]:
    rest: Floats | None = None
    for block in blocks:
        rest = block if rest is None else np.concatenate([rest, block])
        while len(rest) >= size:
            yield rest[:size]
            rest = rest[size:]
    if rest is not None and len(rest):
        yield np.pad(rest, ((0, size - len(rest)), (0, 0)))
