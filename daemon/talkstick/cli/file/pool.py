"""Several recordings at once, in a process for each core.

In the standard library's pools, a worker that dies takes every other job with it, and a job cannot report
its progress. Here it costs one recording, which is named.
"""

import io
import multiprocessing
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from typing import NamedTuple

from talkstick import logs
from talkstick.cli.common import printable, progress_bar
from talkstick.cli.file.job import Job, Options, Runner, stopping_on_signals
from talkstick.errors import FileError, ModelError, TalkstickError
from talkstick.library.cores import cores

STOP_SECONDS = 5.0
# The least weight of a recording in the progress bar, which is that of one whose length is not known.
LEAST_SECONDS = 1.0


class Outcome(NamedTuple):
    """What the summary says of a recording."""

    seconds: float
    speakers: int


# What a worker sends: the seconds heard so far, a line of its log, or how its job ended.
Message = float | str | Outcome | TalkstickError


def run(jobs: Sequence[Job], options: Options) -> list[Outcome | None]:
    """Each job's outcome, or None if it failed, which standard error has been told."""
    outcomes: list[Outcome | None] = [None] * len(jobs)
    with ExitStack() as stack:
        stack.enter_context(stopping_on_signals())
        idle = [stack.enter_context(_Worker(options)) for _ in range(min(len(jobs), options.jobs or cores()))]
        lengths = [_length(job) for job in jobs]
        # The longest go first, so that no core is left with a long one at the end.
        waiting = sorted(range(len(jobs)), key=lambda index: (lengths[index], -index))
        busy: dict[_Worker, int] = {}
        heard, done = [0.0] * len(jobs), 0.0
        show = stack.enter_context(progress_bar(f"{len(jobs)} recordings", sum(lengths)))
        while waiting or busy:
            while waiting and idle:
                busy[worker := idle.pop()] = index = waiting.pop()
                worker.begin(jobs[index])
            ready = wait([worker.connection for worker in busy])
            for worker, index in [each for each in busy.items() if each[0].connection in ready]:
                match message := worker.receive():
                    case float():
                        heard[index] = min(message, lengths[index])
                        continue
                    case str():
                        print(message, end="", file=sys.stderr)
                        continue
                    case ModelError():  # It would be the same for every recording.
                        raise message
                    case Outcome():
                        outcomes[index] = message
                    case _:
                        _complain(jobs[index], message)
                done += lengths[index]
                del busy[worker]
                idle.append(worker)
            show(done + sum(heard[index] for index in busy.values()))
    return outcomes


def _length(job: Job) -> float:
    from talkstick.audio.files import stated_seconds

    with suppress(TalkstickError):  # Its worker will name the cause.
        return max(LEAST_SECONDS, stated_seconds(job.audio) or 0.0)
    return LEAST_SECONDS


def _complain(job: Job, error: TalkstickError) -> None:
    message = str(error) if str(job.audio) in str(error) else f"{job.audio}: {error}"
    print(f"talkstick: {printable(message)}", file=sys.stderr)


class _Worker:
    """A process that does one job at a time. If it has died, the next job starts another."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._start()

    def _start(self) -> None:
        # A fork would inherit the locks of the progress bar's thread.
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs, self._options))
        # Ctrl-C reaches every process of the terminal. The worker inherits this, and waits to be stopped.
        handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            self._process.start()
        finally:
            signal.signal(signal.SIGINT, handler)
        theirs.close()

    def begin(self, job: Job) -> None:
        if not self._process.is_alive():
            self._start()
        with suppress(ConnectionError):  # `receive` will say so
            self.connection.send(job)

    def receive(self) -> Message:
        try:
            message: Message = self.connection.recv()
        except (EOFError, ConnectionError):
            self._process.join()
            code = self._process.exitcode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
            hint = " If memory ran out, give a lower --jobs." if code == -signal.SIGKILL else ""
            return FileError(f"its process ended early ({cause}).{hint}")
        return message

    def __enter__(self) -> "_Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.terminate()
        self._process.join(STOP_SECONDS)
        self._process.kill()
        self.connection.close()


class _Log(io.TextIOBase):
    """A worker's standard error. The command prints it, so that it does not tear the progress bar."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def write(self, text: str) -> int:
        self._connection.send(text)
        return len(text)


def _work(connection: Connection, options: Options) -> None:
    """A worker's life. It ends by SIGTERM, or when the command has gone."""
    sys.stderr = _Log(connection)
    logs.configure(options.settings.log_level)
    runner = Runner(options)
    with suppress(EOFError, ConnectionError):
        while job := connection.recv():
            connection.send(_attempt(runner, job, connection))


def _attempt(runner: Runner, job: Job, connection: Connection) -> Message:
    try:
        with stopping_on_signals([signal.SIGTERM, signal.SIGHUP]) as check:
            record = runner.run(job, connection.send, check)
    except TalkstickError as error:
        return error
    except Exception as error:  # A fault of ours with one recording is no reason to give up the others.
        traceback.print_exception(error)
        return TalkstickError(f"{type(error).__name__}: {error}")
    return Outcome(record.seconds, len(record.roster))
