"""A recording's sound is where a player has it, and whatever is odd about the file is said."""

import struct
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile
from structlog.testing import capture_logs

from talkstick.audio.files import read_all
from talkstick.audio.recording import read
from talkstick.errors import FileError, SettingsError

RATE = 48_000
FORMATS = {
    "mp3": "libmp3lame",
    "aac": "aac",
    "m4a": "aac",
    "ts": "aac",
    "flac": "flac",
    "opus": "libopus",
    "webm": "libopus",
    "wav": "pcm_s16le",
}


def sound(seconds, *beeps):
    """Hiss, with a beep of half a second from each of these times."""
    samples = np.random.default_rng(0).normal(0, 0.01, seconds * RATE)
    for start in beeps:
        samples[start * RATE :][: RATE // 2] += 0.5 * np.sin(np.arange(RATE // 2) / 10)
    return samples.astype(np.float32)


def write(path, *tracks, picture_seconds=0, codec=None):
    """Each track is {start in seconds: samples}."""
    with av.open(str(path), "w") as container:
        streams = [
            container.add_stream(codec or FORMATS[path.suffix[1:]], RATE, layout="mono") for _ in tracks
        ]
        packets = []
        if picture_seconds:
            picture = container.add_stream("mpeg4", 1, width=16, height=16)
            for second in range(picture_seconds):
                frame = av.VideoFrame(16, 16, "yuv420p")
                frame.pts = second
                packets += picture.encode(frame)
        for stream, track in zip(streams, tracks, strict=True):
            for start, samples in track.items():
                for at in range(0, len(samples), 960):
                    frame = av.AudioFrame.from_ndarray(samples[None, at : at + 960], "flt", "mono")
                    frame.sample_rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), start * RATE + at
                    packets += stream.encode(frame)
            packets += stream.encode(None)
        container.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return path


def heard(path, **choices):
    """[frames, channels] with the far end last, and the warnings."""
    blocks = []
    with capture_logs() as logs:
        for each in read(path, **choices):
            block = each.samples if each.far is None else np.column_stack([each.samples, each.far])
            blocks += [np.zeros((each.gap, block.shape[1])), block]
    return np.concatenate(blocks), " ".join(entry["event"] for entry in logs)


def beeps(samples):
    loud = np.flatnonzero(np.abs(samples) > 0.3) / 16_000
    return pytest.approx(list(loud[np.diff(loud, prepend=-1) > 0.4]), abs=0.06)


@pytest.mark.parametrize("suffix", FORMATS)
def test_a_whole_file_has_nothing_odd(tmp_path, suffix):
    samples, warnings = heard(write(tmp_path / f"a.{suffix}", {0: sound(6, 1, 5)}))
    assert (beeps(samples), warnings) == ([1, 5], "")


def test_a_hole_in_the_timestamps_is_kept_and_costs_nothing(tmp_path):
    path = write(tmp_path / "gap.webm", {0: sound(3, 1), 11: sound(3, 1), 7200: sound(2, 1)})
    assert sum(len(each.samples) for each in read(path)) < 11 * 16_000
    assert sum(each.gap + len(each.samples) for each in read(path)) == pytest.approx(7202 * 16_000, abs=800)
    assert beeps(read_all(path, max_seconds=20)) == [1, 12]


def test_sound_that_starts_after_the_picture_starts_late(tmp_path):
    samples, warnings = heard(write(tmp_path / "a.mkv", {4: sound(3, 1)}, picture_seconds=7, codec="flac"))
    assert (beeps(samples), warnings) == ([5], "")


def test_a_late_start_and_holes_are_listed(tmp_path):
    path = write(tmp_path / "a.mkv", {4: sound(3), 11: sound(3)}, picture_seconds=7, codec="pcm_s16le")
    holes = []
    heard(path, holes=holes)
    assert np.array(holes) == pytest.approx(np.array([(0, 4), (7, 11)]), abs=0.01)


def test_tracks_are_further_channels_whenever_they_start_and_end(tmp_path):
    path = write(tmp_path / "a.mkv", {0: sound(50, 1, 48)}, {2: sound(3, 1)}, {45: sound(7, 6)}, codec="flac")
    assert [beeps(channel) for channel in heard(path)[0].T] == [[1, 48], [3], [51]]
    assert [beeps(channel) for channel in heard(path, track=2)[0].T] == [[3]]
    assert [beeps(channel) for channel in heard(path, channels=(3,), far_end="channel:1")[0].T] == [
        [51],
        [1, 48],
    ]


def test_a_second_recording_is_the_far_end_even_if_it_is_longer(tmp_path):
    room, call = write(tmp_path / "a.wav", {0: sound(3, 1)}), write(tmp_path / "b.opus", {0: sound(6, 2, 5)})
    assert [beeps(channel) for channel in heard(room, far_end=str(call))[0].T] == [[1], [2, 5]]


@pytest.mark.parametrize("suffix", [each for each in FORMATS if each not in ("wav", "aac")])
@pytest.mark.parametrize("junk", [bytes, np.random.default_rng(0).bytes], ids=["zeros", "noise"])
def test_damage_does_not_shorten_the_clock(tmp_path, suffix, junk):
    path = write(tmp_path / f"a.{suffix}", {0: sound(20, 1, 18)})
    data = path.read_bytes()
    start, size = len(data) * 2 // 5, len(data) // 20
    path.write_bytes(data[:start] + junk(size) + data[start + size :])
    samples, warnings = heard(path)
    assert beeps(samples[17 * 16_000 :]) == [1]
    assert "taken as silence" in warnings


