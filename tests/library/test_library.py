"""`talkstick.Diarizer` and `talkstick.diarize`, as a program uses them."""

import json
import pickle
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import pairwise, product

import numpy as np
import pytest
import soxr

import talkstick
from talkstick.formats.rttm import read_rttm
from talkstick_protocol import Timeline, from_json
from tests.support.examples import run_examples
from tests.support.microphone import write_wav

RATE = 48_000


@pytest.fixture(scope="module")
def stereo(demo):
    """Two people, who change at about 7 s."""
    mono = soxr.resample(demo[: 14 * 16_000], 16_000, RATE)
    return np.stack([mono, mono], axis=1)


def content(events):
    return [event.model_dump(exclude={"meeting", "time", "instance"}) for event in events]


def test_a_file_gives_the_turns_of_the_file_command(home, demo_path):
    timeline = talkstick.diarize(str(demo_path), models=home.folder)
    lines = home.run("file", demo_path, "--events", "-").stdout.splitlines()
    assert timeline.turns() == Timeline.of(map(from_json, lines)).turns()
    assert len(timeline.roster()) > 1
    assert (timeline.ended, timeline.started) == (True, None)


@pytest.mark.parametrize("call", [False, True])
def test_events_do_not_depend_on_the_blocks(built_in, stereo, call):
    far = np.zeros(len(stereo), np.float32) if call else None
    whole, cut = (talkstick.Diarizer(rate=RATE, channels=2, models=built_in) for _ in range(2))
    expected = whole.feed(stereo, far) + whole.finish()
    edges = [0, 0, 1, *sorted(np.random.default_rng(0).integers(1, len(stereo), 700)), len(stereo)]
    events = [e for a, b in pairwise(edges) for e in cut.feed(stereo[a:b], far[a:b] if call else None)]
    assert content(events + cut.finish()) == content(expected)
    assert (expected[0].type, expected[-1].type, expected[-1].seconds) == ("meeting.start", "meeting.end", 14)
    assert len(expected[-1].roster) == 2
    assert "speaker.floor" in {event.type for event in expected}


def test_nor_do_they_after_a_correction_which_the_engine_learns_a_minute_later(built_in, demo):
    sound = np.resize(demo, 95 * 16_000)

    def corrected(block):
        live = talkstick.Diarizer(models=built_in)
        events = live.feed(sound[: 14 * 16_000]) + live.name("1", "Ann") + live.merge("2", "1")
        for start in range(14 * 16_000, len(sound), block):
            events += live.feed(sound[start : start + block])
        return content(events + live.finish())

    assert corrected(1_000) == corrected(9 * 16_000 - 1)


def test_integers_and_doubles_are_the_same_sound(built_in, stereo):
    pcm = (stereo * 2**15).astype(np.int16)
    forms = (pcm, pcm.astype(">i2"), pcm.astype(np.int32) << 16, np.asfortranarray(pcm / 2**15))
    first, *others = (talkstick.diarize(form, RATE, models=built_in).turns() for form in forms)
    assert first
    assert others == [first] * 3


def test_holes_and_other_channels_keep_the_clock(built_in, stereo):
    started = datetime(2030, 1, 1, tzinfo=UTC)
    live = talkstick.Diarizer(44_100, 2, models=built_in, started=started)
    for _ in range(100):
        live.feed(np.zeros((100, 2)))
        live.skip(341)
    live.use_channels(1)
    live.skip(44_100 * 3600)
    live.feed(soxr.resample(stereo[: 4 * RATE, 0], RATE, 44_100))
    assert live.finish()[-1].seconds == 3605
    assert 3601 <= live.timeline.turns()[0].start < 3603
    assert live.timeline.started == started


@pytest.mark.parametrize(
    ("block", "far", "kind", "cause"),
    [
        (np.zeros(480), None, ValueError, r"\[frames, 2\], not \(480,\)"),
        (np.zeros((2, 480)), None, ValueError, "transpose"),
        (np.zeros((1, 480, 2)), None, ValueError, "shape"),
        (np.zeros((480, 2), np.uint8), None, TypeError, "not uint8"),
        (np.zeros((480, 2), complex), None, TypeError, "not complex128"),
        (bytes(960), None, TypeError, "frombuffer"),
        (None, None, TypeError, "not NoneType"),
        (np.full((480, 2), 3000.0), None, ValueError, "full scale"),
        (np.zeros((480, 2)), np.zeros(479), ValueError, "479 frames"),
        (np.zeros((480, 2)), np.zeros((480, 2)), ValueError, r"far must have the shape \[frames\]"),
    ],
)
def test_a_wrong_block_is_named_and_harms_nothing(built_in, block, far, kind, cause):
    live = talkstick.Diarizer(RATE, 2, models=built_in)
    with pytest.raises(kind, match=cause):
        live.feed(block, far)
    live.feed(np.full((RATE, 2), np.nan))
    assert live.finish()[-1].seconds == 1
    with pytest.raises(ValueError, match="finished"):
        live.feed(np.zeros((480, 2)))


@pytest.mark.parametrize(
    ("wrong", "kind", "cause"),
    [
        ({"rate": 48}, ValueError, "rate, in Hz, .* not 48"),
        ({"rate": 44_100.5}, ValueError, "whole number"),
        ({"rate": "48000"}, TypeError, "not str"),
        ({"channels": 0}, ValueError, "channels .* 1 to 32"),
        ({"channels": (0, 1)}, ValueError, "channel's number"),
        ({"method": "best"}, ValueError, "default, kwon, tno"),
        ({"max_speakers": 0}, ValueError, "max_speakers"),
        ({"speakers": 0}, ValueError, "speakers"),
        ({"speakers": 3, "max_speakers": 2}, ValueError, "speakers .* from 1 to 2"),
        ({"geometry": "round"}, ValueError, "geometry should"),
        ({"started": datetime(2030, 1, 1)}, ValueError, "time zone"),
        ({"models": "mistyped"}, talkstick.TalkstickError, "no such models folder"),
        ({"people": "mistyped"}, talkstick.TalkstickError, "no such people store"),
        ({"people": {"Maria": "maria.wav"}}, TypeError, "voiceprints"),
    ],
)
def test_a_wrong_argument_is_named(built_in, wrong, kind, cause):
    with pytest.raises(kind, match=cause):
        talkstick.Diarizer(**{"models": built_in} | wrong)


