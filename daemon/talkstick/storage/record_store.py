"""Records in one SQLite file. The runtime folder has one such file, and the archive is another."""

import json
import sqlite3
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from talkstick.errors import FileError
from talkstick.meetings.undo import EditState
from talkstick.storage.database import erasing, reading, writing
from talkstick.storage.journal import Change, Update, replay
from talkstick.storage.schema import RECORDS
from talkstick_protocol import CaptionLine, Record, RosterEntry, Summary

LATEST_EXPIRY = datetime(9000, 1, 1, tzinfo=UTC).timestamp()
# How long to wait for another program that has the file open. What cannot be saved waits in memory, and
# whoever has asked for an erasure is told in time if it failed.
SAVE_WAIT_SECONDS, READ_WAIT_SECONDS, ERASE_WAIT_SECONDS = 0.05, 1.0, 3.0

_CHANGES, _LINES = TypeAdapter(list[Change]), TypeAdapter(list[CaptionLine])
_NAMELESS = {"roster": {"__all__": {"name"}}}
_BEFORE = "before "  # In `names`, this and an id stand for that speaker before the correction to be undone.
_SUMMARY = f"""
    SELECT id, room, started, seconds, speakers, speech_seconds, expires,
        EXISTS (SELECT 1 FROM captions WHERE meeting = id),
        (SELECT json_group_array(json_array(rowid, CAST(name AS TEXT))) FROM names
            WHERE meeting = id AND speaker NOT LIKE '{_BEFORE}%')
    FROM meetings"""


@dataclass(frozen=True, slots=True)
class Retention:
    """When a meeting was last going on, when its record expires, and what the archive was set to take."""

    until: float
    expires: float
    revision: str = ""
    archive: bool = False
    archive_words: bool = False


@dataclass(frozen=True, slots=True)
class Stored:
    """A record, with what corrections need. `renamed` is as in `Update`."""

    record: Record
    edits: EditState
    renamed: dict[str, str]


