"""The kept records. The worker hands instalments in without waiting; other threads save and look them up."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Self

import structlog

from talkstick.errors import FileError, SettingsError, TalkstickError
from talkstick.meetings.meeting import Meeting
from talkstick.settings import Settings
from talkstick.storage import places
from talkstick.storage.database import DamagedError
from talkstick.storage.journal import Instalment, replay, whole
from talkstick.storage.shelf import LATEST_EXPIRY, Shelf, summary
from talkstick_protocol import Record, Summary, Timeline

# A running meeting is written to the disk no more often, unless the archive is all that there is.
ARCHIVE_SECONDS = 30.0
RETRY_SECONDS = 5.0
# Expiry is by the wall clock, which runs on during a suspend and can be set.
LOOK_SECONDS = 60.0

log = structlog.get_logger()


@dataclass(slots=True)
class Place:
    """A shelf, and what is still to be put on it. That stays here for as long as the shelf is full."""

    shelf: Shelf
    interval: float = 0.0
    unsaved: dict[str, tuple[Instalment, float]] = field(default_factory=dict)
    saved_at: float = float("-inf")
    expiry_due: float = 0.0
    problem: str | None = None

    def whole_unsaved(self) -> Iterator[tuple[Instalment, float]]:
        return (each for each in self.unsaved.values() if each[0].head.ended)


class Records:
    """One failing shelf stops neither the other nor the daemon; `problems` says what is wrong."""

    def __init__(self, recent: Shelf, archive: Shelf) -> None:
        self._places = Place(recent), Place(archive, ARCHIVE_SECONDS if recent.keep_seconds else 0.0)
        self._inbox: queue.SimpleQueue[tuple[Instalment, float]] = queue.SimpleQueue()
        self._news = threading.Event()
        self._lock = threading.RLock()
        self._running: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(places.recent(settings), places.archive(settings))

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(place.problem for place in self._places if place.problem)

    @property
    def policy(self) -> str:
        recent, archive = (place.shelf.keep_seconds for place in self._places)
        if archive > recent:
            return f"Records are kept for {archive / places.SECONDS_PER_DAY:g} days."
        return f"Records are kept for {recent / 60:g} minutes, and not across a reboot."

    def keep(self, instalment: Instalment) -> None:
        """From the worker. It never waits."""
        self._inbox.put((instalment, time.time()))
        self._news.set()

    def open(self) -> None:
        """At start-up: erase what has expired meanwhile, by today's settings."""
        for place in self._places:
            with self._watching(place):
                if place.shelf.keep_seconds or not place.shelf.archive:
                    place.shelf.apply_keep_seconds()
        self.tend()

    def run(self) -> None:
        """The thread's work."""
        while True:
            self._news.clear()
            self._news.wait(self.tend())

    def tend(self, *, at_once: bool = False) -> float:
        """Save and erase what is due. Returns the seconds until more may be."""
        with self._lock:
            self._take_inbox()
            for place in self._places:
                with self._watching(place):
                    self._save(place, at_once=at_once)
                    if time.time() >= place.expiry_due or place.problem:
                        place.expiry_due = place.shelf.expire(spared=[self._running or ""])
                    place.problem = None
            due = min(place.expiry_due for place in self._places) - time.time()
            return RETRY_SECONDS if self.problems else min(max(0.0, due), LOOK_SECONDS)

    def summaries(
        self, *, prefix: str = "", least_speech: float = 0, limit: int | None = None
    ) -> list[Summary]:
        """The meetings that are over, newest first."""
        found: dict[str, Summary] = {}
        with self._lock:
            self.tend()
            for place in self._places:
                lines = [_line(place.shelf, *each) for each in place.whole_unsaved()]
                with self._watching(place):
                    most = limit and limit + 1  # one may be the running meeting
                    lines += place.shelf.summaries(prefix=prefix, least_speech=least_speech, limit=most)
                for line in lines:
                    if line.meeting.startswith(prefix) and line.speech_seconds >= least_speech:
                        found[line.meeting] = _longer_kept(found.get(line.meeting, line), line)
            found.pop(self._running or "", None)
        return sorted(found.values(), key=lambda line: line.started, reverse=True)[:limit]

    def record(self, meeting: str) -> Record:
        """The record of a meeting that is over, by its whole id."""
        failure: TalkstickError = SettingsError(f"Meeting {meeting} is not kept. {self.policy}")
        with self._lock:
            self.tend()
            for place in self._places:
                for instalment, _ in place.whole_unsaved():
                    if instalment.meeting == meeting:
                        return replay(instalment.head, instalment.all_changes())
            for place in self._places:
                try:
                    if record := place.shelf.record(meeting):
                        return record
                except FileError as error:
                    failure = error
        raise failure

    def correct(self, meeting: str, change: Callable[[Meeting], object]) -> Timeline:
        """Change a record wherever it is kept. It expires no later for that."""
        with self._lock:
            reopened = Meeting.reopen(self.record(meeting))
            change(reopened)
            reopened.end("command")
            corrected = whole(meeting, reopened.timeline)
            for place in reversed(self._places):  # the disk is the likelier to be full
                if meeting in place.unsaved:
                    place.unsaved[meeting] = corrected, place.unsaved[meeting][1]
                elif place.shelf.summaries(prefix=meeting):
                    place.shelf.save(corrected, until=0)
            return reopened.timeline

    def delete(self, meeting: str) -> None:
        with self._lock:
            self._take_inbox()
            for place in self._places:
                place.unsaved.pop(meeting, None)
            self._on_each(lambda shelf: shelf.delete(meeting))

    def forget(self, name: str) -> bool:
        """Take a name out of every record. True if one had it."""
        with self._lock:
            self.tend(at_once=True)
            for place in self._places:
                for meeting, (instalment, until) in place.unsaved.items():
                    place.unsaved[meeting] = instalment.without(name), until
            return any(self._on_each(lambda shelf: shelf.forget(name)))

    def rename(self, name: str, new_name: str) -> None:
        """So that forgetting the new name also reaches the records with the old one."""
        with self._lock:
            self.tend(at_once=True)
            for place in self._places:
                with self._watching(place):
                    place.shelf.rename(name, new_name)

    def _on_each(self, erase: Callable[[Shelf], object]) -> list[object]:
        """The archive has its turn even if the other fails, and the caller hears of it."""
        recent, archive = (place.shelf for place in self._places)
        try:
            first = erase(recent)
        finally:
            second = erase(archive)
        return [first, second]

    def _take_inbox(self) -> None:
        with suppress(queue.Empty):
            while True:
                instalment, until = self._inbox.get_nowait()
                meeting = instalment.meeting
                self._running = None if instalment.head.ended else meeting
                for place in self._places:
                    if place.shelf.keep_seconds:
                        earlier = place.unsaved.get(meeting)
                        place.unsaved[meeting] = earlier[0].then(instalment) if earlier else instalment, until

    def _save(self, place: Place, *, at_once: bool) -> None:
        keep_seconds = place.shelf.keep_seconds
        for meeting, (instalment, until) in list(place.unsaved.items()):
            if instalment.head.ended and until + keep_seconds <= time.time():
                del place.unsaved[meeting]
                place.expiry_due = 0.0
        for meeting, (instalment, until) in list(place.unsaved.items()):
            if at_once or instalment.head.ended or time.monotonic() >= place.saved_at + place.interval:
                place.shelf.save(instalment, until)
                del place.unsaved[meeting]
                place.saved_at = time.monotonic()
                if instalment.head.ended:
                    place.expiry_due = min(place.expiry_due, until + keep_seconds)

    @contextmanager
    def _watching(self, place: Place) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            problem = str(error) if isinstance(error, TalkstickError) else f"{place.shelf.path}: {error!r}"
            if problem != place.problem:
                log.error("records cannot be kept", reason=problem)
            place.problem = problem
            if isinstance(error, DamagedError) and not place.shelf.archive:
                with suppress(OSError):  # Nothing in it could be read, forgotten or made to expire.
                    place.shelf.path.unlink()


def _line(shelf: Shelf, instalment: Instalment, until: float) -> Summary:
    expires = datetime.fromtimestamp(min(until + shelf.keep_seconds, LATEST_EXPIRY), UTC)
    return summary(instalment.meeting, instalment.head).model_copy(update={"expires": expires})


def _longer_kept(first: Summary, other: Summary) -> Summary:
    """The first is the more recently saved."""
    if first is other:
        return first
    expires = max(filter(None, (first.expires, other.expires)))
    return first.model_copy(update={"expires": expires, "archived": first.archived or other.archived})
