"""Hears one sound many times, and extracts its features only once. That halves the time of each later run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from talkstick.engine.frontend import pipeline
from talkstick.engine.frontend.extractor import FeatureExtractor, FrontEndModels
from talkstick.engine.frontend.features import Frames
from talkstick.engine.frontend.recent import Track
from talkstick.engine.interface import Floats


class _Heard(NamedTuple):
    """What one tick gave: the voice activity, and a row of each track for every tick that was described."""

    speech: Floats
    rows: dict[int, list[Floats]]


class _ReplayingExtractor(FeatureExtractor):
    def __init__(self, tape: list[_Heard], front: FrontEndModels) -> None:
        super().__init__(front)
        self._tape = tape
        self._rows: dict[int, list[Floats]] = {}

    @property
    def _tracks(self) -> list[Track]:
        return [self.recent.vectors, self.recent.cepstra, self.recent.bandwidth]

    def hear(self, samples: Floats) -> Floats:
        recent, tick = self.recent, self.recent.now
        if tick == len(self._tape):
            self._rows = {}
            self._tape.append(_Heard(super().hear(samples), self._rows))
        else:
            recent.advance(1)
            recent.samples.span(tick)[0] = samples
            for described, rows in self._tape[tick].rows.items():
                for track, row in zip(self._tracks, rows, strict=True):
                    track.span(described)[0] = row
        return self._tape[tick].speech.copy()

    def _describe(self, tick: int, frames: Frames) -> None:
        super()._describe(tick, frames)
        self._rows[tick] = [track.span(tick)[0].copy() for track in self._tracks]


@contextmanager
def features_once() -> Iterator[None]:
    """Every engine that is made meanwhile must hear the same single channel, with the same models."""
    with patch.object(pipeline, "FeatureExtractor", partial(_ReplayingExtractor, [])):
        yield
