"""Records in one SQLite file. The runtime folder has one such file, and the archive is another."""

import sqlite3
import time
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from talkstick.errors import FileError
from talkstick.storage.database import Schema, erasing, reading, writing
from talkstick.storage.journal import Change, Instalment, replay
from talkstick_protocol import Record, Summary

SCHEMA = Schema(
    what="file of meetings",
    statements=(
        # Times are Unix times. `head` is the record as JSON, without turns and names.
        """CREATE TABLE meetings (
            id TEXT PRIMARY KEY,
            room TEXT NOT NULL,
            started REAL NOT NULL,
            seconds REAL NOT NULL,
            speakers INTEGER NOT NULL,
            speech_seconds REAL NOT NULL,
            until REAL NOT NULL,
            expires REAL NOT NULL,
            head TEXT NOT NULL
        )""",
        "CREATE INDEX meetings_by_start ON meetings (started)",
        "CREATE INDEX meetings_by_expiry ON meetings (expires)",
        # Each row is a list of changes, as compressed JSON. A meeting that has ended in order has one row.
        """CREATE TABLE changes (
            number INTEGER PRIMARY KEY,
            meeting TEXT NOT NULL REFERENCES meetings ON DELETE CASCADE,
            list BLOB NOT NULL
        )""",
        "CREATE INDEX changes_by_meeting ON changes (meeting)",
        # `person` is the name folded, until `people rename` changes it: so `forget` still finds the row.
        """CREATE TABLE names (
            meeting TEXT NOT NULL REFERENCES meetings ON DELETE CASCADE,
            speaker TEXT NOT NULL,
            name TEXT NOT NULL,
            person TEXT NOT NULL,
            PRIMARY KEY (meeting, speaker)
        )""",
    ),
    application_id=0x54616C4D,  # "TalM"
    version=1,
    remedy="Restore it, or delete it to start afresh.",
)
LATEST_EXPIRY = datetime(9000, 1, 1, tzinfo=UTC).timestamp()

_CHANGES = TypeAdapter(list[Change])
_SUMMARY = "SELECT id, room, started, seconds, speakers, speech_seconds, expires FROM meetings"


