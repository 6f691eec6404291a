"""`talkstick doctor`, against the virtual microphone and the real daemon."""

import os
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from talkstick import settings
from talkstick.doctor import boot, checks, ports, sound
from talkstick.errors import DeviceError
from talkstick_protocol import State
from tests.support.daemon import free_port
from tests.support.microphone import VirtualMicrophone

TIME = np.arange(16_000 * 120) / 16_000
TONE = np.sin(2 * np.pi * 200 * TIME).astype(np.float32)


def doctor(home, **env):
    """The exit code, and each subject's lines."""
    result = home.run("doctor", TALKSTICK_DISPLAY_PORT="0", **env)
    assert not result.stderr
    found = {}
    for verdict, subject, text in re.findall(
        r"^(\w+) +(.+?)  +(.*(?:\n +-> .*)?)", result.stdout, re.MULTILINE
    ):
        assert ("->" in text) == (verdict != "ok"), "whatever is not well comes with its remedy"
        found[subject] = f"{found.get(subject, '')}{verdict} {text}"
    return result.returncode, found


def test_a_sound_machine_passes_every_check(home, microphone):
    home.env |= microphone.env
    microphone.play(TONE / 10)
    code, found = doctor(home)
    assert code == 0
    for subject in ("Config", "PortAudio", "Device", "Level", "Control socket", "Event port", "Display port"):
        assert found[subject].startswith("ok"), found
    assert "48000 Hz, 2 channel" in found["Device"]
    assert "-23 dBFS" in found["Level"]
    assert "talkstick models fetch" in found["Models"]
    assert {"Lingering", "Sound access"} <= found.keys()


def test_an_array_that_arrives_as_three_channels_gets_its_remedy(home):
    with VirtualMicrophone(positions="FL,FR,LFE") as microphone:
        home.env |= microphone.env
        microphone.behave_like_a_desktop()
        name = "alsa_input.usb-SEEED_ReSpeaker-00.analog-surround-21"
        microphone.add_input(name, "ReSpeaker")
        code, found = doctor(home, TALKSTICK_DEVICE="ReSpeaker", TALKSTICK_GEOMETRY="respeaker-usb")
    assert "pactl set-card-profile alsa_card.usb-SEEED_ReSpeaker-00 pro-audio" in found["Profile"]
    assert (code != 0, found["Direction"].split()[0]) == (True, "FAIL")


def test_each_of_several_faults_is_named(home, microphone):
    home.env |= microphone.env
    microphone.play((3 * TONE).clip(-1, 1))
    (home.folder / "voice.onnx").write_bytes(b"half a download")
    (home.folder / "people").write_bytes(b"not a database" * 100)
    with socket.create_server(("127.0.0.1", int(home.endpoint.rpartition(":")[2]))):
        code, found = doctor(
            home, TALKSTICK_MODELS=str(home.folder), TALKSTICK_PEOPLE=f"{home.folder}/people"
        )
    assert code == DeviceError.exit_code
    assert re.match(r"(?s)FAIL The sound clips.*Lower the input gain", found["Level"])
    assert re.match(r"FAIL .*voice\.onnx", found["Models"])
    assert found["People"].startswith("FAIL")
    assert re.match(r"(?s)FAIL .*in use.*Change `bind`", found["Event port"])


def test_a_misspelt_key_is_named_with_the_right_one(home):
    home.config.write_text('devise = "Jabra"\n')
    code, found = doctor(home)
    assert code == 2
    assert re.match(r"FAIL .*did you mean 'device'", found["Config"])


