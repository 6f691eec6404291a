"""Two screens and two rooms, against real daemons. Their meetings are scripted beforehand."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from structlog.testing import capture_logs

from talkstick import settings
from talkstick.doctor import stored
from talkstick.storage import locations
from talkstick.storage.records import Records
from talkstick_protocol import ControlClient, RefusedError
from talkstick_protocol.commands import DeleteMeeting, ForgetPerson, MergeSpeakers, Pause, Resume
from tests.meetings.stage import Stage
from tests.support.daemon import free_port, wait_until


@pytest.fixture
def room(home, monkeypatch):
    """Makes a room's settings file, and returns it with the settings."""
    for name in ("XDG_RUNTIME_DIR", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, home.env[name])

    def room(name, days=30):
        config, folder = home.folder / f"{name}.toml", home.folder / name
        config.write_text(
            f'room = "{name}"\nstate = "{folder}"\ncontrol_socket = "{folder}.sock"\narchive_days = {days}'
        )
        return config, settings.load(config)

    return room


def hold(loaded, seconds):
    records = Records.of(loaded)
    records.open()
    stage = Stage(records.keep)
    for number, (speaker, text) in enumerate([("1", "The merger \x1b[2Jis off."), ("2", "Good.")]):
        stage.say(seconds, speaker)
        stage.write(number, speaker, number * seconds, (number + 1) * seconds, text)
    stage.correct("name", "1", "Zoë Quill")
    meeting = stage.end()[-1].meeting
    records.tend()
    return meeting


def files_with(home, text):
    return [path for path in home.folder.rglob("*") if path.is_file() and text in path.read_bytes().lower()]


def test_minutes_undo_the_last_meeting_and_a_late_resume(home, room):
    config, loaded = room("orchard")
    meeting, small_talk = hold(loaded, 40), hold(loaded, 3)
    daemon, control = home.daemon("--config", config), ControlClient(loaded.control_socket)
    listing = control.listing()
    assert (listing.meetings[0].meeting, listing.last.meeting) == (small_talk, meeting)
    assert (listing.last.names, listing.last.speech_seconds, listing.last.words) == (("Zoë Quill",), 80, True)

    before = control.export(meeting)
    control.do(MergeSpeakers(source="1", into="2", meeting=meeting))
    assert control.exported(meeting).undo.description == "Zoë Quill was merged into Speaker 2"
    assert "Undone: Zoë Quill was merged" in home.run("meeting", "undo", "--config", config).stdout
    assert (control.export(meeting), control.status().edits) == (before, 2)
    minutes = json.loads(home.run("meeting", "transcript", "--format", "json", "--config", config).stdout)
    assert [(each["name"], each["text"]) for each in minutes["segments"]] == [
        ("Zoë Quill", "The merger [2Jis off."),
        (None, "Good."),
    ]
    assert [path.parent.name for path in files_with(home, b"merger")] == ["records"]
    assert meeting[:8] not in control.do(DeleteMeeting(meeting=meeting))
    with pytest.raises(RefusedError, match="deleted") as refusal:
        control.export(meeting)
    assert (refusal.value.reason, meeting[:8] in str(refusal.value)) == ("gone", False)

    control.do(Pause())
    seen = wait_until(lambda: control.status().pause)
    control.do(Pause())
    with pytest.raises(RefusedError, match="paused again") as refusal:
        control.do(Resume(pause=seen))
    assert (refusal.value.reason, control.status().audio) == ("stale", "paused")
    control.do(Resume(pause=control.status().pause))
    wait_until(lambda: control.status().audio != "paused")
    assert daemon.stop() == 0


def test_a_short_meeting_is_not_passed_over_for_other_peoples_meeting_of_yesterday(home, room):
    config, loaded = room("orchard")
    yesterday = hold(loaded, 40)
    for store in (locations.recent(loaded), locations.archive(loaded)):
        with closing(sqlite3.connect(store.path)) as database, database:
            database.execute("UPDATE meetings SET started = started - 86400 WHERE id = ?", [yesterday])
    today = hold(loaded, 3)
    home.daemon("--config", config)
    control = ControlClient(loaded.control_socket)
    assert (control.export().meeting, control.listing().last.meeting) == (today, today)


def test_forgetting_reaches_every_room_of_the_people_store(home, room):
    rooms = {name: room(name) for name in ("running", "stopped", "asked")}
    for _, loaded in rooms.values():
        hold(loaded, 5)
    shutil.rmtree(home.folder / "talkstick")  # a reboot
    home.daemon("--config", rooms["running"][0], TALKSTICK_BIND=f"tcp://127.0.0.1:{free_port()}")
    control = ControlClient(rooms["running"][1].control_socket)

    (home.folder / "stopped/archive.sqlite3").rename(aside := home.folder / "aside")
    (home.folder / "stopped/archive.sqlite3").write_bytes(b"rubbish" * 1000)
    refused = home.run("people", "forget", "zoë quill", "--config", rooms["asked"][0])
    assert (refused.returncode, "room stopped may still have" in refused.stderr) == (3, True)
    assert (files_with(home, b"quill"), control.status().edits) == ([aside], 1)
    aside.rename(home.folder / "stopped/archive.sqlite3")
    assert "forgotten" in control.do(ForgetPerson(name="Zoë Quill"))
    assert files_with(home, b"quill") == []


def test_doctor_says_how_many_records_a_lower_setting_will_erase_and_the_log_how_many_went(home, room):
    config, loaded = room("orchard")
    for _ in range(3):
        hold(loaded, 5)
    shutil.rmtree(home.folder / "talkstick")
    with closing(sqlite3.connect(loaded.state / "archive.sqlite3")) as database, database:
        database.execute("UPDATE meetings SET started = started - 9e5, until = until - 9e5 WHERE rowid < 3")
    assert stored.archive(loaded, None).verdict == "ok"
    daemon, control = home.daemon("--config", config), ControlClient(loaded.control_socket)
    config, lowered = room("orchard", days=7)
    for state in (control.status(), None):
        assert "erase 2 records older than 7 days" in stored.archive(lowered, state).text
    daemon.stop()
    with capture_logs() as lines:
        Records.of(lowered).open()
    assert [line["count"] for line in lines if "archive_days was lowered" in line["event"]] == [2]
    assert len(Records.of(lowered).summaries()) == 1
