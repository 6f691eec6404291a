"""The daemon's recogniser: a child process that may be slow, hang or die without holding up a label."""

import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import structlog

from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.words.interface import Words
from talkstick.words.recognition import Recognition

# The oldest utterance is given up when more sound than this waits, or when it has waited this long.
BACKLOG_SECONDS = 30.0
# A child that takes longer to answer is taken to hang.
ANSWER_SECONDS = 30.0
START_SECONDS = 300.0
# The wait before a new start doubles for as long as the child recognises nothing.
RESTART_SECONDS = (0.5, 60.0)
# An interim caption waits until the child has rested this many times as long as it last worked.
REST_RATIO = 1.5
WATCH_SECONDS = 0.5

STOPPED = "The recogniser stopped, and is being started again."
BEHIND = "The recogniser cannot keep up, so some words are missed."
BEHIND_SHOWN_SECONDS = 60.0

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class _Request:
    samples: Floats
    draft: tuple[int, ...]
    result: Future[Words]
    made: float


class _ChildError(Exception):
    """The child could not load its model, or has gone. The message never holds words."""


class Supervised(Recognition):
    """`run` is a thread of its own, and the only one that waits for the child."""

    patience_seconds = 2.0

    def __init__(self, models: Path, name: str, language: str | None) -> None:
        self._command = [
            sys.executable,
            "-P",
            "-m",
            "talkstick.words.child",
            str(models),
            name,
            language or "",
        ]
        self._changed = threading.Condition()
        self._waiting: deque[_Request] = deque()
        self._child: subprocess.Popen[bytes] | None = None
        self._closed = threading.Event()
        self._failure: str | None = None
        self._idle_from = float("inf")  # when the child will have rested; infinite while it is busy or away
        self._behind_until = 0.0
        self._restart_seconds = RESTART_SECONDS[0]

    @property
    def problems(self) -> tuple[str, ...]:
        """For `state`."""
        problem = self._failure or (BEHIND if time.monotonic() < self._behind_until else None)
        return (problem,) if problem else ()

    @property
    def backlog_seconds(self) -> float:
        with self._changed:
            return sum(len(request.samples) for request in self._waiting) / SAMPLE_RATE

    def submit(self, samples: Floats, draft: tuple[int, ...]) -> Future[Words]:
        request = _Request(samples, draft, Future(), time.monotonic())
        with self._changed:
            self._waiting.append(request)
            self._changed.notify()
        self._shed()
        return request.result

    def takes_interim(self) -> bool:
        return not self._waiting and time.monotonic() >= self._idle_from

    def is_due(self, result: Future[Words], pending: int) -> bool:
        self._shed()
        return result.done()

    def outcome(self, result: Future[Words]) -> Words | None:
        return (
            result.result() if result.done() and not result.cancelled() and not result.exception() else None
        )

    def run(self) -> None:
        """Until `close`."""
        while not self._closed.is_set():
            try:
                self._serve()
            except _ChildError as error:
                if self._closed.is_set():
                    return
                if self._failure != str(error):
                    log.error("no captions for now", reason=str(error), exit_code=self._exit_code())
                self._failure = str(error)
            self._closed.wait(self._restart_seconds)
            self._restart_seconds = min(2 * self._restart_seconds, RESTART_SECONDS[1])

    def close(self) -> None:
        self._closed.set()
        if child := self._child:
            child.kill()

    def _serve(self) -> None:
        try:
            # What a library prints there could hold words, which must not reach the log.
            child = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
        except OSError as error:
            raise _ChildError(f"The recogniser cannot be started: {error.strerror}.") from error
        self._child = child
        assert child.stdin
        assert child.stdout
        try:
            with _deadline(child, START_SECONDS):
                refusal = pickle.load(child.stdout)
            if refusal:
                raise _ChildError(refusal)
            log.info("the recogniser is ready", pid=child.pid)
            self._failure, self._idle_from = None, 0.0
            while child.poll() is None and not self._closed.is_set():
                if request := self._next():
                    self._recognise(child, request)
            raise _ChildError(STOPPED)
        finally:
            self._idle_from = float("inf")
            child.kill()
            child.wait()
            child.stdout.close()
            with suppress(OSError):
                child.stdin.close()

    def _next(self) -> _Request | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._waiting, WATCH_SECONDS):
                return None
            request = self._waiting.popleft()
            if not request.result.set_running_or_notify_cancel():
                return None
            self._idle_from = float("inf")
            return request

    def _recognise(self, child: subprocess.Popen[bytes], request: _Request) -> None:
        """An utterance over which the child dies is not tried again, since it may be the cause."""
        assert child.stdin
        assert child.stdout
        began = time.monotonic()
        try:
            with _deadline(child, ANSWER_SECONDS):
                pickle.dump((request.samples, request.draft), child.stdin)
                child.stdin.flush()
                words = pickle.load(child.stdout)
        except _ChildError as error:
            request.result.set_exception(error)
            raise
        request.result.set_result(words)
        now = time.monotonic()
        self._idle_from, self._restart_seconds = now + REST_RATIO * (now - began), RESTART_SECONDS[0]

    def _shed(self) -> None:
        now = time.monotonic()
        with self._changed:
            while self._waiting and max(self.backlog_seconds, now - self._waiting[0].made) > BACKLOG_SECONDS:
                self._waiting.popleft().result.cancel()
                if not self.problems:
                    log.warning("the recogniser cannot keep up")
                self._behind_until = now + BEHIND_SHOWN_SECONDS

    def _exit_code(self) -> int | None:
        return self._child.returncode if self._child else None


@contextmanager
def _deadline(child: subprocess.Popen[bytes], seconds: float) -> Iterator[None]:
    """Kills a child that is not done in time, which ends any wait on its pipes."""
    timer = threading.Timer(seconds, child.kill)
    timer.daemon = True
    timer.start()
    try:
        yield
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise _ChildError(STOPPED) from error
    finally:
        timer.cancel()
