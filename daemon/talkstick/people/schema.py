"""The tables of the people store."""

from talkstick.storage.database import Schema

# Ids are never reused, so a voiceprint that was being made while its person was forgotten finds no owner.
_TABLES = (
    """CREATE TABLE people (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        folded_name TEXT NOT NULL UNIQUE,
        enrolled TEXT NOT NULL,
        sample BLOB NOT NULL
    )""",
    """CREATE TABLE voiceprints (
        id INTEGER PRIMARY KEY,
        person INTEGER NOT NULL REFERENCES people ON DELETE CASCADE,
        models TEXT NOT NULL,
        arrays BLOB NOT NULL,
        UNIQUE (person, models)
    )""",
)
PEOPLE = Schema(
    what="people store",
    statements=_TABLES,
    application_id=0x54616C6B,  # "Talk"
    remedy="Restore it, or delete it and enrol people again.",
)
