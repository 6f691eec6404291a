"""Both recognisers with real weights, on the demo's synthetic speech."""

import jiwer
import numpy as np
import pytest

from bench.words.errors import normalised
from talkstick import Diarizer
from talkstick.audio.files import read_all
from talkstick.errors import ModelError, SettingsError
from talkstick.words import recognisers
from talkstick.words.moonshine import _without_loop

RATE = 16_000
THANKS = slice(8 * RATE, 15 * RATE)
THANKS_WORDS = normalised(
    "Thank you. The builders finished the roof on Friday, and they expect to have the windows in by the end "
    "of next week."
)


@pytest.fixture(scope="module")
def whisper_folder(tmp_path_factory, with_moonshine):
    """It needs the hub as Moonshine does, and skips with it."""
    from tests.support.whisper import convert

    convert("tiny", folder := tmp_path_factory.mktemp("whisper"))
    return folder


def test_moonshine_hears_a_sentence_however_faint_and_a_draft_changes_nothing(moonshine, demo):
    start = moonshine.recognise(demo[THANKS][: 3 * RATE])
    assert normalised(moonshine.recognise(demo[THANKS], start.tokens).text) == THANKS_WORDS
    assert normalised(moonshine.recognise(demo[THANKS] / 300, (500, 600, 700)).text) == THANKS_WORDS


def test_a_loop_of_the_decoder_is_cut_back_to_its_first_round():
    assert _without_loop([9, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1]) == [9, 1, 2, 3]
    assert _without_loop([1, 2, 1, 3]) == [1, 2, 1, 3]


def test_whisper_hears_a_sentence_and_takes_a_language_as_people_write_it(whisper_folder, demo, tmp_path):
    whisper = recognisers.load(tmp_path, f"whisper:{whisper_folder}", "en_GB.UTF-8")
    heard = " ".join(normalised(whisper.recognise(demo[THANKS]).text))
    assert jiwer.wer(" ".join(THANKS_WORDS), heard) <= 0.1  # the smallest model
    assert whisper.recognise(np.random.default_rng(0).normal(0, 0.05, 3 * RATE).astype("f")).text == ""
    with pytest.raises(SettingsError, match=r"knows af, .* not 'german'"):
        recognisers.load(tmp_path, f"whisper:{whisper_folder}", "German")


def test_the_library_says_who_said_what(moonshine, built_in, demo):
    live = Diarizer(models=built_in, captions=moonshine, offline=True)
    live.feed(demo[: 15 * RATE])
    live.finish()
    said = {}
    for line in live.timeline.captions():
        said.setdefault(line.speaker, []).extend(normalised(line.text))
    first, second = said.values()
    assert (first[:3], second) == (["good", "morning", "everyone"], THANKS_WORDS)


def test_a_calls_words_are_not_written_again_from_their_echo(moonshine, built_in, demo):
    far = np.pad(demo[THANKS], (RATE, 9 * RATE))
    room = 0.5 * np.roll(far, RATE // 10) + np.pad(demo[: 8 * RATE], (9 * RATE, 0))
    room += np.random.default_rng(0).normal(0, 1e-3, len(room)).astype("f")
    live = Diarizer(models=built_in, captions=moonshine, offline=True)
    live.feed(room, far)
    live.finish()
    remote = {entry.speaker for entry in live.timeline.roster() if entry.remote}
    call, here = (
        normalised(
            " ".join(line.text for line in live.timeline.captions() if (line.speaker in remote) == side)
        )
        for side in (True, False)
    )
    assert call == THANKS_WORDS
    assert (here[:3], here[-1]) == (["good", "morning", "everyone"], "opening")


@pytest.mark.parametrize("name", ["music-strings", "music-jazz", "doing-the-dishes", "rain", "person-sneeze"])
def test_music_and_noise_give_no_words_even_if_they_are_taken_for_speech(moonshine, corpus, name):
    sound = read_all(corpus / "nonspeech" / f"{name}.opus", max_seconds=9)
    assert [moonshine.recognise(part).text for part in np.split(sound[4 * RATE :], [RATE])] == ["", ""]


@pytest.mark.parametrize(
    ("name", "language", "error", "message"),
    [
        ("moonshine", None, ModelError, "Run `talkstick models fetch --captions`"),
        ("moonshine", "de", SettingsError, "only English"),
        ("whisper:small", None, ModelError, "fetch --captions --recogniser whisper:small`"),
        ("whisper:/no/such", None, ModelError, "/no/such: is not a model for faster-whisper"),
        ("whisper:", None, SettingsError, "should be moonshine"),
        ("vosk", None, SettingsError, "should be moonshine"),
    ],
)
def test_what_is_missing_or_wrong_is_one_line_with_the_remedy(tmp_path, name, language, error, message):
    with pytest.raises(error, match=message) as raised:
        Diarizer(models=tmp_path, captions=True, recogniser=name, language=language)
    assert "\n" not in str(raised.value)
