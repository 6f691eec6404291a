"""`make install` and each unit under a real systemd. `make test-units` makes the image, and runs these."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

import pytest

from tests.support import senders
from tests.support.container import ACCOUNT, CLONE, Container
from tests.support.daemon import Listener, free_port, wait_until
from tests.support.microphone import write_wav

IMAGE = os.environ.get("TALKSTICK_TEST_IMAGE")
HOME = f"/home/{ACCOUNT}"
SYSTEM_SETTINGS = 'control_socket = "/run/talkstick/control.sock"\ncontrol_group = "talkstick"\n'

pytestmark = [pytest.mark.skipif(not IMAGE, reason="needs `make test-units`"), pytest.mark.timeout(900)]


@dataclass
class Room:
    """An installed room with captions and an archive, which hears a ceiling microphone on `sound_port`."""

    machine: Container
    system: bool
    endpoint: str
    sound_port: int
    display_port: int
    metrics_port: int

    def talkstick(self, arguments):
        return self.machine.run(f"talkstick {arguments}")

    def systemctl(self, arguments):
        return self.machine.run(f"{'sudo systemctl' if self.system else 'systemctl --user'} {arguments}")

    def meetings(self):
        return json.loads(self.talkstick("meeting list --json"))["meetings"]

    def log(self):
        """The daemon's lines in the journal."""
        unit = "_SYSTEMD_UNIT" if self.system else "_SYSTEMD_USER_UNIT"
        return self.machine.as_root(f"journalctl --output cat {unit}=talkstick.service").splitlines()

    def playing(self, sound):
        return senders.ffmpeg(sound, "-ac 2 " + senders.aes67(self.sound_port, 2))


@pytest.fixture(scope="module", params=["user", "system"])
def room(request, tmp_path_factory):
    system = request.param == "system"
    with Container(Path(IMAGE), tmp_path_factory.mktemp("machine") / "root") as machine:
        endpoint = f"tcp://127.0.0.1:{free_port()}"
        room = Room(machine, system, endpoint, senders.free_rtp_port(), free_port(), free_port())
        folder = "/etc/talkstick" if system else f"{HOME}/.config/talkstick"
        machine.write(
            f"{folder}/config.toml",
            f'bind = "{endpoint}"\ndevice = "ceiling.sdp"\ncaptions = true\narchive_days = 1\n'
            + f"display_port = {room.display_port}\n"
            + SYSTEM_SETTINGS * system,
        )
        senders.write_aes67_sdp(machine.path(f"{folder}/ceiling.sdp"), room.sound_port, 2)
        machine.write(f"{HOME}/.config/talkstick/bridge.env", f"ARGUMENTS=--metrics-port {room.metrics_port}")
        machine.as_root(f"chown -R {ACCOUNT}: {HOME}")
        machine.run(
            f"make install SYSTEM={'yes' if system else 'no'} DISPLAY_UNIT=yes && make install-bridge"
        )
        machine.reboot()
        yield room


@pytest.fixture
def conversation(demo, tmp_path):
    return write_wav(tmp_path / "conversation.wav", demo)


def page(port, path):
    try:
        with urlopen(f"http://127.0.0.1:{port}/{path}", timeout=5) as response:
            return response.read().decode()
    except OSError:
        return ""


def test_everything_starts_at_boot_with_nobody_logged_in(room):
    with Listener(room.endpoint) as listener:
        assert listener.wait_for("state")["captions"]
    wait_until(lambda: "<html" in page(room.display_port, ""))
    wait_until(lambda: "talkstick_room_up{" in page(room.metrics_port, "metrics"))
    assert not room.machine.as_root("loginctl list-sessions --no-legend")


def test_a_person_is_enrolled_named_captioned_and_forgotten(room, demo, conversation):
    write_wav(room.machine.path(CLONE / "ann.wav"), demo[8_000:100_000][None].repeat(3, axis=0).ravel())
    room.talkstick("enroll Ann ann.wav")
    with Listener(room.endpoint) as listener, room.playing(conversation):
        listener.wait_for("speaker.name", name="Ann")
        words = listener.wait_for("caption", final=True)["text"]
        assert "FAIL" not in room.talkstick("doctor")
    room.talkstick("meeting end")
    minutes = room.talkstick("meeting transcript")
    assert "Ann: " in minutes and words.split()[0] in minutes

    room.talkstick("people rename Ann Anna")
    room.talkstick("people forget Anna")
    assert "Ann: " not in room.talkstick("meeting transcript")
    assert words not in room.machine.as_root("journalctl")
    assert any("meeting started" in line for line in room.log())
    assert [line for line in room.log() if "[info" not in line and " audio " not in line] == []


def test_the_watchdog_replaces_a_frozen_daemon_and_its_meeting_outlasts_that_and_a_reboot(room, conversation):
    with Listener(room.endpoint) as listener:
        with room.playing(conversation):
            meeting = listener.wait_for("speaker.floor")["meeting"]
            listener.read(5)
        room.systemctl("kill --kill-whom=main --signal=STOP talkstick")
        listener.wait_for("state", 90, meeting=None)
    assert room.systemctl("show --property=NRestarts --value talkstick") == "1\n"
    room.talkstick("meeting pause")

    room.machine.reboot()
    with Listener(room.endpoint) as listener:
        listener.wait_for("state", audio="paused")
    assert meeting in [each["meeting"] for each in room.meetings()]


def test_uninstall_stops_everything_and_keeps_the_settings(room):
    room.machine.run("make uninstall")
    assert "bin/talkstick" not in room.machine.as_root("ps -e -ww -o args")
    assert room.machine.as_root("find /etc /home -path '*/talkstick/config.toml'")