class RecordStore:
    """It keeps a record for `keep_seconds` after the meeting. With 0 it is given none, and makes no file."""

    def __init__(self, path: Path, keep_seconds: float, *, archive: bool = False) -> None:
        self.path, self.keep_seconds, self.archive = path, keep_seconds, archive

    def takes_words(self, retention: Retention) -> bool:
        return retention.archive_words or not self.archive

    def save(self, update: Update, retention: Retention) -> None:
        meeting, header, changes = update.meeting, update.header, update.all_changes()
        lines = update.all_captions() if self.takes_words(retention) else []
        line = summary(meeting, header)
        with writing(RECORDS, self.path, create=True, wait=SAVE_WAIT_SECONDS) as database:
            database.execute(
                "INSERT INTO meetings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE"
                " SET seconds = ?4, speakers = ?5, speech_seconds = ?6, until = ?7, expires = ?8, head = ?9",
                (
                    *(meeting, line.room, line.started.timestamp(), line.seconds, line.speakers),
                    *(line.speech_seconds, retention.until, retention.expires),
                    header.model_dump_json(exclude=_NAMELESS),
                ),
            )
            database.execute(
                "REPLACE INTO revisions VALUES (?, ?, ?, ?)",
                (meeting, retention.revision, retention.archive, retention.archive_words),
            )
            if update.snapshot:
                database.execute("DELETE FROM changes WHERE meeting = ?", (meeting,))
                database.execute("DELETE FROM captions WHERE meeting = ?", (meeting,))
            if changes:
                packed = zlib.compress(_CHANGES.dump_json(changes))
                database.execute("INSERT INTO changes VALUES (NULL, ?, ?)", (meeting, packed))
            if lines:
                database.execute(
                    "INSERT INTO captions VALUES (NULL, ?, ?)", (meeting, _LINES.dump_json(lines))
                )
            if update.edits:
                packed = zlib.compress(update.edits.model_dump_json(exclude={"undo": _NAMELESS}).encode())
                database.execute("REPLACE INTO edits VALUES (?, ?)", (meeting, packed))
            _save_names(database, update)

    def read(self, meeting: str) -> Stored | None:
        """A meeting that a crash cut short has ended where it was last saved."""

        def column(query: str) -> list[bytes]:
            return [value for (value,) in database.execute(query, (meeting,))]

        with self._reading() as database:
            headers = column("SELECT head FROM meetings WHERE id = ?")
            lists = column("SELECT list FROM changes WHERE meeting = ? ORDER BY number")
            words = column("SELECT list FROM captions WHERE meeting = ? ORDER BY number")
            states = column("SELECT state FROM edits WHERE meeting = ?")
            rows = _names(database, meeting)
        if not headers:
            return None
        names = {speaker: name for speaker, name, _ in rows}
        with self._legible():
            header = Record.model_validate_json(headers[0])
            header = header.model_copy(update={"roster": _named(header.roster, names), "ended": True})
            changes = [each for packed in lists for each in _CHANGES.validate_json(zlib.decompress(packed))]
            lines = [line for each in words for line in _LINES.validate_json(each)]
            edits = EditState.model_validate_json(zlib.decompress(states[0])) if states else EditState()
            if undo := edits.undo:
                undo = undo.model_copy(update={"roster": _named(undo.roster, names, _BEFORE)})
            return Stored(
                replay(header, changes, lines),
                edits.model_copy(update={"undo": undo}),
                {name: person for _, name, person in rows if person != name.casefold()},
            )

    def retentions(self, meeting: str | None = None) -> dict[str, Retention]:
        """Of one record or of all, whether or not their time is up."""
        with self._reading() as database:
            rows = database.execute(
                "SELECT id, until, expires, revision, archive, archive_words FROM meetings"
                f" LEFT JOIN revisions ON meeting = id {'WHERE id = ?' if meeting else ''}",
                (meeting,) if meeting else (),
            ).fetchall()
        return {
            each: Retention(until, expires, revision or "", bool(archive), bool(words))
            for each, until, expires, revision, archive, words in rows
        }

    def summaries(
        self, *, prefix: str = "", least_speech: float = 0, limit: int | None = None
    ) -> list[Summary]:
        """Newest first."""
        with self._reading() as database:
            rows = database.execute(
                f"{_SUMMARY} WHERE substr(id, 1, length(?1)) = ?1 AND speech_seconds >= ?2 AND expires > ?3"
                " ORDER BY started DESC LIMIT ?4",
                (prefix, least_speech, time.time(), limit or -1),
            ).fetchall()
        with self._legible():
            return [
                Summary(
                    meeting=meeting,
                    room=room,
                    started=datetime.fromtimestamp(started, UTC),
                    seconds=seconds,
                    ended=True,
                    speakers=speakers,
                    speech_seconds=speech,
                    names=tuple(name for _, name in sorted(json.loads(names))),
                    words=words,
                    archived=self.archive,
                    expires=expiry(expires),
                )
                for meeting, room, started, seconds, speakers, speech, expires, words, names in rows
            ]

    def cut_short(self) -> int:
        """How many records `apply_keep_seconds` would make expire at once, ahead of their time."""
        with self._reading() as database:
            query = "SELECT count(*) FROM meetings WHERE expires > ?1 AND until + ?2 <= ?1"
            return int(database.execute(query, (time.time(), self.keep_seconds)).fetchone()[0])

    def apply_keep_seconds(self) -> None:
        """The setting may have changed since the records were saved."""
        where, values = "WHERE expires != until + ?1", (self.keep_seconds,)
        with self._reading() as database:
            if not database.execute(f"SELECT 1 FROM meetings {where}", values).fetchone():
                return
        with writing(RECORDS, self.path, wait=SAVE_WAIT_SECONDS) as database:
            database.execute(f"UPDATE meetings SET expires = until + ?1 {where}", values)

    def expire(self, spared: Collection[str] = (), words_spared: Collection[str] = ()) -> tuple[int, float]:
        """Erase what has had its time. Returns how many records went, and when the next one will."""
        with self._reading() as database:
            now = time.time()
            due = database.execute(
                "SELECT id, EXISTS (SELECT 1 FROM captions WHERE meeting = id)"
                " FROM meetings WHERE expires <= ?",
                (now,),
            ).fetchall()
            (later,) = database.execute(
                "SELECT min(expires) FROM meetings WHERE expires > ?", (now,)
            ).fetchone()
        expired = [meeting for meeting, _ in due if meeting not in spared]
        silenced = [meeting for meeting, words in due if words and meeting not in words_spared]

        def change(database: sqlite3.Connection) -> None:
            database.executemany("DELETE FROM meetings WHERE id = ?", zip(expired))
            database.executemany("DELETE FROM captions WHERE meeting = ?", zip(silenced))

        if expired or silenced:
            erasing(RECORDS, self.path, change, wait=SAVE_WAIT_SECONDS)
        return len(expired), float("inf" if later is None else later)

    def delete(self, meeting: str) -> None:
        def change(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM meetings WHERE id = ?", (meeting,))

        if self.retentions(meeting):
            erasing(RECORDS, self.path, change, wait=ERASE_WAIT_SECONDS)

    def forget(self, name: str) -> bool:
        """Leave no byte of a name in the file, but where it was spoken. True if a record had it."""
        found = []

        def change(database: sqlite3.Connection) -> None:
            database.create_function("folded", 1, str.casefold)
            where = "WHERE ? IN (person, folded(name))"
            found.append(database.execute(f"DELETE FROM names {where}", (name.casefold(),)).rowcount)

        if self.path.exists():
            erasing(RECORDS, self.path, change, wait=ERASE_WAIT_SECONDS)
        return any(found)

    def rename(self, name: str, new_name: str) -> None:
        """Records go on showing the name that was used at the time, which may also have been a guest's."""
        with writing(RECORDS, self.path, wait=ERASE_WAIT_SECONDS) as database:
            database.execute(
                "UPDATE names SET person = ? WHERE person = ?", (new_name.casefold(), name.casefold())
            )

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return reading(RECORDS, self.path, wait=READ_WAIT_SECONDS)

    @contextmanager
    def _legible(self) -> Iterator[None]:
        try:
            yield
        except (ValidationError, zlib.error, ValueError, TypeError, OverflowError):
            # A validation error would quote the words.
            raise FileError(f"A record in {self.path} is damaged. {RECORDS.remedy}") from None


def expiry(expires: float) -> datetime:
    return datetime.fromtimestamp(min(expires, LATEST_EXPIRY), UTC)


def summary(meeting: str, header: Record, *, words: bool = False) -> Summary:
    """A record's line in the list, but for where and how long it is kept."""
    return Summary(
        meeting=meeting,
        room=header.room,
        started=header.started or datetime.now(UTC),
        seconds=header.seconds,
        ended=header.ended,
        speakers=len(header.roster),
        speech_seconds=round(sum(entry.seconds for entry in header.roster), 3),
        names=tuple(_by_talk(header.roster).values()),
        words=words,
    )


def _by_talk(roster: tuple[RosterEntry, ...]) -> dict[str, str]:
    """The speakers' names, most talk first."""
    return {each.speaker: each.name for each in sorted(roster, key=lambda each: -each.seconds) if each.name}


def _named(
    roster: tuple[RosterEntry, ...], names: dict[str, str], prefix: str = ""
) -> tuple[RosterEntry, ...]:
    return tuple(each.model_copy(update={"name": names.get(prefix + each.speaker)}) for each in roster)


def _names(database: sqlite3.Connection, meeting: str) -> list[tuple[str, str, str]]:
    query = "SELECT speaker, name, person FROM names WHERE meeting = ? ORDER BY rowid"
    return database.execute(query, (meeting,)).fetchall()


def _save_names(database: sqlite3.Connection, update: Update) -> None:
    """A name that a merge has moved to another speaker is still the same person's."""
    old = _names(database, update.meeting)
    names = _by_talk(update.header.roster)
    if update.edits is None:
        names |= {speaker: name for speaker, name, _ in old if speaker.startswith(_BEFORE)}
    elif undo := update.edits.undo:
        names |= {_BEFORE + speaker: name for speaker, name in _by_talk(undo.roster).items()}
    people = {name: person for _, name, person in old} | dict(update.renamed)
    rows = [(speaker, name, people.get(name, name.casefold())) for speaker, name in names.items()]
    if rows != old:
        database.execute("DELETE FROM names WHERE meeting = ?", (update.meeting,))
        database.executemany(
            "INSERT INTO names VALUES (?, ?, ?, ?)", [(update.meeting, *row) for row in rows]
        )