@pytest.mark.parametrize("suffix", ["mp3", "flac", "webm", "wav"])
def test_a_cut_off_file_is_called_so(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", {0: sound(9, 1)})
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    samples, warnings = heard(path)
    assert (beeps(samples), "cut off" in warnings) == ([1], True)


@pytest.mark.parametrize("suffix", ["mp3", "opus", "ts"])
def test_files_that_were_joined_follow_each_other(tmp_path, suffix):
    path = write(tmp_path / f"a.{suffix}", {0: sound(3, 1)})
    cover = b"ID3\3\0\0\0\2\0\0" + np.random.default_rng(0).bytes(1 << 15) if suffix == "mp3" else b""
    path.write_bytes(
        path.read_bytes() + cover + write(tmp_path / f"b.{suffix}", {0: sound(3, 1)}).read_bytes()
    )
    assert beeps(heard(path)[0]).expected == pytest.approx([1, 4], abs=0.15)


@pytest.mark.parametrize("rates", [(48_000, 16_000, 48_000), (16_000, 44_100, 8_000)])
@pytest.mark.parametrize(
    "output", ["aac -f adts", "libvorbis -f ogg", "flac -f ogg", "libmp3lame -f mp3", "aac -f mpegts"]
)
def test_a_change_of_sample_rate_loses_no_time(tmp_path, output, rates):
    soundfile.write(tmp_path / "part.wav", sound(3, 1), RATE)
    with (tmp_path / "joined").open("wb") as joined:
        for rate in rates:
            command = f"ffmpeg -v error -i part.wav -ar {rate} -c:a {output} -"
            subprocess.run(command.split(), cwd=tmp_path, stdout=joined, check=True)
    samples, warnings = heard(tmp_path / "joined")
    # Each encoder pads its part by up to two frames.
    assert beeps(samples).expected == pytest.approx([1, 4, 7], abs=0.3)
    assert np.count_nonzero(np.abs(samples) > 0.25) / 16_000 == pytest.approx(3 * 0.5 * 2 / 3, rel=0.05)
    assert "silence" not in warnings


def test_a_damaged_link_of_a_chained_file_is_reported_and_the_rest_is_read(tmp_path):
    link = write(tmp_path / "a.opus", {0: sound(3, 1)}).read_bytes()
    (tmp_path / "b.opus").write_bytes(link + link[:14] + b"OggS" * 99 + link)
    samples, warnings = heard(tmp_path / "b.opus")
    assert (beeps(samples), "damaged" in warnings) == ([1, 4], True)


@pytest.mark.parametrize(("subtype", "channels"), [("PCM_U8", 1), ("PCM_24", 3), ("FLOAT", 2), ("ALAW", 1)])
def test_a_wav_of_any_width_is_whole_or_runs_on(tmp_path, subtype, channels):
    soundfile.write(path := tmp_path / "a.wav", np.tile(sound(2)[1:, None], channels), RATE, subtype)
    assert heard(path)[1] == ""
    path.write_bytes(path.read_bytes() + path.read_bytes()[-24_000:])
    assert "longer than its header says" in heard(path)[1]


@pytest.mark.parametrize("stated_seconds", [0, 2])
def test_a_wav_that_is_longer_than_its_header_says_is_read_whole(tmp_path, stated_seconds):
    soundfile.write(path := tmp_path / "a.wav", sound(6, 1, 5), RATE)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 4, 36 + stated_seconds * 2 * RATE)
    struct.pack_into("<I", data, 40, stated_seconds * 2 * RATE)
    path.write_bytes(data)
    samples, warnings = heard(path)
    assert (beeps(samples), "longer than its header says" in warnings) == ([1, 5], True)


def test_notes_after_a_wavs_sound_are_no_sound(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", sound(2), RATE)
    path.write_bytes(path.read_bytes() + b"iXML" + struct.pack("<I", 96_000) + b"<note/> " * 12_000)
    samples, warnings = heard(path)
    assert (len(samples), warnings) == (32_000, "")


@pytest.mark.parametrize(
    ("count", "choices", "error", "cause"),
    [
        (65, {}, FileError, "has 65 channels"),
        (33, {}, SettingsError, "has 33 channels, and at most 32 .*--channels"),
        (2, {"channels": (2, 3)}, SettingsError, "has 2 channel.*no channel 3"),
        (2, {"far_end": "channel:4"}, SettingsError, "no channel 4"),
        (1, {"far_end": "channel:1"}, SettingsError, "both the room and the far end"),
        (2, {"track": 2}, SettingsError, "has 1 sound track.*no track 2"),
        (2, {"far_end": "absent.wav"}, FileError, "absent.wav: No such file"),
    ],
)
def test_what_is_not_there_or_too_much_is_refused(tmp_path, count, choices, error, cause):
    soundfile.write(tmp_path / "a.wav", np.zeros((1600, count)), 16_000)
    with pytest.raises(error, match=cause):
        heard(tmp_path / "a.wav", **choices)


@pytest.mark.parametrize(("count", "chosen"), [(3, None), (6, None), (8, None), (32, None), (64, (2, 64))])
def test_channels_come_unmixed_and_in_order(tmp_path, count, chosen):
    soundfile.write(tmp_path / "a.wav", np.tile(np.arange(1, count + 1) / 128, (1600, 1)), 16_000)
    assert list(heard(tmp_path / "a.wav", channels=chosen)[0][800] * 128) == list(
        chosen or range(1, count + 1)
    )
