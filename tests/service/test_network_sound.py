"""Streams and pipes through the daemon and the commands, on a machine without PortAudio."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from talkstick_protocol import ControlClient
from talkstick_protocol.commands import Pause, Resume
from tests.doctor.test_doctor import doctor
from tests.support import senders
from tests.support.daemon import free_port, wait_until
from tests.support.microphone import write_wav

EXAMPLE = Path(__file__).parents[2] / "examples" / "send_pcm.py"


@pytest.fixture(autouse=True)
def no_portaudio(home):
    (home.folder / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    home.env["PYTHONPATH"] = str(home.folder)


@pytest.fixture
def one_voice(demo, tmp_path):
    """Three minutes of the demo's first speaker."""
    return write_wav(tmp_path / "voice.wav", demo[8_000:100_000][None].repeat(30, axis=0).ravel())


def first_speaker(listener):
    while (label := listener.wait_for("speaker.label"))["speakers"] in ([], ["unknown"]):
        pass
    return label


def test_a_camera_that_comes_late_hangs_and_is_paused_keeps_its_speakers_and_its_password(
    home, listener, one_voice
):
    port = free_port()
    home.config.write_text(f'device = "rtsp://admin:s3cr%40t@127.0.0.1:{port}/room"')
    daemon, control = home.daemon(TALKSTICK_LOG_LEVEL="debug"), ControlClient(home.control_socket)
    assert f"127.0.0.1:{port}/room" in listener.wait_for("state", audio="missing")["audio_problem"]

    pipeline = (
        f"filesrc location={one_voice} ! wavparse ! audioconvert ! audioresample ! opusenc ! rtpopuspay"
    )
    with senders.rtsp_server(port, pipeline, "admin:s3cr@t") as camera:
        listener.wait_for("state", 3, audio="ok")
        before = first_speaker(listener)
        code, found = doctor(home)
        assert (code, found["Device"].split(",")[0]) == (0, f"ok rtsp://127.0.0.1:{port}/room")

        camera.send_signal(signal.SIGSTOP)
        listener.wait_for("state", 2, audio="stalled")
        camera.send_signal(signal.SIGCONT)
        listener.wait_for("state", 3, audio="ok")
        after = first_speaker(listener)
        assert (after["meeting"], after["speakers"]) == (before["meeting"], before["speakers"])

        (receiver,) = psutil.Process(daemon.process.pid).children()
        told = [receiver.cmdline(), home.run("status").stdout, control.status(), found]
        assert [each.raddr.port for each in receiver.net_connections()] == [port]
        control.do(Pause())
        assert not receiver.is_running()
        control.do(Resume())
        assert control.status().audio != "paused"
        wait_until(lambda: control.status().audio == "ok", 3)
        (receiver,) = psutil.Process(daemon.process.pid).children()
        daemon.process.kill()
        wait_until(lambda: not receiver.is_running() or receiver.status() == psutil.STATUS_ZOMBIE, 5)
    assert "s3cr" not in str([told, listener.events, daemon.log, daemon.read_notices()])


def test_the_example_sender_passes_doctor_and_enrols_a_voice(home, one_voice):
    port = senders.free_rtp_port()
    with senders.running(
        sys.executable, EXAMPLE, one_voice, "127.0.0.1", port, stdout=subprocess.PIPE
    ) as sender:
        flag, raw = sender.stdout.readline().decode().split()
        url = f"udp://127.0.0.1:{port}"
        result = home.run("enroll", "Ann", "--seconds", 7, "--device", url, flag, raw)
        assert result.returncode == 0, result.stderr
        code, found = doctor(home, TALKSTICK_DEVICE=url, TALKSTICK_RAW=raw)
    assert (code, found["People"]) == (0, "ok 1 enrolled.")
    assert found["Device"] == f"ok {url}: 16000 Hz, 1 channel(s)."
    assert re.match(r"ok -\d+ dBFS", found["Level"])


@pytest.mark.parametrize(
    ("flags", "output"),
    [("--input -", "-f wav -"), ("--device - --raw s16le:16000:1", "-f s16le -")],
)
def test_a_live_pipe_is_heard_without_delay_and_the_daemon_ends_with_it(
    home, listener, one_voice, flags, output
):
    reading, writing = os.pipe()
    daemon = home.spawn("run", *flags.split(), stdin=reading)
    os.close(reading)
    with os.fdopen(writing, "wb", buffering=0) as pipe, senders.ffmpeg(one_voice, output) as sender:
        began = time.monotonic()
        while not listener.of("speaker.label") or listener.events[-1]["at"] < 3:
            assert time.monotonic() < began + 60
            pipe.write(sender.stdout.read1())
            listener.read(0.005)
        sender.kill()
        stopped = time.monotonic()
        listener.wait_for("state", 2, audio="stalled")
        late = [each["timing"]["callback"] - stopped for each in listener.events if each.get("timing")]
        assert max(late) < 0.3
    assert listener.wait_for("meeting.end")["reason"] == "input"
    assert daemon.wait(10) == 0


def test_a_recording_that_is_piped_in_is_played_whole_and_at_real_speed(home, listener, demo, tmp_path):
    daemon = home.spawn("run", "--input", "-", stdin=subprocess.PIPE)
    daemon.stdin.write(write_wav(tmp_path / "a.wav", demo[: 4 * 16_000]).read_bytes())
    daemon.stdin.close()
    began = time.monotonic()
    listener.wait_for("meeting.end")
    assert time.monotonic() - began > 3.5
    assert daemon.wait(10) == 0


def test_a_named_pipe_outlives_its_senders_and_what_came_in_a_pause_is_never_heard(home, listener, demo):
    os.mkfifo(path := home.folder / "pipe")
    reading = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    os.set_blocking(reading, True)
    home.spawn("run", "--device", "-", "--raw", "f32le:16000:1", stdin=reading)
    os.close(reading)
    listener.wait_for("state", 120, audio="missing")

    def send(samples):
        with path.open("wb", buffering=0) as pipe:
            began = time.monotonic()
            for start in range(0, len(samples), 800):
                listener.read(began + start / 16_000 - time.monotonic())
                pipe.write(samples[start : start + 800].tobytes())

    control = ControlClient(home.control_socket)
    control.do(Pause())
    send(demo[: 3 * 16_000])
    control.do(Resume())
    send(0 * demo[: 2 * 16_000])
    assert "has ended" in listener.wait_for("state", 2, audio="missing")["audio_problem"]
    assert "ok" in [state["audio"] for state in listener.of("state")]
    assert not listener.of("meeting.start")
