import json
import os
import pty
import signal
import subprocess

from talkstick_protocol import Caption, MeetingEnd, SpeakerMerge, SpeakerName
from tests.support.scripted_room import ScriptedRoom


def test_in_a_pipe_it_prints_json_lines_from_several_rooms_until_the_reader_leaves(home):
    with ScriptedRoom(room="Orchard") as one, ScriptedRoom(room="Küche") as other:
        rooms = ("--connect", one.endpoint, "--connect", other.endpoint)
        process = home.spawn("listen", *rooms, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        heard = set()
        while heard != {"Orchard", "Küche"}:
            heard.add(json.loads(process.stdout.readline())["room"])
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_on_a_terminal_it_tells_what_happens_in_words(home):
    screen, terminal = pty.openpty()
    with ScriptedRoom() as room, os.fdopen(screen) as lines:
        process = home.spawn("listen", "--connect", room.endpoint, stdout=terminal)
        os.close(terminal)
        assert lines.readline() == "0:00:00.0  Audio ok.\n"
        room.say("1", seconds=2)
        room.send(SpeakerName, speaker="1", name="Maria")
        room.say("2", "1", seconds=60)
        room.say("unknown", seconds=1)
        room.send(SpeakerMerge, source="2", into="1")
        room.send(Caption, caption=1, speaker="2", start=2, end=9, text="Not", final=False)
        room.send(Caption, caption=1, speaker="2", start=2, end=9, text="Not\x1b[2J\nyet", final=True)
        room.send(MeetingEnd, reason="command", roster=room.timeline.roster())
        assert [lines.readline().strip() for _ in range(7)] == [
            "0:00:02.0  Speaker 1",
            "0:00:02.0  Speaker 1 is Maria.",
            "0:01:02.0  Speaker 2 + Maria",
            "0:01:03.0  Someone",
            "0:01:03.0  Speaker 2 turns out to be Maria.",
            "0:01:03.0  Maria: Not\\x1b[2J\\nyet",
            "0:01:03.0  The meeting is over (command). Maria 0:01:02.0",
        ]
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 0