def test_a_missing_portaudio_names_its_package_and_the_other_checks_go_on(home):
    (home.folder / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    code, found = doctor(home, PYTHONPATH=str(home.folder))
    assert code == DeviceError.exit_code
    assert re.match(r"FAIL .*libportaudio2", found["PortAudio"])
    assert found["Event port"].startswith("ok")


def test_a_frozen_sound_server_is_reported_and_does_not_hang_it(home, microphone):
    home.env |= microphone.env
    microphone.freeze()
    code, found = doctor(home)
    assert code == DeviceError.exit_code
    assert re.match(r"(?s)FAIL .*does not answer.*restart the sound server", found["Device"])


def test_a_running_daemon_is_asked_and_its_pause_is_respected(home):
    daemon = home.daemon()
    code, found = doctor(home)
    assert code == DeviceError.exit_code
    assert found["Daemon"].startswith("ok")
    assert re.match(r"(?s)FAIL The daemon hears nothing.*talkstick devices", found["Device"])
    assert found["Event port"].startswith(f"ok {home.endpoint} gives")

    assert home.run("meeting", "pause").returncode == 0
    code, found = doctor(home)
    assert (code, "Level" in found) == (0, False)
    assert "meeting resume" in found["Device"]

    daemon.stop()
    assert "meeting resume" in doctor(home)[1]["Device"]


@pytest.mark.parametrize(
    ("left", "right", "verdict", "word"),
    [
        (0.2, 0, "ok", "-17"),
        (0.001, 0.001, "note", "raise"),
        (0, 0, "FAIL", "Unmute"),
        (2, 0.01, "FAIL", "Lower"),
    ],
)
def test_the_level_is_judged_channel_by_channel(left, right, verdict, word):
    frames = (TONE[:16_000, None] * [left, right]).clip(-1, 1)
    finding = sound.judge_level(np.split(frames, 20))
    assert finding.verdict == verdict
    assert word in f"{finding.text} {finding.remedy}"


def test_a_device_that_the_daemon_has_to_itself_is_no_fault(home, monkeypatch):
    def busy(*_):
        raise DeviceError("busy")

    library = type("", (), {"get_portaudio_version": lambda: (0, "19")})
    monkeypatch.setattr(sound.portaudio, "library", lambda: library)
    monkeypatch.setattr(sound.microphone, "look_for", busy)
    daemon = State.model_construct(audio="ok", device="Jabra", level_db=-40.0)
    _, device, level, *_ = sound.check(settings.load(home.config), daemon)
    assert (device.verdict, level.verdict) == ("ok", "note")
    assert "-40 dBFS" in level.text


@pytest.mark.parametrize(("page", "verdict"), [(b"<title>Talkstick</title>", "ok"), (b"a printer", "note")])
def test_the_display_is_told_from_another_program_on_its_port(home, page, verdict):
    class Page(BaseHTTPRequestHandler):
        def do_GET(self):
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + page)

    with HTTPServer(("127.0.0.1", free_port()), Page) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        loaded = settings.load(home.config, bind=home.endpoint, display_port=server.server_port)
        *_, display = ports.check(loaded, None, system_unit=True)
    assert display.verdict == verdict


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def enable(units, target):
    (units / f"{target}.wants").mkdir()
    (units / f"{target}.wants/talkstick.service").symlink_to(units / "talkstick.service")


def faults(machine):
    return {each.subject: each.remedy for each in boot.check(machine) if each.exit_code}


def test_a_user_unit_needs_enabling_lingering_and_the_sound_group(tmp_path):
    machine = boot.Machine("room", frozenset({"room"}), tmp_path / "units", tmp_path)
    assert not faults(machine)
    assert not boot.stopped(machine).exit_code

    touch(machine.user_units / "talkstick.service")
    assert boot.stopped(machine).exit_code
    assert faults(machine) == {
        "Service": "systemctl --user enable talkstick",
        "Lingering": "sudo loginctl enable-linger room",
        "Sound access": "sudo usermod --append --groups audio room, then reboot",
    }

    enable(machine.user_units, "default.target")
    touch(tmp_path / "var/lib/systemd/linger/room")
    assert not faults(boot.Machine("room", frozenset({"audio"}), machine.user_units, tmp_path))


def test_the_system_unit_needs_only_enabling(tmp_path):
    machine = boot.Machine("room", frozenset(), tmp_path / "units", tmp_path)
    touch(machine.system_units / "talkstick.service")
    assert faults(machine) == {"Service": "sudo systemctl enable talkstick"}
    enable(machine.system_units, "multi-user.target")
    assert not faults(machine)


def test_a_users_own_settings_that_hide_the_system_units_are_a_fault(home):
    machine = boot.Machine("room", frozenset(), home.folder / "units", home.folder)
    own, systems = settings.load(home.config), settings.load(home.config, control_group="talkstick")
    assert checks.judge_config(own, home.config, machine).verdict == "ok"
    touch(machine.system_units / "talkstick.service")
    assert checks.judge_config(own, home.config, machine).verdict == "FAIL"
    assert checks.judge_config(systems, home.config, machine).verdict == "ok"


def test_the_user_and_groups_are_those_of_the_account(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    machine = boot.Machine.here()
    with os.popen('id -un; id -nG "$(id -un)"') as answer:
        user, *groups = answer.read().split()
    assert machine == boot.Machine(user, frozenset(groups), tmp_path / "systemd/user")
