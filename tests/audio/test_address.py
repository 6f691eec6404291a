import pytest

from talkstick import settings
from talkstick.audio.address import Address
from talkstick.errors import SettingsError


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("rtsp://admin:secret@10.0.0.5/audio", "rtsp://10.0.0.5/audio"),
        (" RTSP://admin:se@c:ret@10.0.0.5:554/a/b ", "rtsp://10.0.0.5:554/a/b"),
        ("http://[::1]:8000/audio.cgi?user=admin&pwd=secret", "http://[::1]:8000/audio.cgi"),
        ("rtsp://10.0.0.5/user=admin&password=secret&stream=0.sdp?", "rtsp://10.0.0.5/"),
        ("udp://@:5004", "udp://:5004"),
        ("/etc/talkstick/Ceiling.SDP", "/etc/talkstick/Ceiling.SDP"),
        ("-", "standard input"),
    ],
)
def test_an_address_is_shown_without_its_password(home, typed, shown):
    assert Address.of(typed).shown == shown
    assert "secret" not in repr((Address.of(typed), settings.load(home.config, device=typed)))


@pytest.mark.parametrize("name", ["Jabra", "hw:CARD=Array,DEV=0", "@DEFAULT_SOURCE@", "channel:2", None])
def test_a_sound_cards_name_is_no_address(name):
    assert Address.of(name) is None


@pytest.mark.parametrize("key", ["device", "far_end"])
@pytest.mark.parametrize(
    ("typed", "remedy"),
    [
        ("rtsp://admin:12/secret@10.0.0.5/audio", "%2F"),
        ("rtsp://admin:secret#1@10.0.0.5/audio", "%23"),
        ("rtsp://admin:secret/audio", "a host and a port"),
        ("rtsp:/admin:secret@10.0.0.5/audio", "should start with"),
        ("admin:secret@10.0.0.5/audio", "should start with"),
        ("\u201crtsp://admin:secret@10.0.0.5/audio\u201d", "should start with"),
        ("ftp://admin:secret@10.0.0.5/audio", "should start with"),
        ("udp://admin:secret@10.0.0.5", "should have a port"),
        ("http://admin:secret@10.0.0.5/a\r\nHost: b", "on one line"),
    ],
)
def test_a_wrong_url_is_refused_without_being_repeated(home, key, typed, remedy):
    with pytest.raises(SettingsError, match=remedy) as refusal:
        settings.load(home.config, **{key: typed})
    assert "secret" not in str(refusal.value)


def test_one_stream_cannot_be_both_the_room_and_the_far_end(home):
    with pytest.raises(SettingsError, match="standard input cannot be both"):
        settings.load(home.config, device="-", far_end="-")


def test_relative_paths_start_at_the_configuration_file(home):
    home.config.write_text('device = "room.sdp"\nfar_end = "rtsp://a/b.sdp"\nrecogniser = "whisper:./base"\n')
    loaded = settings.load(home.config)
    assert (loaded.device, loaded.far_end) == (f"{home.folder}/room.sdp", "rtsp://a/b.sdp")
    assert loaded.recogniser == f"whisper:{home.folder}/base"
