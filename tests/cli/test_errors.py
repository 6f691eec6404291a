"""Whatever a user can mend is one line, with the exit code that docs/commands.md gives."""

import socket
import sys

import pytest

NO_PORTAUDIO = """
import ctypes.util, runpy
find = ctypes.util.find_library
ctypes.util.find_library = lambda name: None if "portaudio" in name else find(name)
runpy.run_module("talkstick")
"""


def assert_refused(result, code, cause):
    assert (result.returncode, result.stdout) == (code, ""), result.stderr
    (line,) = result.stderr.splitlines()
    assert line.startswith("talkstick: ")
    assert cause in line


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("stauts", 2, "stauts"),
        ("run --devise x", 2, "--devise"),
        ("run --method best", 2, "'best'"),
        ("run --method tno", 2, "only with `talkstick file`"),
        ("run --max-speakers 0", 2, "--max-speakers"),
        ("run --device a --input b", 2, "not both"),
        ("run --config absent.toml", 2, "absent.toml: No such file"),
        ("run --input absent.wav", 3, "absent.wav: No such file"),
        ("run --input {demo} --bind 5577", 5, "not an endpoint"),
        ("run --input {demo} --bind tcp://127.0.0.1:99999", 5, "not an endpoint"),
        ("run --input {demo} --bind tcp://0.0.0.0:{port}", 5, "allow_unencrypted_network"),
        ("run --input {demo} --bind tcp://127.0.0.1:{port}", 5, "Is another daemon running?"),
        ("run --models absent", 6, "no such models folder"),
        ("file absent.wav --rttm out.rttm", 3, "absent.wav: No such file"),
        ("file config.toml --rttm out.rttm", 3, "not an audio file"),
        ("file config.toml --rttm config.toml", 3, "would overwrite the recording"),
        ("file {demo} --rttm out.rttm --csv out.rttm", 3, "would overwrite another output"),
        ("file {demo} --rttm out.rttm --events absent/out", 3, "absent/out: cannot be written"),
        ("listen --connect 5577", 5, "An endpoint looks like"),
        ("listen --key config.toml", 3, "not a key file"),
        ("bridge --connect 5577 --mqtt mqtt://127.0.0.1:{port}", 5, "An endpoint looks like"),
        ("bridge --connect ipc://a ipc://a", 2, "given 2 times"),
        ("bridge --connect ipc://a ipc://b --connect ipc://c", 2, "its own --connect"),
        ("bridge --metrics-port {port}", 5, "Address already in use"),
        ("bridge --mqtt broker", 2, "mqtt://"),
        ("status", 5, "not running"),
        ("meeting pause", 5, "not running"),
        ("meeting export out.rttm", 5, "not running"),
        ("meeting export out.pdf", 2, "--format"),
        ("meeting name 1 a\x1b[2J", 2, "control characters"),
        ("keys add ../lobby --out out.key", 2, "a client's name"),
        ("keys add lobby --out config.toml", 3, "File exists"),
        ("keys remove lobby", 2, "has no key"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_output(
    talkstick, home, demo_path, monkeypatch, arguments, code, cause
):
    # These two are for a process that is the daemon and nothing else.
    monkeypatch.setattr("talkstick.logs.detach_from_c_stderr", lambda: None)
    monkeypatch.setattr("resource.setrlimit", lambda *_: None)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = [word.format(demo=demo_path, port=taken.getsockname()[1]) for word in arguments.split()]
        assert_refused(talkstick(*words), code, cause)
    assert [path.name for path in home.folder.iterdir() if path.is_file()] == ["config.toml"]


def test_an_unknown_key_stops_the_daemon(home):
    home.config.write_text("devise = 'Jabra'\n")
    assert_refused(home.run("run"), 2, "did you mean 'device'?")


def test_devices_says_when_there_is_none(home):
    assert_refused(home.run("devices"), 4, "no input")


def test_a_broken_alsa_file_is_named_as_the_likely_cause(home):
    (home.folder / "asoundrc").write_text("pcm.!default { type")
    assert_refused(home.run("devices", ALSA_CONFIG_PATH=str(home.folder / "asoundrc")), 4, ".asoundrc")


def test_without_portaudio_one_line_names_the_package_and_files_still_work(home, demo_path):
    home.command = (sys.executable, "-c", NO_PORTAUDIO)
    assert_refused(home.run("run"), 4, "libportaudio2")
    result = home.run("file", demo_path, "--rttm", "-")
    assert (result.returncode, result.stdout[:20]) == (0, "SPEAKER conversation"), result.stderr
