"""How the daemon starts, limps and ends."""

import signal
import sys
import time
from datetime import datetime
from pathlib import Path

import pytest

from talkstick_protocol import ControlClient
from talkstick_protocol.commands import Pause, Resume
from tests.support import faulty
from tests.support.daemon import wait_until
from tests.support.microphone import write_wav


def test_a_worker_that_hangs_lags_or_dies_is_not_hidden(home, microphone, listener, demo):
    fault = home.folder / "fault"
    fault.touch()
    home.command = (sys.executable, faulty.__file__)
    home.env |= microphone.env
    daemon = home.daemon(FAULT_FILE=str(fault))
    listener.wait_for("state", audio="ok")
    microphone.play(demo)
    listener.wait_for("meeting.start")

    def clock_offset():
        state = listener.wait_for("state", audio="ok")
        return datetime.fromisoformat(state["time"]).timestamp() - state["at"] - state["lag_seconds"]

    offset = min(clock_offset(), clock_offset())
    assert "WATCHDOG=1" in daemon.read_notices()
    fault.write_text("hang")
    wait_until(lambda: not listener.read(1.5))
    daemon.read_notices()
    time.sleep(2)
    assert "WATCHDOG=1" not in daemon.read_notices()

    fault.write_text("")
    wait_until(lambda: "WATCHDOG=1" in daemon.read_notices())
    wait_until(lambda: listener.wait_for("state")["lag_seconds"] < 0.2)
    assert listener.events[-1]["dropped_seconds"] > 3
    assert min(clock_offset(), clock_offset()) == pytest.approx(offset, abs=0.5)
    assert daemon.log.count("audio was dropped") == 1

    fault.write_text("die")
    assert daemon.process.wait(30) == 1
    assert "the worker was made to fail" in daemon.log
    assert "array(" not in daemon.log


def test_a_pause_ends_no_meeting_and_sigint_sends_the_last_events(home, listener, demo_path):
    home.config.write_text("meeting_silence_seconds = 3\n")
    daemon, control = home.daemon("--input", demo_path), ControlClient(home.control_socket)
    first = listener.wait_for("speaker.floor")["meeting"]
    control.do(Pause())
    control.do(Pause())
    paused = listener.wait_for("state", audio="paused")
    wait_until(lambda: listener.wait_for("state", audio="paused", meeting=first)["at"] > paused["at"] + 4)
    control.do(Resume())
    listener.wait_for("state", audio="ok", meeting=first)

    limits = Path(f"/proc/{daemon.process.pid}/limits").read_text()
    assert "Max core file size 0 0 bytes" in " ".join(limits.split())
    daemon.read_notices()
    assert daemon.stop(signal.SIGINT) == 0
    listener.wait_for("meeting.end", reason="shutdown")
    listener.wait_for("state", stopping=True, meeting=None)
    assert "STOPPING=1" in daemon.read_notices()
    assert not home.control_socket.exists()


def test_with_bad_model_files_it_plays_its_input_on_the_built_in_ones(home, listener, demo):
    models = home.folder / "models"
    models.mkdir()
    (models / "voice.onnx").write_bytes(b"<html>Sign in to the guest network</html>")
    (models / "reference.npz").write_bytes(b"PK\3\4")
    sound = write_wav(home.folder / "short.wav", demo[: 4 * 16_000])
    daemon = home.daemon("--models", models, "--input", sound)
    problems = " ".join(listener.wait_for("state")["problems"])
    for name in ("voice.onnx", "reference.npz"):
        assert name in problems
        assert name in daemon.log
    assert "talkstick models" in problems
    assert f"models={listener.events[-1]['models']}" in daemon.log.splitlines()[0]

    end = listener.wait_for("meeting.end", reason="input")
    assert any(label["speakers"] for label in listener.of("speaker.label"))
    assert 2 < end["seconds"] <= 4
    assert daemon.process.wait(30) == 0


def test_a_daemon_on_a_microphone_does_not_load_ffmpeg(home):
    daemon = home.daemon()
    libraries = Path(f"/proc/{daemon.process.pid}/maps").read_text()
    assert "llvmlite" in libraries
    assert "libavcodec" not in libraries
