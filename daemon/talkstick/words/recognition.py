"""Where a recogniser runs for the library: in the caller's thread or beside it."""

import os
from abc import ABC, abstractmethod
from concurrent.futures import Future, ThreadPoolExecutor

from talkstick.engine.interface import Floats
from talkstick.words.interface import Recogniser, Words

# Each thread adds about 70 MB while it recognises a long utterance.
MOST_THREADS = 4
# How far the diarizer runs ahead of the threads. It is fixed, so that the events are the same on any machine.
PENDING_UTTERANCES = 6


class Recognition(ABC):
    """Takes utterances, and gives their words back later."""

    patience_seconds: float | None = None
    """How long the end of a meeting waits for its last words."""

    @abstractmethod
    def submit(self, samples: Floats, draft: tuple[int, ...]) -> Future[Words]: ...

    @abstractmethod
    def takes_interim(self) -> bool:
        """Whether there is time for an utterance that is not over yet."""

    @abstractmethod
    def is_due(self, result: Future[Words], pending: int) -> bool:
        """Whether to publish the oldest of `pending` results now."""

    def outcome(self, result: Future[Words]) -> Words | None:
        """The words of a result that is due, or None if they were missed."""
        return result.result()


class Inline(Recognition):
    """Recognises at once, in the caller's thread."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser

    def submit(self, samples: Floats, draft: tuple[int, ...]) -> Future[Words]:
        return finished(self._recogniser.recognise(samples, draft))

    def takes_interim(self) -> bool:
        return True

    def is_due(self, result: Future[Words], pending: int) -> bool:
        return True


class Threaded(Recognition):
    """Recognises a recording's utterances on all cores. The threads end when this is let go."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._threads = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_THREADS), "recogniser")

    def submit(self, samples: Floats, draft: tuple[int, ...]) -> Future[Words]:
        return self._threads.submit(self._recogniser.recognise, samples, draft)

    def takes_interim(self) -> bool:
        return False

    def is_due(self, result: Future[Words], pending: int) -> bool:
        return pending > PENDING_UTTERANCES


def finished(words: Words) -> Future[Words]:
    future: Future[Words] = Future()
    future.set_result(words)
    return future
