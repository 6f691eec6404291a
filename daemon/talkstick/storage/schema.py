"""The tables of a record store."""

from talkstick.storage.database import Schema

_VERSION_1 = (
    # Times are Unix times. `head` is the record as JSON, without turns, words and names.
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
)
_VERSION_2 = (
    # Each row is a list of lines, as JSON.
    """CREATE TABLE captions (
            number INTEGER PRIMARY KEY,
            meeting TEXT NOT NULL REFERENCES meetings ON DELETE CASCADE,
            list TEXT NOT NULL
        )""",
    "CREATE INDEX captions_by_meeting ON captions (meeting)",
    # `revision` is the same in both stores if they hold the same version of a record. The next two columns
    # say what the archive was set to take when the meeting was held.
    """CREATE TABLE revisions (
            meeting TEXT PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
            revision TEXT NOT NULL,
            archive INTEGER NOT NULL,
            archive_words INTEGER NOT NULL
        )""",
    # What an undo needs, as compressed JSON. Its names are in `names`, where `forget` finds them.
    """CREATE TABLE edits (
            meeting TEXT PRIMARY KEY REFERENCES meetings ON DELETE CASCADE,
            state BLOB NOT NULL
        )""",
)
RECORDS = Schema(
    what="file of meetings",
    statements=_VERSION_1,
    additions=(_VERSION_2,),
    application_id=0x54616C4D,  # "TalM"
    remedy="Restore it, or delete it to start afresh.",
)
