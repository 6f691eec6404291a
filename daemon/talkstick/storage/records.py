"""The kept records. The worker hands updates in without waiting; other threads save and look them up."""

import queue
import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Self, TypeVar

from talkstick.errors import FileError, TalkstickError
from talkstick.meetings.corrections import CorrectionError
from talkstick.meetings.meeting import Meeting
from talkstick.settings import Settings
from talkstick.storage import locations
from talkstick.storage.database import DamagedError
from talkstick.storage.journal import Update, whole
from talkstick.storage.record_store import RecordStore, Retention, Stored
from talkstick.storage.rooms import Rooms
from talkstick.storage.write_queue import WriteQueue
from talkstick_protocol import Record, Summary, Timeline

# A running meeting is written to the disk no more often, unless the archive is all that there is.
ARCHIVE_SECONDS = 30.0
RETRY_SECONDS = 5.0
# Expiry is by the wall clock, which runs on during a suspend and can be set.
LOOK_SECONDS = 60.0

T = TypeVar("T")


class Records:
    """One failing store stops neither the other nor the daemon; `problems` says what is wrong.

    What the archive cannot take stays among the recent records until it can, across restarts.
    """

    def __init__(
        self,
        recent: RecordStore,
        archive: RecordStore,
        *,
        archive_words: bool = False,
        rooms: Rooms | None = None,
    ) -> None:
        self.rooms = rooms
        self._recent = WriteQueue(recent)
        self._archive = WriteQueue(archive, ARCHIVE_SECONDS if recent.keep_seconds else 0.0)
        self._queues = self._recent, self._archive
        self._archive_words = archive_words
        self._inbox: queue.SimpleQueue[tuple[Update, float]] = queue.SimpleQueue()
        self._news = threading.Event()
        self._lock = threading.RLock()
        self._running: str | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(
            locations.recent(settings),
            locations.archive(settings),
            archive_words=settings.archive_words,
            rooms=Rooms(settings),
        )

    @property
    def problems(self) -> tuple[str, ...]:
        return tuple(each.problem for each in self._queues if each.problem)

    @property
    def policy(self) -> str:
        recent, archive = (each.store.keep_seconds for each in self._queues)
        if archive > recent:
            return f"Records are kept for {archive / locations.SECONDS_PER_DAY:g} days."
        return f"Records are kept for {recent / 60:g} minutes, and not across a reboot."

    def keep(self, update: Update) -> None:
        """From the worker. It never waits."""
        self._inbox.put((update, time.time()))
        self._news.set()

    def open(self) -> None:
        """At start-up: archive what the last run could not, and erase what is due by today's settings."""
        if self.rooms:
            self.rooms.register()
        with self._lock:
            for each in self._queues:
                each.setting_applied = False
            with self._recent.watching():
                for meeting, retention in self._recent.store.retentions().items():
                    if retention.archive:
                        self._catch_up(meeting, retention)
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
            running, before = {self._running or ""}, set(self._archive.waiting)
            self._archive.tend(running, running, at_once=at_once)
            owed = self._archive.waiting
            if before - {*owed, *running}:  # Some may have been spared until now.
                self._recent.expiry_due = 0.0
            with_words = {meeting for meeting, (_, retention) in owed.items() if retention.archive_words}
            self._recent.tend({*running, *owed}, running | with_words, at_once=at_once)
            due = min(each.expiry_due for each in self._queues) - time.time()
            return RETRY_SECONDS if self.problems else min(max(0.0, due), LOOK_SECONDS)

    def summaries(
        self, *, prefix: str = "", least_speech: float = 0, limit: int | None = None
    ) -> list[Summary]:
        """The meetings that are over, newest first."""
        found: dict[str, Summary] = {}
        with self._lock:
            self.tend()
            for each in self._queues:
                for line in each.summaries(prefix, least_speech, limit and limit + 1):  # one may be running
                    found[line.meeting] = _longer_kept(found.get(line.meeting, line), line)
            found.pop(self._running or "", None)
        return sorted(found.values(), key=lambda line: line.started, reverse=True)[:limit]

    def record(self, meeting: str) -> Record:
        """The record of a meeting that is over, by its whole id."""
        return self.read(meeting).record

    def read(self, meeting: str) -> Stored:
        """Like `record`, with what corrections need."""
        failure: TalkstickError = self.not_kept()
        with self._lock:
            self.tend()
            for each in self._queues:
                try:
                    if stored := each.read(meeting):
                        return stored
                except FileError as error:
                    failure = error
        raise failure

    def not_kept(self) -> CorrectionError:
        return CorrectionError(f"That meeting's record was deleted, or is not kept. {self.policy}", "gone")

    def correct(self, meeting: str, change: Callable[[Meeting], T]) -> T:
        """Change a record wherever it is kept, or nowhere if this raises. It expires no later for that."""
        with self._lock:
            stored = self.read(meeting)
            reopened = Meeting.reopen(stored.record, stored.edits)
            outcome = change(reopened)
            reopened.end("command")
            update = replace(whole(meeting, reopened.timeline, reopened.edits()), renamed=stored.renamed)
            recent, archived = self._retentions(meeting)
            revision = uuid.uuid4().hex
            if archived:
                archived = replace(archived, revision=revision, archive=True)
                self._archive.add(update, archived)
            if recent:
                self._recent.add(update, replace(recent, revision=revision, archive=bool(archived)))
            self.tend()
            store = self._recent.store
            if archived and not recent and meeting in self._archive.waiting and store.keep_seconds:
                with self._recent.watching():  # so that a restart does not lose the correction
                    store.save(update, replace(archived, expires=archived.until + store.keep_seconds))
            return outcome

    def delete(self, meeting: str) -> None:
        """The recent copy goes first, so that it cannot find its way back into the archive."""
        with self._lock:
            self._take_inbox()
            for each in self._queues:
                each.waiting.pop(meeting, None)
            self._on_each(lambda store: store.delete(meeting))

    def forget(self, name: str) -> bool:
        """Take a name out of every record. True if one had it."""
        found = False
        with self._lock:
            self.tend(at_once=True)
            for each in self._queues:
                for meeting, (update, retention) in each.waiting.items():
                    each.waiting[meeting] = (nameless := update.without(name)), retention
                    found |= nameless.people() != update.people()
            return any(self._on_each(lambda store: store.forget(name))) or found

    def rename(self, name: str, new_name: str) -> None:
        """So that forgetting the new name also reaches the records with the old one."""
        with self._lock:
            self.tend(at_once=True)
            for each in self._queues:
                for meeting, (update, retention) in each.waiting.items():
                    each.waiting[meeting] = update.after_rename(name, new_name), retention
                with each.watching():
                    each.store.rename(name, new_name)

    def _on_each(self, erase: Callable[[RecordStore], T]) -> list[T]:
        """The archive has its turn even if the other fails, and the caller hears of it."""
        try:
            first = erase(self._recent.store)
        finally:
            second = erase(self._archive.store)
        return [first, second]

    def _retentions(self, meeting: str) -> list[Retention | None]:
        """A store that cannot be read may hold the record, so only a damaged one is passed over."""
        found: list[Retention | None] = []
        for each in self._queues:
            try:
                found.append(each.retention(meeting))
            except DamagedError:
                found.append(None)
        return found

    def _catch_up(self, meeting: str, retention: Retention) -> None:
        """Queue a recent record for the archive, if that lacks it or has an older revision."""
        archive, archived = self._archive, None
        with archive.watching():
            archived = archive.retention(meeting)
        if archived and archived.revision == retention.revision:
            return
        keep_seconds = archive.store.keep_seconds or (archived and archived.expires - archived.until)
        if keep_seconds and (stored := self._recent.read(meeting)):
            update = replace(
                whole(meeting, Timeline.restore(stored.record), stored.edits), renamed=stored.renamed
            )
            archive.add(update, replace(retention, expires=retention.until + keep_seconds))

    def _take_inbox(self) -> None:
        archive = self._archive.store.keep_seconds > 0
        with suppress(queue.Empty):
            while True:
                update, until = self._inbox.get_nowait()
                self._running = None if update.header.ended else update.meeting
                retention = Retention(
                    until, until, uuid.uuid4().hex, archive, archive and self._archive_words
                )
                for each in self._queues:
                    if keep_seconds := each.store.keep_seconds:
                        each.add(update, replace(retention, expires=until + keep_seconds))


def _longer_kept(first: Summary, other: Summary) -> Summary:
    """The first is the more recently saved."""
    if first is other:
        return first
    expires = max(filter(None, (first.expires, other.expires)))
    return first.model_copy(update={"expires": expires, "archived": first.archived or other.archived})