class Shelf:
    """It keeps a record for `keep_seconds` after the meeting. With 0 it is given none, and makes no file."""

    def __init__(self, path: Path, keep_seconds: float, *, archive: bool = False) -> None:
        self.path, self.keep_seconds, self.archive = path, keep_seconds, archive

    def save(self, instalment: Instalment, until: float) -> None:
        """`until` is when the meeting was last going on. A record that is corrected keeps its own."""
        meeting, head, changes = instalment.meeting, instalment.head, instalment.all_changes()
        line = summary(meeting, head)
        nameless = head.model_dump_json(exclude={"roster": {"__all__": {"name"}}})
        with writing(SCHEMA, self.path, create=True) as database:
            database.execute(
                "INSERT INTO meetings VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE"
                " SET seconds = ?4, speakers = ?5, speech_seconds = ?6, head = ?9,"
                " until = max(until, ?7), expires = max(expires, ?8)",
                (
                    *(meeting, line.room, line.started.timestamp(), line.seconds, line.speakers),
                    *(line.speech_seconds, until, until + self.keep_seconds if until else 0, nameless),
                ),
            )
            if instalment.timeline:
                database.execute("DELETE FROM changes WHERE meeting = ?", (meeting,))
            if changes:
                packed = zlib.compress(_CHANGES.dump_json(changes))
                database.execute("INSERT INTO changes VALUES (NULL, ?, ?)", (meeting, packed))
            _save_names(database, meeting, {entry.speaker: entry.name for entry in head.roster if entry.name})

    def record(self, meeting: str) -> Record | None:
        """One that a crash cut short has ended where it was last saved."""
        with reading(SCHEMA, self.path) as database:
            row = database.execute("SELECT head FROM meetings WHERE id = ?", (meeting,)).fetchone()
            lists = database.execute(
                "SELECT list FROM changes WHERE meeting = ? ORDER BY number", (meeting,)
            ).fetchall()
            names = _names(database, meeting)
        if row is None:
            return None
        with self._legible():
            head = Record.model_validate_json(row[0])
            changes = [
                each for (packed,) in lists for each in _CHANGES.validate_json(zlib.decompress(packed))
            ]
            roster = tuple(each.model_copy(update={"name": names.get(each.speaker)}) for each in head.roster)
            return replay(head.model_copy(update={"roster": roster, "ended": True}), changes)

    def summaries(
        self, *, prefix: str = "", least_speech: float = 0, limit: int | None = None
    ) -> list[Summary]:
        """Newest first."""
        with reading(SCHEMA, self.path) as database:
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
                    archived=self.archive,
                    expires=datetime.fromtimestamp(min(expires, LATEST_EXPIRY), UTC),
                )
                for meeting, room, started, seconds, speakers, speech, expires in rows
            ]

    def apply_keep_seconds(self) -> None:
        """The setting may have changed since the records were saved."""
        with writing(SCHEMA, self.path) as database:
            database.execute(
                "UPDATE meetings SET expires = until + ?1 WHERE expires != until + ?1", (self.keep_seconds,)
            )

    def expire(self, spared: Collection[str] = ()) -> float:
        """Erase the records whose time is up. Returns when that of the next one will be."""
        with reading(SCHEMA, self.path) as database:
            now = time.time()
            due = database.execute("SELECT id FROM meetings WHERE expires <= ?", (now,)).fetchall()
            (later,) = database.execute(
                "SELECT min(expires) FROM meetings WHERE expires > ?", (now,)
            ).fetchone()
        if expired := [meeting for (meeting,) in due if meeting not in spared]:
            self.delete(*expired)
        return float("inf" if later is None else later)

    def delete(self, *meetings: str) -> None:
        def change(database: sqlite3.Connection) -> None:
            database.executemany("DELETE FROM meetings WHERE id = ?", zip(meetings))

        if self.path.exists():
            erasing(SCHEMA, self.path, change)

    def forget(self, name: str) -> bool:
        """Leave no byte of a name in the file. True if a record had it."""
        found = []

        def change(database: sqlite3.Connection) -> None:
            database.create_function("folded", 1, str.casefold)
            where = "WHERE ? IN (person, folded(name))"
            found.append(database.execute(f"DELETE FROM names {where}", (name.casefold(),)).rowcount)

        if self.path.exists():
            erasing(SCHEMA, self.path, change)
        return any(found)

    def rename(self, name: str, new_name: str) -> None:
        """Records go on showing the name that was used at the time, which may also have been a guest's."""
        with writing(SCHEMA, self.path) as database:
            database.execute(
                "UPDATE names SET person = ? WHERE person = ?", (new_name.casefold(), name.casefold())
            )

    @contextmanager
    def _legible(self) -> Iterator[None]:
        try:
            yield
        except (ValidationError, zlib.error, ValueError, TypeError, OverflowError) as error:
            raise FileError(f"A record in {self.path} is damaged. {SCHEMA.remedy}") from error


def summary(meeting: str, head: Record) -> Summary:
    """A record's line in the list, but for where and how long it is kept."""
    return Summary(
        meeting=meeting,
        room=head.room,
        started=head.started or datetime.now(UTC),
        seconds=head.seconds,
        ended=head.ended,
        speakers=len(head.roster),
        speech_seconds=round(sum(entry.seconds for entry in head.roster), 3),
    )


def _names(database: sqlite3.Connection, meeting: str) -> dict[str, str]:
    return dict(database.execute("SELECT speaker, name FROM names WHERE meeting = ?", (meeting,)))


def _save_names(database: sqlite3.Connection, meeting: str, names: dict[str, str]) -> None:
    """A name that a merge has moved to another speaker is still the same person's."""
    if names == _names(database, meeting):
        return
    people = dict(database.execute("DELETE FROM names WHERE meeting = ? RETURNING name, person", (meeting,)))
    rows = [(meeting, speaker, name, people.get(name, name.casefold())) for speaker, name in names.items()]
    database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", rows)
