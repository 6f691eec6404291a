"""One meeting, saved in the ways that users have it, and read as `talkstick file` reads it."""

import math

import av
import numpy as np
import pytest
import soundfile
import soxr
from scipy.ndimage import maximum_filter1d

from bench.corpus import Recording
from bench.simulation import acoustics, scenes
from bench.simulation.script import Script
from bench.simulation.voices import FRAME_SAMPLES, frame_levels
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import FileError
from talkstick.formats.rttm import read_rttm
from talkstick_protocol import SpeakerLabel
from tests.scenarios.outcome import FINAL, LIVE, assert_told_apart, hear

ABOUT_THE_SAME_POINTS = 5
LULL_SECONDS = 2
GATE_HOLD_FRAMES = 15


def save(path, sound, rate=SAMPLE_RATE, subtype="PCM_16"):
    soundfile.write(path, soxr.resample(sound, SAMPLE_RATE, rate).clip(-1, 1), rate, subtype)
    return path


def encode(path, sound, rate, codec, bit_rate, *, video=False):
    with av.open(str(path), "w") as container:
        if video:
            pictures = container.add_stream("mpeg4", rate=1, width=64, height=48)
        stream = container.add_stream(codec, rate=rate, layout="mono", bit_rate=bit_rate)
        if video:
            black = av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))
            container.mux([*pictures.encode(black), *pictures.encode()])
        frame = av.AudioFrame.from_ndarray(soxr.resample(sound, SAMPLE_RATE, rate)[None], "fltp", "mono")
        frame.sample_rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


@pytest.fixture(scope="session")
def people(cast):
    return cast("MFM")


@pytest.fixture(scope="session")
def script(size, people):
    script = Script()
    for seconds in size(full=(6, 3, 8, 2, 5, 4, 7), built_in=(6, 3, 6, 4), networks=(6, 3, 6, 4)):
        for voice in people:
            script.say(voice, seconds, gap=LULL_SECONDS if len(script.turns) == len(people) else 0.4)
    return script


@pytest.fixture(scope="session")
def sound(script):
    return scenes.in_room(script)


@pytest.fixture(scope="session")
def diarize(system, script):
    def diarize(path):
        outcome = hear(system, [read_all(path)], script.turns)
        assert all(0 <= each.confidence <= 1 for each in outcome.events if isinstance(each, SpeakerLabel))
        assert all(math.isfinite(getattr(each, "start", each.at)) for each in outcome.events)
        return outcome

    return diarize


@pytest.fixture(scope="session")
def plain(diarize, sound, tmp_path_factory):
    """The result for mono 16-bit WAV at 16 kHz."""
    return diarize(save(tmp_path_factory.mktemp("plain") / "meeting.wav", sound))


def assert_about_the_same(outcome, plain):
    assert plain.der(FINAL) < 50, "two wrong results would also be the same"
    assert [outcome.der(LIVE), outcome.der(FINAL)] == pytest.approx(
        [plain.der(LIVE), plain.der(FINAL)], abs=ABOUT_THE_SAME_POINTS
    )


def test_the_plain_file_tells_the_people_apart(plain, people):
    assert_told_apart(plain, people)


FORMATS = {
    "44k-24-bit.flac": lambda path, sound: save(path, sound, 44_100, "PCM_24"),
    "48k-float.wav": lambda path, sound: save(path, sound, 48_000, "FLOAT"),
    "44k.mp3": lambda path, sound: encode(path, sound, 44_100, "libmp3lame", 64_000),
    "48k.opus": lambda path, sound: encode(path, sound, 48_000, "libopus", 32_000),
    "16k.m4a": lambda path, sound: encode(path, sound, 16_000, "aac", 48_000),
    "48k-video.mp4": lambda path, sound: encode(path, sound, 48_000, "aac", 96_000, video=True),
}


@pytest.mark.parametrize("name", FORMATS)
def test_rate_depth_and_format_do_not_matter(diarize, sound, plain, tmp_path, name):
    assert_about_the_same(diarize(FORMATS[name](tmp_path / name, sound)), plain)


