"""Puts the daemon together, and watches over its threads: when one ends, the process does."""

import queue
import resource
import signal
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import structlog

from talkstick.engine.geometry import Geometry
from talkstick.errors import ModelError, TalkstickError
from talkstick.library.engines import create_engine
from talkstick.models import adapter
from talkstick.people.store import PeopleStore
from talkstick.service.commands import Commands
from talkstick.service.enrolled import Enrolled
from talkstick.service.enrolling import Enrolling
from talkstick.service.inputs import geometry_problems, listen_to
from talkstick.service.meetings import Meetings
from talkstick.service.notify import Systemd
from talkstick.service.pause import Pause
from talkstick.service.room import Room
from talkstick.service.settle import settle
from talkstick.service.sources import Source
from talkstick.service.worker import Bell, Worker
from talkstick.settings import Settings
from talkstick.storage.records import Records
from talkstick.transport import control
from talkstick.transport.keys import KeyFolder
from talkstick.transport.publisher import Publisher
from talkstick.words import recognisers
from talkstick.words.process import Supervised

# With the event port's linger, these add up to less than the 5 s in which SIGTERM is obeyed.
FLUSH_SECONDS = 2.5
CLOSE_SECONDS = 1.0

log = structlog.get_logger()


class Threads:
    """Starts threads, and waits for the first of them to end or for a signal."""

    def __init__(self) -> None:
        # Unlike an Event, this queue may be used from a signal handler.
        self._endings: queue.SimpleQueue[str] = queue.SimpleQueue()
        self.failure: BaseException | None = None
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self._endings.put("shutdown"))

    def start(self, name: str, work: Callable[[], None]) -> threading.Thread:
        def run() -> None:
            try:
                work()
            except BaseException as error:
                self.failure = self.failure or error
            self._endings.put(name)

        thread = threading.Thread(target=run, name=name, daemon=True)
        thread.start()
        return thread

    def wait(self) -> str:
        """The name of the thread that ended, or "shutdown"."""
        return self._endings.get()


def _captions(settings: Settings) -> tuple[Supervised | None, tuple[str, ...]]:
    """The recogniser if it is asked for, or why it is missing. A meeting without words beats a lost one."""
    if not settings.captions:
        return None, ()
    try:
        recognisers.check(settings.models, settings.recogniser, settings.language)
    except ModelError as error:
        log.error("going on without captions", reason=str(error))
        return None, (f"{error} Then restart the daemon.",)
    return Supervised(settings.models, settings.recogniser, settings.language), ()


def _source(settings: Settings, recording: Path | None, bell: Bell) -> Source:
    if not recording:
        return listen_to(settings, bell.ring)
    from talkstick.service.playback import Playback  # It loads FFmpeg, which takes 16 MB.

    return Playback(recording, settings, bell.ring)


def run(settings: Settings, recording: Path | None = None) -> None:
    """Serve until a signal comes or `recording` is over. Threads may be left behind, stuck in PortAudio."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would hold the room's audio
    systemd, bell = Systemd(), Bell()
    source = _source(settings, recording, bell)
    with ExitStack() as stack, ExitStack() as event_port:
        server = stack.enter_context(control.control_socket(settings.control_socket, settings.control_group))
        publisher = event_port.enter_context(Publisher(settings))
        records = Records.of(settings)
        records.open()

        models = adapter.configured(settings, strict=False)
        log.info(
            "starting",
            models=list(models.in_use),
            method=settings.method.value,
            endpoint=settings.bind,
            encrypted=publisher.encrypted,
        )
        for problem in models.problems:
            log.error("going on without a model file", reason=problem)
        captions, no_captions = _captions(settings)
        settle(models, settings.method)
        geometry = Geometry.parse(settings.geometry) if settings.geometry else None
        new_engine = partial(
            create_engine, models, settings.method, max_speakers=settings.max_speakers, geometry=geometry
        )
        room = Room(new_engine, settings, records.keep, captions)

        def facts() -> dict[str, object]:
            problems = (
                models.problems + enrolled.problems + records.problems + geometry_problems(settings, source)
            )
            return {
                "method": settings.method.value,
                "models": models.in_use,
                "problems": problems + (captions.problems if captions else no_captions),
                "captions": captions is not None,
            }

        worker = Worker(room, source, publisher, bell, systemd, facts)
        enrolled = Enrolled(
            PeopleStore(settings.people), models, lambda people: worker.post(partial(room.recognise, people))
        )
        pause = Pause(settings.state, source, worker)

        threads = Threads()
        threads.start("people", enrolled.run)
        threads.start("records", records.run)
        if captions:
            stack.callback(captions.close)
            threads.start("recogniser", captions.run)
        threads.start("input", source.run)
        pause.restore()
        working = threads.start("worker", worker.run)
        server.listen()
        commands = Commands(
            worker, pause, Meetings(worker, records), Enrolling(worker, enrolled), KeyFolder(settings.keys)
        )
        threads.start("control", partial(control.serve, server, commands))
        if not threads.failure:
            systemd.ready()

        ended = threads.wait()
        systemd.stopping()
        if captions and ended == "input":  # No signal has set a deadline.
            worker.await_last_words("")
        worker.stop("input" if ended == "input" else "shutdown")
        working.join(FLUSH_SECONDS)
        records.tend(at_once=True)
        source.close(0 if ended == "input" else CLOSE_SECONDS)
        if working.is_alive():
            event_port.pop_all()  # left open: a socket must not be closed under its thread
            raise TalkstickError("The worker did not stop in time; the last events were not sent.")
        if threads.failure:
            raise threads.failure
        log.info("stopped")
