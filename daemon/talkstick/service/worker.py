"""The worker thread. It alone touches the engine and the event port; other threads hand it tasks."""

import concurrent.futures
import math
import os
import queue
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import TypeVar

import structlog
import zmq

from talkstick.audio import ring
from talkstick.audio.sound import Sound
from talkstick.errors import TalkstickError
from talkstick.service.intake import Intake
from talkstick.service.notify import Systemd
from talkstick.service.recording import PAUSED, Recording
from talkstick.service.room import Room
from talkstick.service.sources import CLOSED, Condition, Source
from talkstick.transport.publisher import Publisher
from talkstick.words.interface import Words
from talkstick_protocol import Event, MeetingEnd, MeetingStart, State, Timing

STATE_SECONDS = 1.0
TASK_SECONDS = 8.0
LAST_WORDS_SECONDS = 4.0
DROP_REPORT_SECONDS = 60.0
# Whoever has given a sample finishes their sentence, which starts no meeting and gets no caption.
AFTER_SAMPLE_SECONDS = 2.0

T = TypeVar("T")
log = structlog.get_logger()


class Bell:
    """Wakes the worker from any thread, the audio callback's included, without blocking."""

    def __init__(self) -> None:
        self.descriptor = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC)

    def ring(self) -> None:
        os.eventfd_write(self.descriptor, 1)


