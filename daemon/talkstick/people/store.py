"""Who is enrolled. The samples kept here are the only audio that Talkstick ever stores."""

import io
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import structlog

from talkstick.engine.interface import SAMPLE_RATE, Floats, Voiceprint
from talkstick.errors import FileError, SettingsError
from talkstick.people.schema import PEOPLE
from talkstick.people.seal import is_intact, sealed
from talkstick.storage.database import erasing, reading, writing
from talkstick_protocol import commands

# The daemon and `file --models` may use different models; neither should undo the other's work.
MODEL_SETS_KEPT = 3

_SAMPLE_TYPE = np.dtype("<f4")
_LOUDEST = 2.0  # Resampling overshoots full scale a little.
_log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Person:
    """An enrolled person, and the length of their stored sample."""

    name: str
    seconds: float
    enrolled: datetime | None
    """None if the stored date is damaged."""


class PeopleStore:
    """The people in one SQLite file, which comes into being with the first enrolment.

    Every call has its own connection, so threads and processes may share a store. Names are matched
    whatever their case. Every failure is a `TalkstickError`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def stamp(self) -> tuple[int, ...]:
        """A value that differs after any change, for the price of one `stat`. Take it before reading."""
        try:
            status = self.path.stat()
        except OSError:
            return ()
        return (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    def people(self) -> list[Person]:
        """Everyone, by name."""
        with reading(PEOPLE, self.path) as database:
            rows = database.execute(
                "SELECT CAST(name AS TEXT), length(sample), CAST(enrolled AS TEXT)"
                " FROM people ORDER BY folded_name"
            ).fetchall()
        return [
            Person(name, size / _SAMPLE_TYPE.itemsize / SAMPLE_RATE, _date(enrolled))
            for name, size, enrolled in rows
        ]

    def check_free(self, name: str) -> None:
        """Refuse a name that `add` would refuse, before anyone is asked to speak."""
        with reading(PEOPLE, self.path) as database:
            _refuse_taken(database, clean_name(name))

    def add(
        self, name: str, samples: Floats, models_key: str, voiceprint: Voiceprint, *, replace: bool = False
    ) -> Person:
        """Store a person with their sample, and the voiceprint that the models of `models_key` made of it."""
        now = datetime.now(UTC).replace(microsecond=0)
        person = Person(clean_name(name), len(samples) / SAMPLE_RATE, now)
        folded, sample = person.name.casefold(), samples.astype(_SAMPLE_TYPE).tobytes()
        with writing(PEOPLE, self.path, create=True, scrub=replace) as database:
            if replace and (old := _look_up(database, person.name)):
                database.execute("DELETE FROM people WHERE id = ?", old[:1])
            _refuse_taken(database, person.name)
            (number,) = database.execute(
                "INSERT INTO people VALUES (NULL, ?, ?, ?, ?) RETURNING id",
                (person.name, folded, now.isoformat(), sample),
            ).fetchone()
            _keep_voiceprint(database, number, models_key, voiceprint)
        return person

    def rename(self, name: str, new_name: str) -> None:
        """Give a person another name, unless it is someone else's."""
        new_name = clean_name(new_name)

        def change(database: sqlite3.Connection) -> None:
            number = _find(database, name)
            if (other := _look_up(database, new_name)) and other[0] != number:
                raise SettingsError(f"{other[1]!r} is already enrolled. Choose another name.")
            database.execute(
                "UPDATE people SET name = ?, folded_name = ? WHERE id = ?",
                (new_name, new_name.casefold(), number),
            )

        erasing(PEOPLE, self.path, change)

    def forget(self, name: str) -> None:
        """Remove a person's name, sample and voiceprints, leaving no byte of them in the file."""

        def change(database: sqlite3.Connection) -> None:
            database.execute("DELETE FROM people WHERE id = ?", (_find(database, name),))

        erasing(PEOPLE, self.path, change)

    def voiceprints(self, models_key: str, make: Callable[[Floats], Voiceprint]) -> dict[str, Voiceprint]:
        """Everyone's voiceprint for these models, by name. Missing or damaged ones are made, and kept.

        A sample that `make` refuses is logged and left out; its person stays enrolled.
        """
        stored = self._stored(models_key)
        made = {number: self._rebuild(number, models_key, make) for number, _, kept in stored if kept is None}
        if (
            made
        ):  # Rebuilding takes seconds a person, and someone may have been renamed or forgotten meanwhile.
            stored = self._stored(models_key)
        found = {name: kept or made.get(number) for number, name, kept in stored}
        return {name: voiceprint for name, voiceprint in found.items() if voiceprint is not None}

    def _stored(self, models_key: str) -> list[tuple[int, str, Voiceprint | None]]:
        with reading(PEOPLE, self.path) as database:
            rows = database.execute(
                "SELECT people.id, CAST(name AS TEXT), CAST(arrays AS BLOB) FROM people"
                " LEFT JOIN voiceprints ON person = people.id AND models = ? ORDER BY folded_name",
                (models_key,),
            )
            return [(number, name, _unpack(arrays or b"")) for number, name, arrays in rows]

    def _rebuild(
        self, number: int, models_key: str, make: Callable[[Floats], Voiceprint]
    ) -> Voiceprint | None:
        with reading(PEOPLE, self.path) as database:
            row = database.execute(
                "SELECT name, CAST(sample AS BLOB) FROM people WHERE id = ?", (number,)
            ).fetchone()
        if row is None:
            return None
        samples = np.frombuffer(row[1], _SAMPLE_TYPE, len(row[1]) // _SAMPLE_TYPE.itemsize)
        try:
            # A flipped bit can make a sample of any size, or none.
            voiceprint = make(np.nan_to_num(samples).clip(-_LOUDEST, _LOUDEST).astype(np.float32))
        except FileError as error:
            _log.warning("these models refuse a stored sample; enrol again", name=row[0], reason=str(error))
            return None
        with (
            suppress(FileError),
            writing(PEOPLE, self.path) as database,
        ):  # a read-only store still gives names
            _keep_voiceprint(database, number, models_key, voiceprint)
        return voiceprint


def clean_name(name: str) -> str:
    """A name as it is stored, by the protocol's rule."""
    try:
        return commands.clean_name(name)
    except ValueError as error:
        raise SettingsError(str(error)) from error


def taken(name: str) -> SettingsError:
    """The refusal of a second enrolment under one name."""
    return SettingsError(
        f"{name!r} is already enrolled. Choose another name, or give a new sample with `enroll --replace`."
    )


def _look_up(database: sqlite3.Connection, name: str) -> tuple[int, str] | None:
    """A damaged name is found as it was, and as it is shown."""
    folded = clean_name(name).casefold()
    rows = database.execute("SELECT id, CAST(name AS TEXT), folded_name FROM people")
    return next(((number, shown) for number, shown, key in rows if folded in (key, shown.casefold())), None)


def _find(database: sqlite3.Connection, name: str) -> int:
    if row := _look_up(database, name):
        return row[0]
    raise SettingsError(f"Nobody is enrolled as {name!r}. `talkstick people list` shows who is.")


def _refuse_taken(database: sqlite3.Connection, name: str) -> None:
    if row := _look_up(database, name):
        raise taken(row[1])


def _keep_voiceprint(
    database: sqlite3.Connection, number: int, models_key: str, voiceprint: Voiceprint
) -> None:
    arrays = io.BytesIO()
    for part in fields(Voiceprint):
        np.save(arrays, getattr(voiceprint, part.name), allow_pickle=False)
    database.execute(
        "INSERT OR REPLACE INTO voiceprints SELECT NULL, id, ?, ? FROM people WHERE id = ?",
        (models_key, sealed(arrays.getvalue()), number),
    )
    database.execute(
        "DELETE FROM voiceprints WHERE id IN"
        " (SELECT id FROM voiceprints WHERE person = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        (number, MODEL_SETS_KEPT),
    )


def _unpack(packed: bytes) -> Voiceprint | None:
    if not is_intact(packed):
        return None
    arrays = io.BytesIO(packed)
    return Voiceprint(*(np.load(arrays, allow_pickle=False) for _ in fields(Voiceprint)))


def _date(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text or "").astimezone().astimezone(UTC)
    except (ValueError, OverflowError):
        return None
