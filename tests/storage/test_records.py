"""Kept records, in real SQLite files. A new `Records` on the same files is a daemon after a crash."""

import random
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from talkstick.engine.interface import Merge, Origin, Revise
from talkstick.errors import TalkstickError
from talkstick.storage import journal
from talkstick.storage.record_store import RecordStore
from talkstick.storage.records import Records
from tests.meetings.stage import Stage
from tests.support.daemon import wait_until
from tests.support.disk import small_disk

DAY = 86_400


@pytest.fixture
def start(tmp_path):
    def start(keep=3600, archive=0, words=False):
        records = Records(
            RecordStore(tmp_path / "run/recent", keep),
            RecordStore(tmp_path / "disk/archive", archive, archive=True),
            archive_words=words,
        )
        records.open()
        return records

    return start


@pytest.fixture
def wait(monkeypatch):
    """Moves the wall clock on."""

    def wait(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return wait


def hold(records, name="Zoë Quill"):
    stage = Stage(records.keep)
    stage.say(5, "1")
    stage.say(5, "2")
    stage.correct("name", "2", name)
    meeting = stage.end()[-1].meeting
    records.tend()
    return meeting


def ids(records):
    return [line.meeting for line in records.summaries()]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()


@pytest.mark.parametrize("seed", range(4))
def test_after_a_crash_the_record_is_what_was_last_saved(start, monkeypatch, seed):
    monkeypatch.setattr(journal, "MOST_CHANGES", 40 if seed % 2 else 1000)
    chance, records = random.Random(seed), start()
    stage = Stage(records.keep)
    stage.decide(Origin, "1", True)
    stage.say(3, "1")
    stage.correct("name", "1", "Maria")
    for step in range(150):
        speakers = tuple(chance.sample(["1", "2", "3", str(4 + step // 20), "unknown"], chance.randrange(3)))
        if (dice := chance.random()) < 0.2:
            begin = round(chance.uniform(0, stage.engine.at), 1)
            stage.decide(Revise, begin, min(begin + 3, stage.engine.at), speakers)
        elif dice < 0.25:
            stage.decide(Merge, str(4 + step // 20), "2")
        stage.say(chance.choice([2.1, 2.5, 7]), *speakers)
        if dice > 0.7:
            records.tend()
    assert ids(records) == []
    expected = stage.timeline.record().model_copy(update={"ended": True})
    assert start().record(expected.meeting) == expected
    assert (expected.roster[0].name, expected.roster[0].remote) == ("Maria", True)
    stage.end()
    assert records.record(expected.meeting) == expected


def test_an_update_is_no_larger_late_in_a_meeting_and_comes_every_two_seconds():
    updates = []
    stage = Stage(updates.append)
    for turn in range(8000):
        stage.say(0.5, "12"[turn % 2])
    assert len(updates) == 2000
    assert {(len(each.changes), each.snapshot, each.header.turns) for each in updates[1:]} == {(4, None, ())}


def test_every_record_is_kept_for_its_time_and_then_erased(start, wait, tmp_path):
    records = start()
    first = hold(records, "Early Bird")
    wait(1800)
    second = hold(records)
    records.correct(first, lambda meeting: meeting.merge("1", "2"))
    wait(1790)
    assert ids(records) == [second, first]
    assert 0 < records.tend() <= 10
    wait(10)
    records.tend()
    assert b"early bird" not in stored(tmp_path)
    assert ids(records) == [second]
    wait(1800)
    start()
    assert second.encode() not in stored(tmp_path)
    assert not (tmp_path / "disk").exists()


def test_a_false_start_or_a_setting_of_zero_leaves_nothing(start, tmp_path):
    records = start()
    stage = Stage(records.keep)
    stage.say(5, "unknown")
    stage.end()
    assert ids(records) == []
    hold(records := start(keep=0))
    assert (ids(records), list(tmp_path.iterdir())) == ([], [])


def test_the_archive_outlasts_a_reboot_with_its_corrections_and_expires(start, wait, tmp_path):
    records = start(archive=2 * DAY)
    meeting = hold(records)
    records.correct(meeting, lambda meeting: meeting.assign(0, 1, "2"))
    (line,) = records.summaries()
    assert (line.archived, line.speakers, line.speech_seconds) == (True, 2, 10)
    assert line.expires.timestamp() == pytest.approx(time.time() + 2 * DAY, abs=60)
    assert {path.stat().st_mode & 0o077 for path in tmp_path.rglob("*")} == {0}

    (tmp_path / "run/recent").unlink()
    wait(DAY)
    records = start(archive=0)  # turned off: it takes no more, and keeps its promise
    assert [(each.name, each.seconds) for each in records.record(meeting).roster] == [
        (None, 4),
        ("Zoë Quill", 6),
    ]
    assert hold(records).encode() not in stored(tmp_path / "disk")
    wait(DAY)
    assert ids(records) == []
    assert b"quill" not in stored(tmp_path)


def test_a_shorter_setting_applies_to_what_is_kept_already(start, wait):
    hold(start(archive=9 * DAY))
    wait(2 * DAY)
    assert ids(start(archive=DAY)) == []


def test_forget_and_delete_leave_no_byte_even_under_an_earlier_name(start, tmp_path):
    records = start(archive=DAY)
    meetings = [hold(records, name) for name in ["Zoë Quill", "Other Guest", "ZOË QUILL"] * 5]
    records.rename("zoë quill", "Zoë Feather")
    records.correct(meetings[0], lambda meeting: meeting.merge("2", "1"))
    assert records.forget("Zoë Feather")
    assert not records.forget("Zoë Feather")
    records.delete(meetings[1])
    for gone in (b"quill", b"feather", meetings[1].encode()):
        assert gone not in stored(tmp_path)
    assert [entry.name for entry in records.record(meetings[4]).roster] == [None, "Other Guest"]
    assert len(ids(records)) == 14


def test_a_record_that_cannot_be_written_waits_in_memory(start, tmp_path):
    (tmp_path / "run").touch()
    records = start()
    meeting = hold(records)
    assert "run" in records.problems[0]
    records.correct(meeting, lambda meeting: meeting.name("1", "Ola"))
    records.forget("Zoë Quill")
    assert ids(records) == [meeting]
    (tmp_path / "run").unlink()
    records.tend()
    assert records.problems == ()
    assert [entry.name for entry in start().record(meeting).roster] == ["Ola", None]


def test_damage_heals_in_the_runtime_folder_and_is_named_in_the_archive(start, tmp_path):
    hold(start(archive=DAY))
    for name in ("run/recent", "disk/archive"):
        (tmp_path / name).write_bytes(b"rubbish" * 1000)
    records = start(archive=DAY)
    meeting = hold(records)
    assert start().record(meeting).roster
    (problem,) = records.problems
    assert "archive is damaged" in problem
    with pytest.raises(TalkstickError, match="damaged"):
        records.forget("Zoë Quill")
    assert b"quill" not in stored(tmp_path)
    assert (tmp_path / "disk/archive").read_bytes() == b"rubbish" * 1000


WRITER = """
import sys
from pathlib import Path
from tests.storage.test_records import DAY, Records, RecordStore, hold
path = Path(sys.argv[1])
records = Records(RecordStore(path.with_suffix(".none"), 0), RecordStore(path, DAY, archive=True))
while True:
    print(hold(records), flush=True)
"""


def test_the_archive_is_whole_after_a_kill_in_mid_write(start, tmp_path, request):
    path = tmp_path / "disk/archive"
    journal_file = path.with_name("archive-journal")
    command = [sys.executable, "-c", WRITER, path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=request.config.rootpath) as writer:
        try:
            done = [writer.stdout.readline().strip() for _ in range(3)]

            def caught_writing():
                writer.send_signal(signal.SIGSTOP)
                time.sleep(0.02)
                return journal_file.exists() or writer.send_signal(signal.SIGCONT)

            wait_until(caught_writing)
        finally:
            writer.kill()
    records = start(archive=DAY)
    assert set(done) <= set(ids(records))
    assert all(len(records.record(meeting).turns) == 2 for meeting in ids(records))
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.parametrize("archive_words", [False, True])
def test_words_are_kept_with_their_record_and_archived_only_if_asked(start, wait, tmp_path, archive_words):
    records = start(archive=DAY, words=archive_words)
    stage = Stage(records.keep)
    stage.say(5, "1")
    stage.write(1, "1", 0, 4, "the merger is", final=False)
    stage.write(1, "1", 0, 5, "the merger is off")
    stage.say(5, "2")
    stage.correct("merge", "1", "2")
    records.tend(at_once=True)

    # After a crash. What the setting has become since is not what the people in that meeting were told.
    records, meeting = start(archive=DAY, words=not archive_words), stage.room.meeting.id
    assert [(line.speaker, line.text) for line in records.record(meeting).captions] == [
        ("2", "the merger is off")
    ]
    records.correct(meeting, lambda meeting: meeting.undo())
    assert [line.speaker for line in records.record(meeting).captions] == ["1"]
    assert (b"merger" in stored(tmp_path / "disk")) == archive_words
    wait(3601)
    assert records.summaries()[0].words == bool(records.record(meeting).captions) == archive_words
    assert b"merger" not in stored(tmp_path / "run")
    records.delete(meeting)
    assert b"merger" not in stored(tmp_path)


def test_an_undo_and_the_letters_outlast_a_reboot_and_a_forgotten_name_does_not(start, tmp_path):
    records = start(archive=DAY)
    meeting = hold(records)
    records.correct(meeting, lambda meeting: meeting.assign(0, 1, "new"))
    records.correct(meeting, lambda meeting: meeting.merge("A", "1"))
    records.correct(meeting, lambda meeting: meeting.name("1", "Ola"))
    assert records.summaries()[0].names == ("Ola", "Zoë Quill")
    records.correct(meeting, lambda meeting: meeting.merge("2", "1"))
    assert records.summaries()[0].names == ("Ola",)
    (tmp_path / "run/recent").unlink()
    records = start(archive=DAY)
    assert records.read(meeting).edits.undo.offer().description == "Zoë Quill was merged into Ola"
    assert records.forget("Zoë Quill")
    assert b"quill" not in stored(tmp_path)
    records.correct(meeting, lambda meeting: meeting.undo())
    records.correct(meeting, lambda meeting: meeting.assign(0, 1, "new"))
    roster = records.record(meeting).roster
    assert [(each.speaker, each.name) for each in roster] == [("1", "Ola"), ("2", None), ("B", None)]


def test_a_meeting_that_ends_on_a_full_disk_reaches_the_archive_after_restarts(start, wait, tmp_path):
    before_archiving = hold(start())
    with small_disk(tmp_path / "disk", 1) as fill:
        ballast = fill()
        records = start(archive=DAY)
        stage = Stage(records.keep)
        stage.say(5, "1")
        stage.write(1, "1", 0, 5, "the merger is off")
        meeting = stage.end()[-1].meeting
        records.tend()
        assert "full" in records.problems[0]
        assert set(ids(start(archive=DAY))) == {meeting, before_archiving}
        wait(2 * 3600)
        assert ids(start(archive=DAY)) == [meeting]
        assert b"merger" not in stored(tmp_path / "run")
        ballast.unlink()
        assert start(archive=DAY).problems == ()
        assert meeting.encode() not in stored(tmp_path / "run")
        assert start(archive=DAY).record(meeting).roster[0].seconds == 5


@pytest.mark.parametrize("only_archived", [False, True])
def test_a_program_that_reads_the_archive_holds_nothing_up(start, tmp_path, only_archived):
    meeting = hold(start(archive=DAY))
    if only_archived:
        (tmp_path / "run/recent").unlink()
    with closing(sqlite3.connect(tmp_path / "disk/archive")) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM meetings").fetchone()
        records = start(archive=DAY)
        later = hold(records)
        records.correct(meeting, lambda meeting: meeting.name("1", "Ola"))
        assert "other program" in records.problems[0]
        for each in (records, start(archive=DAY)):
            assert ids(each) == [later, meeting]
            assert each.record(meeting).roster[0].name == "Ola"
    start(archive=DAY)
    (tmp_path / "run/recent").unlink()
    assert [line.names for line in start(archive=DAY).summaries()] == [("Zoë Quill",), ("Ola", "Zoë Quill")]
