"""Records and corrections as users reach them: through the command line, a real daemon, and its crashes."""

import json
import shutil
import signal
import sys

import pytest

from talkstick_protocol import ControlClient, RefusedError
from talkstick_protocol.commands import DeleteMeeting, EndMeeting, NameSpeaker, Pause
from tests.support.daemon import wait_until


def said(home, *arguments, code=0):
    done = home.run(*arguments)
    assert done.returncode == code, done.stderr
    return done.stderr if code else done.stdout


def test_a_meeting_survives_small_talk_a_crash_and_a_reboot(home, listener, demo_path):
    home.config.write_text("archive_days = 30\n")
    daemon, control = home.daemon("--input", demo_path), ControlClient(home.control_socket)
    meeting = listener.wait_for("meeting.start")["meeting"]
    one, two = wait_until(
        lambda: len(roster := control.status().roster) > 1 and [e.speaker for e in roster[:2]]
    )
    control.do(NameSpeaker(speaker=one, name="Maria Quill"))
    assert control.done(NameSpeaker(speaker=two, name="maria quill")).namesakes == (one,)
    with pytest.raises(RefusedError, match="in progress"):
        control.do(DeleteMeeting(meeting=meeting))
    wait_until(lambda: control.status().at > 14)
    before = control.export()
    daemon.stop(signal.SIGKILL)

    # The next meeting is some small talk, which neither takes the record's place nor is ended by mistake.
    daemon = home.daemon("--input", demo_path)
    wait_until(lambda: control.status().roster)
    assert "Nothing was ended" in control.do(EndMeeting(meeting=meeting))
    control.do(Pause())
    small_talk, kept = control.meetings()
    assert (small_talk.ended, kept.meeting, kept.ended, kept.archived) == (False, meeting, True, True)
    exported = home.run("meeting", "export")
    record = json.loads(exported.stdout)
    assert f"earlier meeting {meeting[:8]}" in exported.stderr
    assert record["meeting"] == meeting
    assert record["seconds"] > before.seconds - 5
    assert [entry["name"] for entry in record["speakers"]][:2] == ["Maria Quill", "maria quill"]
    control.do(EndMeeting())
    assert "give its id" in said(home, "meeting", "name", one, "Ola", code=1)

    which = ("--meeting", meeting[:6].upper())
    assert f"meeting merge {two} {one} --meeting" in said(home, "meeting", "name", two, "Maria Quill", *which)
    said(home, "meeting", "merge", two, one, *which)
    assert "Speaker A has" in said(home, "meeting", "assign", "0:01", "2,5", "new", *which)
    assert "not a time" in said(home, "meeting", "assign", "soon", "2", one, *which, code=2)
    assert daemon.stop() == 0

    # A reboot empties the runtime folder. The name goes from the archive while no daemon runs.
    shutil.rmtree(home.control_socket.parent)
    said(home, "people", "forget", "MARIA QUILL")
    files = [path for path in home.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if b"quill" in path.read_bytes().lower()]
    home.daemon("--input", demo_path)
    listed = json.loads(said(home, "meeting", "list", "--json"))["meetings"]
    assert [line["meeting"] for line in listed] == [small_talk.meeting, meeting]
    assert {(entry.speaker, entry.name) for entry in control.export(meeting).roster} >= {
        (one, None),
        ("A", None),
    }
    assert two not in {speaker for turn in control.export(meeting).turns for speaker in turn.speakers}
    said(home, "meeting", "delete", *which)
    assert meeting[:8] not in said(home, "meeting", "list")
    assert "30 days" in said(home, "meeting", "export", *which, code=2)


FAULTY_TASKS = """
from talkstick.cli import main
from talkstick.service.room import Room
def fail(*_): raise RuntimeError("the task was made to fail")
Room.recognise = Room.correct = fail
main()
"""


def test_a_task_that_fails_ends_neither_the_daemon_nor_the_meeting(home, listener, demo_path):
    home.command = (sys.executable, "-c", FAULTY_TASKS)
    daemon, control = home.daemon("--input", demo_path), ControlClient(home.control_socket)
    floor = listener.wait_for("speaker.floor")
    with pytest.raises(RefusedError, match="log says why"):
        control.do(NameSpeaker(speaker=floor["speaker"], name="Maria"))
    assert control.status().meeting == floor["meeting"]
    assert "a task failed" in daemon.log
    assert daemon.stop() == 0
