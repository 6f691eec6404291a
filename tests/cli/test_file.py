import json
import os
import pty
import re
import signal
import subprocess

import pytest

from talkstick_protocol import Timeline, from_json
from tests.support.daemon import wait_until
from tests.support.microphone import write_wav


@pytest.fixture
def recording(home, demo):
    """Two people, in three turns."""
    return write_wav(home.folder / "réunion du 3 mai.wav", demo[: round(20.75 * 16_000)])


def test_every_output_tells_the_same_meeting(talkstick, home, recording):
    outputs = [
        word for kind in ("rttm", "json", "csv", "vtt", "svg", "events") for word in (f"--{kind}", kind)
    ]
    result = talkstick("file", recording, *outputs)
    assert (result.returncode, result.stderr) == (0, "")

    def lines(kind):
        return (home.folder / kind).read_text().splitlines()

    events = [from_json(line) for line in lines("events")]
    assert (events[0].type, events[0].at) == ("meeting.start", 0)
    assert (events[-1].type, events[-1].at) == ("meeting.end", 20.75)
    assert [event.at for event in events] == sorted(event.at for event in events)
    roster = Timeline.of(events).roster()
    assert len(roster) == 2 == len(result.stdout.splitlines()) - 1

    rttm = [line.split() for line in lines("rttm")]
    assert {(len(fields), fields[1]) for fields in rttm} == {(10, "réunion_du_3_mai")}
    assert sum(float(fields[4]) for fields in rttm) == pytest.approx(sum(e.seconds for e in roster), abs=0.01)
    assert len(json.loads("".join(lines("json")))["turns"]) == len(rttm) == len(lines("csv")) - 1
    assert sum("-->" in line for line in lines("vtt")) == len(rttm)
    assert len(re.findall(r"M[^M]*?z", "".join(lines("svg")))) == len(rttm)


def test_silence_is_a_result(talkstick, home, demo):
    result = talkstick("file", write_wav(home.folder / "zero.wav", 0 * demo[:32_000]), "--rttm", "out")
    assert (result.returncode, result.stdout) == (0, "No speaker was found in 0:00:02.0.\n")
    assert (home.folder / "out").read_text() == ""


def test_a_bad_model_file_ends_it_by_name(talkstick, home, recording):
    (home.folder / "models").mkdir()
    (home.folder / "models/reference.npz").write_bytes(b"PK\3\4")
    result = talkstick("file", recording, "--models", "models", "--rttm", "out")
    assert (result.returncode, result.stderr.count("\n")) == (6, 1)
    assert "reference.npz" in result.stderr
    assert not (home.folder / "out").exists()


def test_it_streams_shows_progress_and_leaves_nothing_when_stopped(home, demo):
    folder = home.folder / "out"
    folder.mkdir()
    screen, terminal = pty.openpty()
    arguments = ("/dev/stdin", "--events", "-", "--rttm", folder / "a.rttm")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with home.spawn("file", *arguments, env={"TERM": "xterm"}, **pipes) as process:
        process.stdin.write(write_wav(home.folder / "a.wav", demo).read_bytes()[:-160_000])
        process.stdin.flush()
        while json.loads(process.stdout.readline())["type"] != "speaker.label":
            pass
        wait_until(lambda: b"stdin" in os.read(screen, 4096))
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 143
    assert list(folder.iterdir()) == []