class Worker:
    """`facts` gives the fields of `state` that the worker does not know itself."""

    def __init__(
        self,
        room: Room,
        source: Source,
        publisher: Publisher,
        bell: Bell,
        systemd: Systemd,
        facts: Callable[[], dict[str, object]],
    ) -> None:
        self.room = room
        self.listening = False
        self.recording: Recording | None = None
        self._source, self._publisher, self._bell = source, publisher, bell
        self._systemd, self._facts = systemd, facts
        self._intake = Intake(ring.now(), source.far_end)
        self._tasks: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stop_reason: str | None = None
        self._announced: tuple[str, str | None] | None = None
        self._far_announced: tuple[str, str | None] | None = None
        self._shown: tuple[object, ...] = ()
        self._sample_heard_until = 0.0
        self._state_due = self._drop_report_due = self._drops_reported = 0.0

    def call(self, task: Callable[[], T]) -> T:
        """From another thread: have the worker run `task`, and wait for its result or refusal."""
        future: Future[T] = Future()

        def run() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(task())
                except Exception as error:  # for the caller to report
                    future.set_exception(error)

        self.post(run)
        try:
            return future.result(TASK_SECONDS)
        except TimeoutError:
            future.cancel()
            raise TalkstickError("The daemon's worker does not answer.") from None

    def post(self, task: Callable[[], None]) -> None:
        """From another thread: have the worker run `task`."""
        self._tasks.put(task)
        self._bell.ring()

    def await_last_words(self, prefix: str) -> None:
        """From another thread, before it ends the meeting with this id prefix. Labels go on meanwhile."""

        def close() -> list[Future[Words]]:
            meeting = self.room.meeting
            return self.room.close_captions() if meeting and meeting.id.startswith(prefix) else []

        concurrent.futures.wait(self.call(close), LAST_WORDS_SECONDS)

    def listen(self, listening: bool) -> None:
        """From another thread. Without this, nothing is heard even if the device is slow to close."""
        self.listening = listening
        self.post(self._take_sound)  # The next task, such as a request for the state, sees the change.

    def stop(self, reason: str) -> None:
        """From another thread: have `run` end the meeting and return."""
        self._stop_reason = reason
        self._bell.ring()

    def run(self) -> None:
        poller = zmq.Poller()
        for socket in (self._bell.descriptor, *self._publisher.sockets):
            poller.register(socket, zmq.POLLIN)
        while self._stop_reason is None:
            self._take_sound()
            self._do_tasks()
            self._announce()
            wait = min(self._state_due, self._publisher.snapshot_due) - time.monotonic()
            for ready, _ in poller.poll(0 if self._intake.lag_seconds else max(0, math.ceil(1000 * wait))):
                if ready == self._bell.descriptor:
                    os.eventfd_read(self._bell.descriptor)
                else:
                    self._publisher.attend(ready)
        self.publish(self.room.end_meeting(self._stop_reason))
        self.publish([self.state()])

    def announce_soon(self) -> None:
        self._state_due = 0.0

    def publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._publisher.send(event)
            if isinstance(event, MeetingStart):
                log.info("meeting started", meeting=event.meeting)
            elif isinstance(event, MeetingEnd):
                log.info("meeting ended", reason=event.reason, seconds=event.at, speakers=len(event.roster))
                self.announce_soon()

    def state(self, *, published: bool = True) -> State:
        return self.room.state(
            published=published,
            subscribers=self._publisher.subscribers,
            sample=self.recording and self.recording.shown,
            stopping=self._stop_reason is not None,
            **self._intake.facts(),
            **self._facts(),
        )

    def _do_tasks(self) -> None:
        while not self._tasks.empty():
            try:
                self._tasks.get()()
            except Exception:
                log.exception("a task failed")

    def _take_sound(self) -> None:
        condition = self._source.condition if self.listening else CLOSED
        sound = self._intake.take(condition, ring.now(), idle=not (self.room.meeting or self.recording))
        if sound is None:
            return
        if self.recording:
            if not self.listening:
                self.recording.break_off(PAUSED)
            self.recording.add(sound, self._intake.condition)
            self._sample_heard_until = sound.arrived + AFTER_SAMPLE_SECONDS
        if sound.gap:
            self.publish(self.room.skip(sound.gap, paused=self._intake.condition.audio == "paused"))
        if sound.arrived < self._sample_heard_until and not self.room.meeting:
            self.publish(self.room.skip(len(sound.samples)))
        elif len(sound.samples):
            self._feed(sound)

    def _feed(self, sound: Sound) -> None:
        started = time.monotonic()
        callback = started - (ring.now() - sound.arrived)
        events = self.room.feed(
            sound.samples,
            sound.far,
            sound.channels,
            age=ring.now() - sound.captured,
            off_record=sound.arrived < self._sample_heard_until,
        )
        ended = time.monotonic()

        def timed(event: Event) -> Event:
            timing = Timing(
                callback=callback, engine_start=started, engine_end=ended, published=time.monotonic()
            )
            return event.model_copy(update={"timing": timing})

        self.publish(map(timed, events))

    def _announce(self) -> None:
        """Send `state` when it has changed, is asked for or is due."""
        now, condition = time.monotonic(), self._intake.condition
        if self._announced != (condition.audio, condition.device):
            self._announced, self._state_due = (condition.audio, condition.device), 0.0
            self._report(condition)
        if (far := self._intake.far_condition) and self._far_announced != (far.audio, far.device):
            self._far_announced, self._state_due = (far.audio, far.device), 0.0
            (log.warning if far.problem else log.info)(
                f"far end {far.audio}", reason=far.problem or far.device
            )
        meeting = self.room.meeting
        if self._shown != (shown := (self.recording, (meeting and meeting.origins_heard) or 0)):
            self._shown, self._state_due = shown, 0.0
        if now >= self._publisher.snapshot_due:
            self.publish([self.state(), *self.room.history()])
            self._publisher.snapshot_sent()
        elif now >= self._state_due:
            self.publish([self.state()])
        if now >= self._state_due:
            self._state_due = now + STATE_SECONDS
            self._systemd.alive()
            self._publisher.drop_unlisted()
            self._report_drops(now)

    def _report(self, condition: Condition) -> None:
        if condition.problem:
            log.warning(f"audio {condition.audio}", reason=condition.problem)
        else:
            log.info(f"audio {condition.audio}", device=condition.device)
        self._systemd.status(f"Audio {condition.audio}. {condition.problem or condition.device or ''}")

    def _report_drops(self, now: float) -> None:
        dropped = self._intake.dropped_seconds - self._drops_reported
        if dropped > 0 and self._intake.condition.ring and now >= self._drop_report_due:
            log.warning("audio was dropped", seconds=round(dropped, 2))
            self._drops_reported += dropped
            self._drop_report_due = now + DROP_REPORT_SECONDS
