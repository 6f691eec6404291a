"""Giving a sample through the microphone: who is told, what ends it, and that nothing is stored then."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from talkstick_protocol import ControlClient, UnreachableError
from talkstick_protocol.commands import EnrollFromMicrophone, Pause, Resume, StopSample

RATE = 16_000


def test_a_sample_is_shown_starts_no_meeting_and_is_stored_only_if_nobody_objects(
    home, microphone, listener, demo
):
    home.env |= microphone.env
    home.daemon()
    control, long = ControlClient(home.control_socket), EnrollFromMicrophone(name="Maria", seconds=60)
    listener.wait_for("state", audio="ok")

    def shown():
        while not (sample := listener.wait_for("state")["sample"]):
            pass
        return sample

    with ThreadPoolExecutor(1) as client:
        for objection, reason in ((StopSample(), "stopped"), (Pause(), "paused")):
            reply = client.submit(control.ask, long)
            assert shown()["name"] == "Maria"
            assert control.ask(long).reason == "busy"
            control.do(objection)
            assert reply.result().reason == reason
            listener.wait_for("state", sample=None)
        assert control.ask(long).reason == "paused"
        control.do(Resume())
        listener.wait_for("state", audio="ok")

        hang_up = threading.Event()
        reply = client.submit(control.ask, long, hang_up)
        shown()
        hang_up.set()
        with pytest.raises(UnreachableError):
            reply.result()
        listener.wait_for("state", sample=None)
        assert control.people() == ()

        reply = client.submit(control.done, EnrollFromMicrophone(name="Maria", seconds=8))
        shown()
        microphone.play(demo[: 7 * RATE]).wait()
        assert "Maria is enrolled" in reply.result().message
    assert control.ask(long).reason == "name_taken"
    listener.wait_for("state", sample=None)
    assert not listener.of("meeting.start")


def test_another_microphone_obeys_the_pause_and_is_shown_too(home, microphone, listener):
    home.env |= microphone.env
    daemon, control = home.daemon(), ControlClient(home.control_socket)
    enroll = ("enroll", "Maria", "--device", "default", "--seconds", 60)
    process = home.spawn(*enroll, stderr=subprocess.PIPE, text=True)
    while "Speak now" not in (line := process.stderr.readline()):
        assert line
    assert control.status().sample.name == "Maria"
    control.do(Pause())
    assert "paused" in process.communicate(timeout=30)[1]
    assert (process.returncode, control.people()) == (4, ())

    daemon.stop()
    refused = home.run(*enroll)
    assert (refused.returncode, "paused" in refused.stderr, "Speak" in refused.stderr) == (4, True, False)
