"""Runs the segmentation network on a second core, a few seconds ahead of the engine.

What that network is asked depends on the sound alone. So a second front end hears a recording first, and the
engine is handed its results. The engine takes one only for the very same arguments, so no event changes.
"""

import multiprocessing
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from talkstick.audio.sound import Sound
from talkstick.engine.frontend.features import TICK_SAMPLES
from talkstick.engine.frontend.microphones import Microphones
from talkstick.engine.frontend.pipeline import FrontEnd
from talkstick.engine.frontend.steps import Ticks
from talkstick.engine.interface import Floats
from talkstick.library.cores import cores
from talkstick.models.adapter import Models

# Of a second each. The engine's work comes in bursts, and so does the network's.
BLOCKS_AHEAD = 8


def with_lookahead(models: Models, sounds: Iterable[Sound]) -> tuple[Models, Iterable[Sound]]:
    """The models to give the engine and the sounds to feed it. Without a spare core they are the same.

    A worker of a process pool has none, since the other workers have them.
    """
    if not models.segmentation or cores() < 2 or multiprocessing.parent_process():
        return models, sounds
    lookahead = Lookahead(models)
    return lookahead.models, lookahead.sounds(sounds)


class _Call(NamedTuple):
    samples: Floats
    state: Floats
    checkpoint: int
    result: tuple[Floats, Floats]


class Lookahead:
    """For one recording: give the engine `models`, and feed it what `sounds` yields.

    It gives up at a call's far end or a long hole, which the engine hears in ways of its own.
    """

    def __init__(self, models: Models) -> None:
        assert models.segmentation
        self._network = models.segmentation
        self.models = replace(models, segmentation=self._answer)
        self._front = models.reference.front
        self._scout = FrontEnd(self._front, self._run_and_keep, None)
        self._ticks, self._microphones = Ticks(TICK_SAMPLES), Microphones(1, self._front)
        self._calls: deque[_Call] = deque()
        self._in_step = True

    def sounds(self, sounds: Iterable[Sound]) -> Iterator[Sound]:
        """The same sounds, each once the second thread has heard it."""
        waiting: deque[Future[Sound]] = deque()
        thread = ThreadPoolExecutor(1, "lookahead")
        try:
            for sound in sounds:
                waiting.append(thread.submit(self._hear, sound))
                if len(waiting) > BLOCKS_AHEAD:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            thread.shutdown(cancel_futures=True)

    def _hear(self, sound: Sound) -> Sound:
        if sound.gap or sound.far is not None:
            self._in_step = False
        if self._in_step:
            for channels, _ in self._ticks(sound.samples, None):
                if channels.shape[1] != self._microphones.channels:
                    self._microphones = Microphones(channels.shape[1], self._front)
                self._scout.hear(self._microphones(channels))
        return sound

    def _run_and_keep(self, samples: Floats, state: Floats, checkpoint: int) -> tuple[Floats, Floats]:
        result = self._network(samples, state, checkpoint)
        self._calls.append(_Call(samples.copy(), state, checkpoint, result))
        return result

    def _answer(self, samples: Floats, state: Floats, checkpoint: int) -> tuple[Floats, Floats]:
        if self._calls:
            call = self._calls.popleft()
            same = np.array_equal(call.samples, samples) and np.array_equal(call.state, state)
            if same and call.checkpoint == checkpoint:
                return call.result
            self._in_step = False
        return self._network(samples, state, checkpoint)
