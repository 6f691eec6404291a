import json
import os
import pty
import re
import signal
import subprocess

import av
import numpy as np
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


def test_a_known_number_of_speakers_overrides_the_settings_limit(talkstick, home, recording):
    home.config.write_text(home.config.read_text() + "\nmax_speakers = 1\n")
    result = talkstick("file", recording, "--speakers", 2)
    assert (result.stderr, len(result.stdout.splitlines())) == ("", 3)


def test_a_geometry_gives_each_speaker_a_direction_and_must_fit(talkstick, home, demo):
    """The voice comes from along the y axis, so it reaches the third microphone three samples sooner."""
    voice, spacing = demo[: 7 * 16_000], 3 * 343 / 16_000
    channels = np.stack([voice[:-3], voice[:-3], voice[3:]], axis=1)
    audio = write_wav(
        home.folder / "array.wav", channels + np.random.default_rng(0).normal(0, 1e-3, channels.shape)
    )
    result = talkstick("file", audio, "--geometry", f"0,0;{spacing},0;0,{spacing}", "--json", "out")
    assert "Azimuth" in result.stdout
    assert json.loads((home.folder / "out").read_text())["speakers"][0]["azimuth"] == pytest.approx(
        90, abs=10
    )
    result = talkstick("file", audio, "--geometry", "0,0;0.1,0")
    assert (result.returncode, "lists 2 channels" in result.stderr) == (2, True)


def test_whispers_transcript_of_a_file_with_a_hole_is_lined_up(talkstick, home, demo):
    """After 4 s comes a hole of 6 s, which Whisper's times leave out."""
    with av.open(home.folder / "holed.mkv", "w") as container:
        stream = container.add_stream("pcm_f32le", 16_000, layout="mono")
        for second in range(14):
            frame = av.AudioFrame.from_ndarray(
                demo[None, second * 16_000 : (second + 1) * 16_000], "flt", "mono"
            )
            frame.sample_rate, frame.pts = 16_000, 16_000 * (second + 6 * (second >= 4))
            container.mux(stream.encode(frame))
    assert talkstick("file", "holed.mkv", "--json", "record.json").returncode == 0
    segments = [{"start": 2, "end": 6.5, "text": " First."}, {"start": 9, "end": 12, "text": " Second."}]
    (home.folder / "words.json").write_text(json.dumps(segments))
    result = talkstick("transcript", "words.json", "--record", "record.json", "--format", "txt")
    assert result.stdout == "[0:00:02] Speaker 1: First.\n\n[0:00:15] Speaker 2: Second.\n"