def test_diarize_names_what_is_missing(built_in, tmp_path):
    with pytest.raises(TypeError, match="need their rate"):
        talkstick.diarize(np.zeros(100))
    with pytest.raises(ValueError, match="transpose"):
        talkstick.diarize(np.zeros((2, 100)), RATE)
    with pytest.raises(ValueError, match=r"lists 3 channels, but .* has 2"):
        talkstick.diarize(np.zeros((100, 2)), RATE, geometry="0,0;0.1,0;0,0.1")
    with pytest.raises(talkstick.TalkstickError, match=r"absent\.wav"):
        talkstick.diarize(tmp_path / "absent.wav", models=built_in)


def test_the_import_is_light_and_the_library_needs_no_sound_card_or_linux(home, demo_path):
    program = f"""
import sys, talkstick
assert not {{"numpy", "pydantic", "numba"}} & set(sys.modules)
assert talkstick.__version__ == {version("talkstick")!r}
assert talkstick.diarize({str(demo_path)!r}).roster()
assert "sounddevice" not in sys.modules
ours = [module for name, module in sys.modules.items() if name.startswith("talkstick")]
assert not [module for module in ours if {{"fcntl", "resource", "grp", "pwd"}} & set(vars(module))]
assert "talkstick.service" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], env=home.env, check=True)


def test_the_documented_examples_run(home, demo):
    (home.folder / "recordings").mkdir()
    (home.folder / "models").mkdir()
    for name in ("meeting.m4a", "recordings/a.wav", "recordings/b.wav"):
        write_wav(home.folder / name, demo[: 14 * 16_000])
    printed = run_examples(
        home, "library.md", words=False, before="import numpy; blocks = numpy.zeros((3, 480, 2))"
    )
    assert "<Timeline of meeting: 0:00:14, 2 speakers (Speaker 1 0:00:0" in printed
    alone = (home.folder / "meeting.rttm").read_text()
    assert (home.folder / "recordings/b.rttm").read_text() == alone.replace(" meeting ", " b ") != ""


def test_a_timeline_writes_what_the_command_writes_and_shows_as_its_picture(home, built_in, demo):
    audio, forms = write_wav(home.folder / "talk.wav", demo[: 14 * 16_000]), ("rttm", "csv", "vtt", "svg")
    flags = [word for form in (*forms, "json") for word in (f"--{form}", home.folder / f"command.{form}")]
    assert home.run("file", audio, *flags).returncode == 0
    timeline = pickle.loads(pickle.dumps(talkstick.diarize(audio, models=built_in)))
    for form in forms:
        timeline.write(home.folder / f"library.{form.upper()}")
        assert (home.folder / f"library.{form.upper()}").read_bytes() == (
            home.folder / f"command.{form}"
        ).read_bytes()
    differing = {"room": "", "meeting": ""}
    saved = json.loads((home.folder / "command.json").read_text())
    assert json.loads(timeline.render("json")) | differing == saved | differing
    assert timeline._repr_svg_() == timeline.render("svg")
    with pytest.raises(ValueError, match=r"one of rttm, json, .*not 'pdf'"):
        timeline.write(home.folder / "talk.pdf")
    with pytest.raises(ValueError, match=r"no words.*captions=True"):
        timeline.write(home.folder / "talk.md")
    with pytest.raises(talkstick.TalkstickError, match="may be a recording"):
        timeline.write(audio, "rttm")


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_known_number_of_speakers_is_found(built_in, demo, count):
    assert (
        len(talkstick.diarize(demo[: 14 * 16_000], 16_000, models=built_in, speakers=count).roster()) == count
    )


def test_a_missing_speaker_who_hardly_speaks_does_not_split_another_in_two(corpus, networks):
    """The third person says 0.8 s, all of it over the others."""
    free, told = (
        talkstick.diarize(corpus / "real/ami-trn09.flac", models=networks, speakers=count).roster()
        for count in (None, 3)
    )
    assert (len(free), len(told)) == (2, 3)
    assert [entry.seconds for entry in told[:2]] == pytest.approx([entry.seconds for entry in free], abs=1.5)


def test_someone_who_says_little_is_found_when_the_number_is_known(corpus, networks):
    truth = read_rttm(corpus / "real/vox-ikgcq.rttm")
    timeline = talkstick.diarize(corpus / "real/vox-ikgcq.flac", models=networks, speakers=2)
    quiet, _ = sorted(timeline.roster(), key=lambda entry: entry.seconds)
    shared = Counter()
    for turn, true in product(timeline.turns(), truth):
        if quiet.speaker in turn.speakers:
            shared[true.speaker] += max(0, min(turn.end, true.end) - max(turn.start, true.start))
    person = min(shared, key=lambda each: sum(t.end - t.start for t in truth if t.speaker == each))
    assert shared[person] > sum(t.end - t.start for t in truth if t.speaker == person) / 2
    assert shared[person] > shared.total() / 2


def test_the_models_can_be_reached_from_the_bare_import(home):
    program = "import talkstick, pathlib; talkstick.models.adapter.load(pathlib.Path(), strict=True)"
    subprocess.run([sys.executable, "-c", program], env=home.env, cwd=home.folder, check=True)
