"""A record store with what is still to be written to it, which stays in memory while it is full or locked."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import structlog

from talkstick.errors import TalkstickError
from talkstick.meetings.undo import EditState
from talkstick.storage.database import DamagedError
from talkstick.storage.journal import Update, replay
from talkstick.storage.record_store import RecordStore, Retention, Stored, expiry, summary
from talkstick_protocol import Summary

log = structlog.get_logger()


@dataclass(slots=True)
class WriteQueue:
    """A running meeting is written no more often than every `interval` seconds."""

    store: RecordStore
    interval: float = 0.0
    waiting: dict[str, tuple[Update, Retention]] = field(default_factory=dict)
    expiry_due: float = 0.0
    problem: str | None = None
    setting_applied: bool = True
    _saved_at: float = float("-inf")
    _failed: bool = False

    def add(self, update: Update, retention: Retention) -> None:
        earlier = self.waiting.get(update.meeting)
        self.waiting[update.meeting] = earlier[0].then(update) if earlier else update, retention

    def tend(self, spared: Collection[str], words_spared: Collection[str], *, at_once: bool) -> None:
        """Save and erase what is due. A store that can take nothing more can still erase."""
        retry, self._failed = self.problem is not None, False
        with self.watching():
            self._apply_setting()
        with self.watching():
            self._save(at_once=at_once)
        with self.watching():
            if retry or time.time() >= self.expiry_due:
                count, self.expiry_due = self.store.expire(spared, words_spared)
                if count:
                    log.info("records expired", count=count, file=str(self.store.path))
        if not self._failed:
            self.problem = None

    def retention(self, meeting: str) -> Retention | None:
        """None if the record is not here."""
        if meeting in self.waiting:
            return self.waiting[meeting][1]
        return self.store.retentions(meeting).get(meeting)

    def read(self, meeting: str) -> Stored | None:
        update, retention = self.waiting.get(meeting, (None, None))
        if not (update and retention and update.header.ended):
            return self.store.read(meeting)
        lines = update.all_captions() if self.store.takes_words(retention) else []
        record = replay(update.header, update.all_changes(), lines)
        return Stored(record, update.edits or EditState(), dict(update.renamed))

    def summaries(self, prefix: str, least_speech: float, limit: int | None) -> list[Summary]:
        """Those that wait come first, since they are newer than what the store has of them."""
        lines = []
        for meeting, (update, retention) in self.waiting.items():
            words = bool(update.snapshot and update.snapshot.has_words) and self.store.takes_words(retention)
            line = summary(meeting, update.header, words=words)
            if line.ended and meeting.startswith(prefix) and line.speech_seconds >= least_speech:
                lines.append(line.model_copy(update={"expires": expiry(retention.expires)}))
        with self.watching():
            lines += self.store.summaries(prefix=prefix, least_speech=least_speech, limit=limit)
        return lines

    @contextmanager
    def watching(self) -> Iterator[None]:
        """A failure becomes the `problem`, and goes no further."""
        try:
            yield
        except Exception as error:
            # Only the kind of an unforeseen error is told, since its text may quote a record.
            known = isinstance(error, TalkstickError)
            problem = str(error) if known else f"{self.store.path}: {type(error).__name__}"
            if problem != self.problem:
                log.error("records cannot be kept", reason=problem)
            self.problem, self._failed = problem, True
            if isinstance(error, DamagedError) and not self.store.archive:
                with suppress(OSError):  # Nothing in it could be read, forgotten or made to expire.
                    self.store.path.unlink()

    def _apply_setting(self) -> None:
        """An archive that is turned off keeps what it has for as long as was promised."""
        store = self.store
        if not self.setting_applied and (store.keep_seconds or not store.archive):
            count = store.cut_short()
            store.apply_keep_seconds()
            self.expiry_due = 0.0
            if count:
                setting = "archive_days" if store.archive else "keep_record_seconds"
                log.warning(f"records are erased early, since {setting} was lowered", count=count)
        self.setting_applied = True

    def _save(self, *, at_once: bool) -> None:
        for meeting, (update, retention) in list(self.waiting.items()):
            if update.header.ended and retention.expires <= time.time():
                del self.waiting[meeting]
                self.expiry_due = 0.0
        for meeting, (update, retention) in list(self.waiting.items()):
            if at_once or update.header.ended or time.monotonic() >= self._saved_at + self.interval:
                self.store.save(update, retention)
                del self.waiting[meeting]
                self._saved_at = time.monotonic()
                if update.header.ended:
                    self.expiry_due = min(self.expiry_due, retention.expires)
