"""Gives the published methods, which know one microphone and no call, the interface of an engine."""

from collections.abc import Collection, Mapping
from typing import Protocol

import numpy as np

from talkstick.engine.frontend.downmix import Downmix
from talkstick.engine.interface import SAMPLE_RATE, Decision, Floats, Merge, Revise, Voiceprint


class Baseline(Protocol):
    def feed(self, samples: Floats) -> list[Decision]: ...

    def skip(self, samples: int) -> list[Decision]: ...

    def finish(self) -> list[Decision]: ...

    def recognise(self, people: Mapping[str, Voiceprint]) -> None: ...


class Mono:
    place_in_use = False

    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline
        self._channels = 1
        self._sound: Floats = np.zeros(0, np.float32)
        self._downmix = Downmix(SAMPLE_RATE, 1)
        self.skip, self.finish, self.recognise = baseline.skip, baseline.finish, baseline.recognise

    def feed(self, samples: Floats, far: Floats | None = None) -> list[Decision]:
        if samples.ndim > 1 and samples.shape[1] != self._channels:
            self._channels = samples.shape[1]
            self._downmix = Downmix(SAMPLE_RATE, self._channels)
        self._sound = samples if samples.ndim == 1 else self._downmix(samples)
        return self._baseline.feed(self._sound)

    def room_sound(self) -> Floats:
        return self._sound

    def keep_apart(self, pairs: Collection[tuple[str, str]]) -> None:
        """Neither paper takes constraints."""

    def protect(self, speakers: Collection[str]) -> None:
        """Neither paper verifies a turn."""

    def correct(self, correction: Merge | Revise) -> None:
        """Neither paper learns from corrections."""
