"""SQLite files that hold personal data: their versions, permissions and transactions, and erasing."""

import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import structlog

from talkstick.errors import FileError
from talkstick.storage.scrub import zero_unallocated

BUSY_TIMEOUT_SECONDS = 15.0

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)  # blocks, quota, inodes
# Closing any descriptor of a file, as the scrub does, drops every lock that the process has on it.
_ONE_AT_A_TIME: dict[int, AbstractContextManager[bool]] = {}  # by application id
_log = structlog.get_logger()


@dataclass(frozen=True)
class Schema:
    """One kind of file. `what` names it in messages, and `remedy` says what to do with a damaged one.

    `statements` make version 1, and `additions` has the tables and indexes that each later version adds.
    """

    what: str
    statements: tuple[str, ...]
    application_id: int
    remedy: str
    additions: tuple[tuple[str, ...], ...] = ()

    @property
    def version(self) -> int:
        return 1 + len(self.additions)

    def since(self, version: int) -> list[str]:
        """What a file of this version lacks. An empty one has version 0."""
        return [each for added in (self.statements, *self.additions)[version:] for each in added]


class DamagedError(FileError):
    """The file is no longer a database."""


@contextmanager
def reading(
    schema: Schema, path: Path, *, wait: float = BUSY_TIMEOUT_SECONDS
) -> Iterator[sqlite3.Connection]:
    """A consistent view of the store. Where there is none yet it is empty, and no file is made."""
    with _connection(schema, path, create=False, wait=wait) as database:
        database.execute("BEGIN")
        _stand_in(database, schema.since(_version(database, schema, path)))
        yield database


@contextmanager
def writing(
    schema: Schema,
    path: Path,
    *,
    create: bool = False,
    scrub: bool = False,
    journal: bool = True,
    wait: float = BUSY_TIMEOUT_SECONDS,
) -> Iterator[sqlite3.Connection]:
    """One transaction: all of it is stored, or none. `scrub` then erases every trace of what it removed.

    Only with `create` is the file made or brought up to date, so an old one can be erased on a full disk.
    """
    with _connection(schema, path, create=create, wait=wait) as database:
        if not journal:
            database.execute("PRAGMA journal_mode = MEMORY")
        database.execute("BEGIN IMMEDIATE")
        if lacking := schema.since(_version(database, schema, path)):
            if create:
                _migrate(database, schema, lacking)
            else:
                _stand_in(database, lacking)
        yield database
        database.execute("COMMIT")
        if scrub:
            try:
                with path.open("r+b", buffering=0) as file:
                    database.execute("BEGIN EXCLUSIVE")
                    zero_unallocated(database, file.fileno())
            except (OSError, sqlite3.Error) as error:  # The change itself stands.
                _log.warning(f"traces of old rows may be left in the {schema.what}", reason=str(error))


def erasing(
    schema: Schema,
    path: Path,
    change: Callable[[sqlite3.Connection], None],
    *,
    wait: float = BUSY_TIMEOUT_SECONDS,
) -> None:
    """Make a change that removes personal data, on a full disk too.

    Only if there is no room for a journal is that kept in memory, where it does not outlast a crash.
    """
    try:
        with writing(schema, path, scrub=True, wait=wait) as database:
            change(database)
    except FileError as error:
        if getattr(error.__cause__, "sqlite_errorcode", 0) & 0xFF not in _NO_ROOM:
            raise
        with writing(schema, path, scrub=True, journal=False, wait=wait) as database:
            change(database)


@contextmanager
def _connection(schema: Schema, path: Path, *, create: bool, wait: float) -> Iterator[sqlite3.Connection]:
    try:
        with _ONE_AT_A_TIME.setdefault(schema.application_id, threading.RLock()):
            if create and not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                path.touch(mode=0o600)
            target = f"{path.absolute().as_uri()}?mode=rw" if path.exists() else ":memory:"
            if path.is_file() and path.stat().st_mode & 0o077:  # as after a copy from a backup
                path.chmod(0o600)
            with closing(sqlite3.connect(target, uri=True, timeout=wait, isolation_level=None)) as database:
                database.text_factory = _legible
                # The default rollback journal has the file's own mode and is gone after each commit;
                # a write-ahead log, or a temporary file, would keep copies of forgotten samples.
                for pragma in ("secure_delete = ON", "temp_store = MEMORY", "foreign_keys = ON"):
                    database.execute(f"PRAGMA {pragma}")
                yield database
    except OSError as error:
        raise FileError(f"Cannot use the {schema.what} {path}: {error.strerror}.") from error
    except sqlite3.OperationalError as error:
        locked = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
        remedy = " Close the other program that has it open." if locked else ""
        raise FileError(f"Cannot use the {schema.what} {path}: {error}.{remedy}") from error
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        raise DamagedError(f"The {schema.what} {path} is damaged ({error}). {schema.remedy}") from error


def _legible(text: bytes) -> str:
    """A damaged name spoils no other, and can still be shown and typed."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", "\ufffd", text.decode(errors="replace"))


def _version(database: sqlite3.Connection, schema: Schema, path: Path) -> int:
    if database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0] == 0:
        return 0
    if database.execute("PRAGMA application_id").fetchone()[0] != schema.application_id:
        raise FileError(f"{path} is another program's database, not Talkstick's {schema.what}. Move it away.")
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if not 1 <= version <= schema.version:
        raise FileError(
            f"The {schema.what} {path} has schema version {version}, and this Talkstick reads version "
            f"{schema.version}. Use the Talkstick that wrote it, or move it away."
        )
    return version


def _stand_in(database: sqlite3.Connection, statements: list[str]) -> None:
    """Empty tables in memory, in place of those that the file lacks."""
    for statement in statements:
        if statement.startswith("CREATE TABLE"):
            table = re.sub(r"REFERENCES \w+ ON DELETE CASCADE", "", statement)  # not across databases
            database.execute(table.replace("CREATE", "CREATE TEMP", 1))


def _migrate(database: sqlite3.Connection, schema: Schema, statements: list[str]) -> None:
    for statement in statements:
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {schema.application_id}")
    database.execute(f"PRAGMA user_version = {schema.version}")
