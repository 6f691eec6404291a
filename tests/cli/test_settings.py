import os
import re
from pathlib import Path

import pytest

from talkstick import settings
from talkstick.errors import SettingsError
from talkstick.settings import Settings

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def config(tmp_path, monkeypatch):
    """The user's own file, at its default place."""
    for name in [name for name in os.environ if name.startswith(("TALKSTICK_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    path = tmp_path / ".config/talkstick/config.toml"
    path.parent.mkdir(parents=True)
    path.touch()
    return path


def test_flags_come_before_variables_and_variables_before_the_file(config, monkeypatch):
    config.write_text('room = "file"\ndevice = "file"\nmax_speakers = 3\n')
    monkeypatch.setenv("TALKSTICK_ROOM", "variable")
    monkeypatch.setenv("TALKSTICK_DEVICE", "variable")
    loaded = settings.load(room="flag", device=None)
    assert (loaded.room, loaded.device, loaded.max_speakers) == ("flag", "variable", 3)


def test_the_defaults_are_private_and_follow_xdg(config, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    loaded = settings.load()
    assert (loaded.bind, loaded.allow_unencrypted_network) == ("tcp://127.0.0.1:5577", False)
    assert loaded.models == tmp_path / "data/talkstick/models"
    assert loaded.control_socket.parent in (loaded.state, Path(f"/run/user/{os.getuid()}/talkstick"))


def test_paths_start_at_the_file_or_at_home(config, tmp_path):
    config.write_text('models = "nets"\nkeys = "~/keys"\n')
    loaded = settings.load()
    assert (loaded.models, loaded.keys) == (config.parent / "nets", tmp_path / "keys")


def test_a_file_from_notepad_reads_the_same(config):
    config.write_bytes('\ufeff# Räume\r\nroom = "Küche"  \r\n\r\nmax_speakers = "4"'.encode())
    loaded = settings.load()
    assert (loaded.room, loaded.max_speakers) == ("Küche", 4)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"max-speaker = 3", "unknown key 'max-speaker'; did you mean 'max_speakers'"),
        (b'Device = "x"', "did you mean 'device'"),
        (b'[talkstick]\nroom = "x"', "unknown section 'talkstick'"),
        (b"\nroom = Boardroom", "not valid TOML.*line 2"),
        (b"max_speakers = 0", "max_speakers: .*greater than or equal to 1"),
        (b"max_speakers = true", "max_speakers: cannot be true"),
        (b"meeting_silence_seconds = nan", "meeting_silence_seconds: .*finite"),
        (b'method = "best"', "method: .*'kwon'"),
        (b'models = ""', "models: '' is not a path"),
        (b'state = "a\\u0000"', "state: .* is not a path"),
        ('room = "x"'.encode("utf-16"), "save it as UTF-8"),
        pytest.param(b"room = " + b"[" * 30_000, "not valid TOML", id="deep"),
        pytest.param(b"#" * 70_000, "larger than", id="large"),
    ],
)
def test_a_wrong_file_is_refused_with_its_place_and_cause(config, content, cause):
    config.write_bytes(content)
    with pytest.raises(SettingsError, match=rf"config\.toml: .*{cause}"):
        settings.load()


def test_a_wrong_flag_or_variable_is_named(config, monkeypatch):
    with pytest.raises(SettingsError, match=r"^--max-speakers: "):
        settings.load(max_speakers=0)
    monkeypatch.setenv("TALKSTICK_MAX_SPEAKERS", "many")
    with pytest.raises(SettingsError, match=r"^TALKSTICK_MAX_SPEAKERS: .*'many'"):
        settings.load()


def test_every_key_is_documented():
    documented = re.findall(r"^\| `(\w+)` \|", (DOCS / "configuration.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(Settings.model_fields)


@pytest.mark.parametrize(
    ("key", "typed", "meant"),
    [
        ("raw", " S16LE : 48000 : 2 ", "s16le:48000:2"),
        ("raw", "Off", None),
        ("geometry", "off", None),
        ("recogniser", "Whisper: /opt/Models/base", "whisper:/opt/Models/base"),
        ("display_origins", "HTTPS://Panel.Example.org:443/", ["https://panel.example.org"]),
        ("display_origins", "http://a:8080, http://[::1]:80", ["http://a:8080", "http://[::1]"]),
    ],
)
def test_a_value_is_taken_in_the_spellings_that_people_use(config, key, typed, meant):
    assert getattr(settings.load(**{key: typed}), key) == meant


@pytest.mark.parametrize(
    ("key", "typed", "remedy"),
    [
        ("raw", "s16le", "FORMAT:RATE:CHANNELS"),
        ("raw", "mp3:48000:2", "one of s16le"),
        ("raw", "s16le:48:2", "a rate from"),
        ("raw", "s16le:48000:0", "channels"),
        ("recogniser", "whisper", "whisper:NAME"),
        ("display_origins", "*", "https://panel.example.org"),
        ("display_origins", "https://a.example/page", "https://panel.example.org"),
        ("display_origins", "https://a.example;script-src", "https://panel.example.org"),
    ],
)
def test_a_value_of_the_wrong_shape_is_refused_with_the_right_one(config, key, typed, remedy):
    with pytest.raises(SettingsError, match=remedy):
        settings.load(**{key: typed})
