"""Transcripts as real programs write them, with their quirks. Each sentence names who says it."""

import json
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.errors import FileError
from talkstick.formats import records
from talkstick.formats.labels import timestamp
from talkstick.formats.transcripts import Format, assign
from talkstick.formats.transcripts.transcript import Transcript


def record(*turns, **more):
    listed = [{"start": start, "end": end, "speaker": name[0], "name": name} for start, end, name in turns]
    return records.parse(json.dumps({"v": 1, "turns": listed} | more))


RECORD = record((2, 8, "Ida"), (16, 27, "Joe"), (28, 38, "Kim"))


def said(given, meeting=RECORD):
    text = given if isinstance(given, str) else json.dumps(given)
    return re.findall(r"\] (.*)", Transcript(text, meeting).render(Format.TEXT))


def cpp(start, end, text, **more):
    return {"offsets": {"from": round(1000 * start), "to": round(1000 * end)}, "text": text} | more


def srt(*cues):
    return "".join(
        f"{number}\n{timestamp(start, ',')} --> {timestamp(end, ',')}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def chunks(*listed):
    return {"text": "", "chunks": [{"timestamp": [start, end], "text": text} for start, end, text in listed]}


def words(start, text, pace=0.5):
    return [
        {"word": word, "start": start + pace * n, "end": start + pace * (n + 1)}
        for n, word in enumerate(text.split())
    ]


TOKENS = [(26, 26, ""), (26, 26.5, " Joe"), (26.5, 27, " fin"), (27, 28.4, "ishes"), (28.4, 29, ".")]
TOKENS += [(29, 30, " Kim"), (30, 31, "'s"), (31, 32, " turn")]


@pytest.mark.parametrize("given", [{"transcription": [cpp(*each) for each in TOKENS]}, srt(*TOKENS)])
def test_a_word_that_is_cut_into_tokens_stays_whole_and_with_one_speaker(given):
    assert said(given) == ["Joe: Joe finishes.", "Kim: Kim's turn"]


def test_a_character_that_is_cut_into_tokens_is_whole_again():
    tokens = [cpp(2, 3, " Ida"), cpp(3, 4, " caf\udcc3"), cpp(4, 5, "\udca9")]
    assert said(json.dumps({"transcription": tokens}, ensure_ascii=False)) == ["Ida: Ida café"]


def test_cues_that_merely_adjoin_are_not_run_together():
    assert said(srt((2, 4, "Ida goes"), (4, 6, "on"), (16, 17, "你好"), (17, 18, "世界"))) == [
        "Ida: Ida goes on",
        "Joe: 你好世界",
    ]


def test_token_times_without_the_pauses_give_way_to_the_segments():
    def segment(start, end, text, clock):
        tokens = [cpp(each["start"], each["end"], " " + each["word"]) for each in words(clock, text, 1.5)]
        return cpp(start, end, " " + text, tokens=[cpp(clock, clock, "[_BEG_]"), *tokens])

    segments = [
        segment(2, 8, "Ida opens the meeting.", 0),
        segment(16, 38, "Joe has a point. Kim has one too.", 6),
    ]
    assert said({"transcription": segments}) == [
        "Ida: Ida opens the meeting.",
        "Joe: Joe has a point.",
        "Kim: Kim has one too.",
    ]


@pytest.mark.parametrize("more", [{}, {"segments": []}, {"segments": None}])
def test_words_alone_are_enough_and_take_the_texts_punctuation(more):
    given = {"text": "Ida asks? Joe, too.", "words": words(3, "Ida asks") + words(17, "Joe too")} | more
    assert said(given) == ["Ida: Ida asks?", "Joe: Joe, too."]
    assert said(given | {"text": "other"}) == ["Ida: Ida asks", "Joe: Joe too"]
    done = json.loads(Transcript(json.dumps(given), RECORD).render(Format.JSON))
    assert [each["name"] for each in done["words"]] == ["Ida", "Ida", "Joe", "Joe"]
    assert [(each["name"], each["text"]) for each in done["segments"]] == [
        ("Ida", "Ida asks?"),
        ("Joe", "Joe, too."),
    ]


SPOKEN = [(3, 4, "Ida starts."), (5, 6, "Ida adds."), (20, 21, "Joe replies."), (33, 34, "Kim closes.")]


@settings(max_examples=24, derandomize=True, deadline=None)
@given(st.permutations(SPOKEN))
def test_the_order_in_the_file_does_not_matter(cues):
    segments = [{"start": start, "end": end, "text": " " + text} for start, end, text in cues]
    listed = [word for start, _, text in SPOKEN for word in words(start, text)]
    for each in srt(*cues), segments, {"segments": segments, "words": listed}:
        assert said(each) == ["Ida: Ida starts. Ida adds.", "Joe: Joe replies.", "Kim: Kim closes."]


def test_a_segment_without_an_end_lasts_as_long_as_its_words_can():
    given = chunks((16, None, " Joe takes his time over this. So Kim has to be the last to speak."))
    assert said(given) == ["Joe: Joe takes his time over this.", "Kim: So Kim has to be the last to speak."]
    assert said(chunks((22, None, " Joe."))) == ["Joe: Joe."]
    assert said(chunks((2, None, " Ida has no end to her many words."), (16, 20, " Joe has."))) == [
        "Ida: Ida has no end to her many words.",
        "Joe: Joe has.",
    ]


@pytest.mark.parametrize(
    "given",
    [
        chunks((2, 8, " Ida."), (16, 27, " Joe."), (27, 0, ""), (9, 12, " Kim.")),
        chunks((2, 8, " Ida."), (16, 27, " Joe."), (1, 9, " Kim.")),
        chunks((0, 27, " Ida."), (0, 11, " Kim.")),
        srt((2, 8, "Ida."), (590, 600, "Joe.")) + srt((0, 1, "Kim"), (3, 7, "again.")),
    ],
)
def test_a_clock_that_starts_again_is_named(given):
    with pytest.raises(FileError, match=r"clock starts again after 0:(00:27|10:00)"):
        said(given)


def test_a_remark_inside_a_long_cue_is_no_restart():
    assert len(said(srt((2, 27, "Ida and Joe."), (3, 4, "Ida agrees.")))) > 1


@pytest.mark.parametrize("newline", ["\r\n", "\r\r\n", "\r", "\n\n", " \n"])
def test_line_ends_do_not_matter(newline):
    text = srt((3, 4, "Ida counts\nto"), (5, 6, "42"), (20, 21, "Joe says\n7"))
    assert said(text.replace("\n", newline)) == ["Ida: Ida counts to 42", "Joe: Joe says 7"]


@pytest.mark.parametrize(
    "text",
    ["if x <b or y> z", "a <i plus 1> b", "10:30 --> lunch", "from 10:00:00.0 to 11:00:00.0", r"C:\New"],
)
def test_signs_in_speech_are_kept(text):
    assert said(srt((3, 4, f'<font color="red"><b>{text}</b></font>'))) == [f"Ida: {text}"]
    assert said(f"WEBVTT\n\n00:03.000 --> 00:04.000\n<c.loud>{text}</c>\n") == [f"Ida: {text}"]


TEAMS = """WEBVTT

0:0:3.0 --> 0:0:5.70
<v Room 4>Ida is in the room.</v>

NOTE not speech

a1/7-0
0:0:8.240 --> 0:0:12.0
<v Lena &amp; Co>Lena is only on the call.</v>

a1/8-0
0:0:17.0 --> 0:0:19.500
<v Room 4>Joe is in the room.</v>
"""


def test_teams_keeps_the_names_of_those_whom_the_record_did_not_hear():
    assert said(TEAMS) == [
        "Ida: Ida is in the room.",
        "Lena & Co: Lena is only on the call.",
        "Joe: Joe is in the room.",
    ]
    segments = json.loads(Transcript(TEAMS, RECORD).render(Format.JSON))["segments"]
    assert [(each["end"], each["speaker"], each["name"]) for each in segments[:2]] == [
        (5.07, "I", "Ida"),
        (12, "unknown", "Lena & Co"),
    ]


@pytest.mark.parametrize("starts", [(0, 3, 6, 9), (4, 7, 15, 18)], ids=["whisper", "player"])
def test_a_late_start_and_holes_are_lined_up_on_either_clock(starts):
    turns = (4, 7, "Ida"), (7, 10, "Joe"), (15, 18, "Kim"), (18, 21, "Ida")
    meeting = record(*turns, holes=[(0, 4), (10, 15)])
    given = srt(
        *((start, start + 3, f"{name} talks.") for start, (*_, name) in zip(starts, turns, strict=True))
    )
    expected = srt(*((start, end, f"{name}: {name} talks.") for start, end, name in turns))
    assert Transcript(given, meeting).render(Format.SRT) == expected


def test_words_are_not_all_held_at_once(monkeypatch):
    monkeypatch.setattr(assign, "BATCH_WORDS", 200)
    text = srt(*((n / 10, n / 10 + 0.1, "a " * 50) for n in range(300)))
    tracemalloc.start()
    try:
        transcript = Transcript(text, RECORD)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(list(transcript.speakers())) == 15_000
    assert peak < 20 * len(text)
