"""What happens to microphones, against the real daemon and both real sound servers."""

import re
import time
from datetime import datetime

import pytest

from talkstick_protocol import ControlClient
from tests.support.microphone import LOUDSPEAKER

ATTEMPTS = 4


def seconds_until(listener, action, **state):
    """From the end of `action` to the daemon's own time on the first `state` that shows it."""
    listener.read(0.05)
    action()
    done = time.time()
    return datetime.fromisoformat(listener.wait_for("state", **state)["time"]).timestamp() - done


def assert_prompt(listener, fault, audio, cure):
    """Shown within 2 s and over within 3 s of the cure. A busy machine gets further attempts."""
    for _ in range(ATTEMPTS):
        shown, over = seconds_until(listener, fault, audio=audio), seconds_until(listener, cure, audio="ok")
        if shown < 2 and over < 3:
            return
    pytest.fail(f"{audio} was shown after {shown:.1f} s, and over {over:.1f} s after the cure")


def assert_clock_kept_time(states):
    drift = [datetime.fromisoformat(state["time"]).timestamp() - state["at"] for state in states]
    assert min(drift[-2:]) == pytest.approx(min(drift[:2]), abs=0.5)


def test_it_waits_for_a_microphone_that_is_absent_or_muted(home, desktop, listener, hiss):
    desktop.stop()
    daemon = home.daemon()
    assert "no microphone" in listener.wait_for("state", audio="missing")["audio_problem"]
    status = home.run("status")
    assert (status.returncode, "missing. There is no microphone" in status.stdout) == (4, True)
    listener.wait_for("state", audio="missing")
    listener.wait_for("state", audio="missing")
    assert daemon.log.count("audio missing") == 1

    desktop.start()
    listener.wait_for("state", audio="ok")
    assert ["float32le 2ch 48000Hz" in line for line in desktop.recordings()] == [True]

    desktop.pactl("set-source-mute", desktop.source, "1")
    desktop.play(hiss)
    assert "muted" in listener.wait_for("state", audio="silent")["audio_problem"]
    assert home.run("status").returncode == 7
    desktop.pactl("set-source-mute", desktop.source, "0")
    listener.wait_for("state", audio="ok")
    assert daemon.log.count("audio silent") == 1
    assert "ALSA" not in daemon.log


def test_it_waits_while_another_program_has_the_device(home, microphone, listener):
    home.env |= microphone.env
    home.daemon()
    listener.wait_for("state", audio="ok")
    # This is how PulseAudio steps aside for a program that wants the device to itself.
    microphone.pactl("suspend-sink", "virtual_mic", "1")
    assert "another program" in listener.wait_for("state", audio="stalled")["audio_problem"]
    microphone.pactl("suspend-sink", "virtual_mic", "0")
    listener.wait_for("state", audio="ok")


def test_a_named_microphone_is_found_again_and_no_other_stands_in(home, desktop, listener, hiss):
    desktop.play(hiss)
    desktop.add_input("usb", "Jabra Speak Küche")
    assert re.search(r"Jabra Speak Küche +48000 Hz +2 +sound server +usb", home.run("devices").stdout)
    home.daemon("--device", "jabra")
    listener.wait_for("state", audio="ok")
    desktop.add_input("headset", "Jabra Evolve")

    assert_prompt(
        listener,
        lambda: desktop.remove("usb"),
        "missing",
        lambda: desktop.add_input("usb", "Jabra Speak Küche"),
    )
    assert {state["device"] for state in listener.of("state")} - {None} == {"Jabra Speak Küche"}


@pytest.mark.parametrize("options", [(), ("--device", "default")], ids=["unset", "named-default"])
def test_the_loudspeaker_does_not_stand_in_for_the_default_microphone(home, desktop, listener, demo, options):
    home.daemon(*options)
    device = listener.wait_for("state", audio="ok")["device"]
    desktop.play_call(demo)
    desktop.unplug()
    while "the default input is" not in listener.wait_for("state", audio="missing")["audio_problem"]:
        pass
    assert desktop.pactl("get-default-source").strip() == f"{LOUDSPEAKER}.monitor"
    assert {state["audio"] for state in listener.read(2)} == {"missing"}
    assert not desktop.recordings()
    desktop.plug()
    listener.wait_for("state", audio="ok", device=device)
    assert {state["device"] for state in listener.of("state")} - {None} == {device}
    assert not listener.of("meeting.start")


def test_without_pactl_the_default_input_is_not_trusted(home, desktop, listener):
    home.daemon(PATH="/sbin")  # where ldconfig is, which finds PortAudio
    assert "pulseaudio-utils" in listener.wait_for("state", audio="missing")["audio_problem"]
    assert not desktop.recordings()


def test_it_follows_the_default_input(home, desktop, listener):
    home.daemon()
    listener.wait_for("state", audio="ok")
    desktop.add_input("headset", "Jabra Evolve")
    desktop.pactl("set-default-source", "headset")
    listener.wait_for("state", device="Jabra Evolve")
    assert len(desktop.recordings()) == 1


def test_a_frozen_sound_server_holds_nothing_up(home, desktop, listener, demo):
    desktop.freeze()
    daemon = home.daemon()
    listener.wait_for("state", audio="stalled")
    desktop.thaw()
    listener.wait_for("state", audio="ok")
    desktop.play(demo)
    meeting = listener.wait_for("meeting.start")["meeting"]
    before = [listener.wait_for("state", audio="ok") for _ in range(2)]

    assert_prompt(listener, desktop.freeze, "stalled", desktop.thaw)
    assert_clock_kept_time(before + [listener.wait_for("state", meeting=meeting) for _ in range(2)])
    assert ControlClient(home.control_socket).status().dropped_seconds > 0.5

    desktop.freeze()
    listener.wait_for("state", audio="stalled")
    assert daemon.stop(seconds=5) == 0
    listener.wait_for("meeting.end", meeting=meeting, reason="shutdown")


@pytest.fixture
def headset(sound_server):
    with sound_server(rate=16_000, channels=1) as microphone:
        yield microphone


def test_a_pause_closes_the_microphone_and_outlasts_a_power_cut(home, headset, listener):
    def recording():
        return headset.pactl("list", "short", "source-outputs")

    home.env |= headset.env
    daemon = home.daemon()
    instance = listener.wait_for("state", audio="ok")["instance"]
    assert "1ch 16000Hz" in recording()
    assert home.run("meeting", "pause").returncode == 0
    assert not recording()
    listener.wait_for("state", audio="paused")

    daemon.process.kill()
    daemon.process.wait()
    home.daemon()
    while (state := listener.wait_for("state"))["instance"] == instance:
        pass
    assert (state["audio"], recording()) == ("paused", "")
    assert home.run("status").returncode == 0
    assert home.run("meeting", "resume").returncode == 0
    listener.wait_for("state", audio="ok")
    assert not (home.folder / "state/talkstick/paused").exists()
