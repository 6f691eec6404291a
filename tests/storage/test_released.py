"""What earlier releases stored opens whole. released/make.py says how the files were made."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from talkstick.formats import records as saved
from talkstick.storage.record_store import RecordStore
from talkstick.storage.records import Records
from tests.storage.test_records import hold

RELEASED = Path(__file__).parent / "released"
TURNS = [
    (0, 1, "A"),
    (1, 5, "1"),
    (6, 10, "2"),
    (10, 12, "2", "3"),
    (12, 15, "3"),
    (17, 21, "2"),
    (21, 24, "1"),
]
ROSTER = [("1", "Zoë Quill", 7, 0), ("2", None, 10, 0), ("3", None, 5, 5), ("A", None, 1, 0)]


def assert_whole(record):
    placed = [turn for turn in record.turns if turn.speakers != ("unknown",)]
    assert [(turn.start, turn.end, *turn.speakers) for turn in placed] == TURNS
    assert [(turn.start, *turn.remote) for turn in placed if turn.remote] == [(10, "3"), (12, "3")]
    assert [(each.speaker, each.name, each.seconds, each.remote_seconds) for each in record.roster] == ROSTER


def version(path):
    with closing(sqlite3.connect(path)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("archive", [False, True])
def test_a_store_of_schema_1_is_read_as_it_is_and_migrated_by_the_first_save(tmp_path, archive):
    path = Path(shutil.copy(RELEASED / "archive-1.sqlite3", tmp_path))
    old, none = (
        RecordStore(path, 4e9, archive=archive),
        RecordStore(tmp_path / "none", 0, archive=not archive),
    )
    records = Records(none, old) if archive else Records(old, none)
    records.open()
    crashed, ended = (line.meeting for line in records.summaries())
    for expected in (1, 2):
        assert (version(path), records.problems) == (expected, ())
        assert_whole(records.record(crashed))
        assert_whole(records.record(ended))
        hold(records, "Ola")
    records.correct(ended, lambda meeting: meeting.assign(1, 2, "new"))
    assert records.record(ended).roster[-1].speaker == "B"
    assert records.forget("Zoë Feather")
    assert b"Quill" not in path.read_bytes()


def test_a_store_of_schema_1_can_be_erased_from_without_growing(tmp_path):
    store = RecordStore(Path(shutil.copy(RELEASED / "archive-1.sqlite3", tmp_path)), 0, archive=True)
    store.delete(store.summaries()[0].meeting)
    assert store.forget("Zoë Quill")
    assert (version(store.path), [line.names for line in store.summaries()]) == (1, [()])


def test_saved_records_open():
    assert_whole(saved.read(RELEASED / "record-fa38b94.json"))
    first = saved.read(RELEASED / "record-4dd8efd.json")
    assert [(each.name, each.seconds) for each in first.roster] == [
        ("Zoë Quill", 8),
        (None, 6),
        (None, 5),
        (None, 4),
    ]
    assert len(first.turns) == 6