@pytest.mark.parametrize("rate", [8_000, 48_000])
def test_telephone_sound_still_tells_people_apart(diarize, sound, people, tmp_path, rate):
    outcome = diarize(save(tmp_path / "call.wav", acoustics.telephone_band(sound), rate))
    assert_told_apart(outcome, people)
    assert len(outcome.roster) == len(people)


def gated(sound, script):
    """Digital zero wherever the sound is within 6 dB of the room's noise, between words too."""
    levels = frame_levels(sound)
    threshold = 20 * np.log10(acoustics.SPEECH_RMS) - scenes.SNR_DB + 6
    is_open = maximum_filter1d(levels > threshold, GATE_HOLD_FRAMES).repeat(FRAME_SAMPLES)
    assert not is_open.all()
    return sound[: len(is_open)] * is_open


def muted(sound, script):
    """Digital zero before the first word, and through the lull."""
    sound, turns = sound.copy(), script.turns
    for start, end in (0, turns[0].start), (turns[2].end, turns[3].start):
        sound[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)] = 0
    return sound


def six_channels(sound, script):
    """A small array: each capsule has its own gain, delay and noise."""
    rng = np.random.default_rng(0)
    capsules = [rng.uniform(0.6, 1.2) * np.roll(sound, delay) for delay in (0, 1, 0, 2, 1, 1)]
    return np.column_stack(capsules) + rng.normal(0, 3e-4, (len(sound), 6))


CONDITIONS = {
    "25 dB lower": lambda sound, _: sound * 10 ** (-25 / 20),
    "10 dB higher": lambda sound, _: sound * 10 ** (10 / 20),
    "DC offset": lambda sound, _: sound + 0.2,
    "noise gate": gated,
    "mute": muted,
    "dead channel": lambda sound, _: np.column_stack([np.zeros_like(sound), sound]),
    "inverted channel": lambda sound, _: np.column_stack([sound, -sound]),
    "six channels": six_channels,
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_level_and_wiring_do_not_matter(diarize, sound, script, plain, tmp_path, name):
    assert_about_the_same(diarize(save(tmp_path / "meeting.wav", CONDITIONS[name](sound, script))), plain)


def test_a_cut_off_file_with_an_awkward_name_gives_valid_rttm(system, home, demo, demo_path, tmp_path):
    (tmp_path / "Büro 2").mkdir()
    audio = save(tmp_path / "Büro 2" / "réunion du 3 mai.flac", demo[: 24 * SAMPLE_RATE])
    audio.write_bytes(audio.read_bytes()[: audio.stat().st_size * 2 // 3])
    result = home.run("file", audio, "--rttm", audio.with_suffix(".rttm"), *system.flags)
    assert result.returncode == 0, result.stderr

    rows = [line.split() for line in audio.with_suffix(".rttm").read_text(encoding="utf-8").splitlines()]
    assert {(len(row), row[1]) for row in rows} == {(10, "réunion_du_3_mai")}
    turns = read_rttm(audio.with_suffix(".rttm"))
    assert turns[0].start == pytest.approx(Recording.beside(demo_path).turns[0].start, abs=1)
    assert 12 < turns[-1].end < 18


BAD_FILES = {
    "empty.wav": (lambda path: path.touch(), "empty"),
    "header only.wav": (lambda path: save(path, np.zeros(0, np.float32)), "no sound"),
    "minutes of the café.mp3": (lambda path: path.write_text("Present: all.\n" * 99), "not an audio file"),
    "cut off.m4a": (
        lambda path: path.write_bytes(
            encode(path, np.zeros(SAMPLE_RATE, np.float32), SAMPLE_RATE, "aac", 48_000).read_bytes()[:100]
        ),
        "damaged",
    ),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_file_without_usable_sound_gives_one_line_with_the_cause(home, tmp_path, name):
    """It is refused before any model is read, so one configuration stands for both."""
    make, cause = BAD_FILES[name]
    make(tmp_path / name)
    result = home.run("file", tmp_path / name, "--rttm", tmp_path / "out.rttm")
    (line,) = result.stderr.splitlines()
    assert result.returncode == FileError.exit_code
    assert cause in line.partition(name)[2]
    assert not (tmp_path / "out.rttm").exists()
