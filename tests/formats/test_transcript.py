"""Speakers on a transcript, in each shape that Whisper's implementations and subtitles have."""

import json

import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.errors import FileError
from talkstick.formats import records
from talkstick.formats.text import text_of
from talkstick.formats.transcripts import Format
from talkstick.formats.transcripts.transcript import Transcript

TURNS = [
    {"start": 0, "end": 2, "speaker": "1", "name": "Zoë <b>"},
    {"start": 2, "end": 4, "speaker": "2"},
]
RECORD = records.parse(json.dumps({"v": 1, "turns": TURNS}))
WORDS = [
    (" Shall", 0.1, 0.7),
    (" we", 0.7, 1.2),
    (" begin?", 1.2, 1.9),
    (" Yes,", 2.1, 2.9),
    (" please.", 2.9, 3.9),
]
TEXT = "".join(word for word, *_ in WORDS)
TIMED = [{"word": word, "start": start, "end": end, "probability": 0.9} for word, start, end in WORDS]
BARE = [each | {"word": each["word"].strip()} for each in TIMED]
SEGMENT = {"id": 0, "start": 0.1, "end": 3.9, "text": TEXT}


def offsets(start, end):
    return {"offsets": {"from": round(1000 * start), "to": round(1000 * end)}}


TOKENS = [
    {"text": "[_BEG_]", **offsets(0, 0)},
    *({"text": word, **offsets(*times)} for word, *times in WORDS),
]
SHAPES = {
    "openai-whisper": {"text": TEXT, "language": "en", "segments": [SEGMENT | {"words": TIMED}]},
    "without word times": {"segments": [SEGMENT]},
    "faster-whisper": [SEGMENT | {"words": [[start, end, word, 0.9] for word, start, end in WORDS]}],
    "whisperX": {"segments": [SEGMENT | {"words": BARE}], "word_segments": BARE},
    "whisper.cpp": {"transcription": [{"text": TEXT, **offsets(0.1, 3.9), "tokens": TOKENS}]},
    "transformers": {"chunks": [{"text": TEXT, "timestamp": [0.1, 3.9]}]},
}
SRT = f"1\n00:00:00,100 --> 00:00:03,900\n<i>{TEXT.strip()}</i>\n"
VTT = f"WEBVTT\n\nNOTE no speech\n\nfirst\n00:00.100 --> 00:03.900 align:start\n{TEXT.strip()}\n"
READABLE = "[0:00:00] Zoë <b>: Shall we begin?\n\n[0:00:02] Speaker 2: Yes, please.\n"


@pytest.mark.parametrize("text", [*map(json.dumps, SHAPES.values()), SRT, VTT], ids=[*SHAPES, "srt", "vtt"])
def test_a_segment_is_cut_where_the_speaker_changes(text):
    assert Transcript(text, RECORD).render(Format.TEXT) == READABLE


def test_json_keeps_its_shape_and_gains_speakers():
    done = json.loads(Transcript(json.dumps(SHAPES["openai-whisper"]), RECORD).render(Format.JSON))
    assert (done["language"], done["text"]) == ("en", TEXT)
    assert [(each["id"], each["speaker"], each.get("name")) for each in done["segments"]] == [
        (0, "1", "Zoë <b>"),
        (1, "2", None),
    ]
    words = [word for each in done["segments"] for word in each["words"]]
    assert [(word["word"], word["probability"], word["speaker"]) for word in words] == [
        (word, 0.9, "1" if start < 2 else "2") for word, start, _ in WORDS
    ]


@pytest.mark.parametrize("form", [Format.SRT, Format.VTT])
def test_a_name_stays_text_in_subtitles(form):
    written = Transcript(SRT, RECORD).render(form)
    assert "<b>" not in written
    assert len(pysubs2.SSAFile.from_string(written)) == 2


def test_the_offset_lines_a_later_recording_up():
    later = json.dumps(
        {"v": 1, "turns": [each | {k: each[k] + 60 for k in ("start", "end")} for each in TURNS]}
    )
    assert Transcript(SRT, records.parse(later), 60).render(Format.TEXT) == READABLE


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.text("abé字.,1 ", max_size=6), st.floats(0, 6), st.floats(0, 1), st.booleans()),
        min_size=1,
    )
)
def test_no_word_is_lost(words):
    entries = [
        {"word": f" {word}"} | ({"start": at, "end": at + length} if timed else {})
        for word, at, length, timed in words
    ]
    text = "".join(each["word"] for each in entries)
    given_json = json.dumps({"segments": [{"start": 0, "end": 7, "text": text, "words": entries}]})
    segments = json.loads(Transcript(given_json, RECORD).render(Format.JSON))["segments"]
    assert "".join(each["text"] for each in segments) == text
    assert [word["word"] for each in segments for word in each["words"]] == [each["word"] for each in entries]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("Just words.", "no times"),
        ('{"segments": [', "not valid JSON"),
        pytest.param("[" * 100_000, "nested too deeply", id="nested"),
        ('{"text": "Hello"}', "not Whisper's"),
        ('{"segments": [{"start": "soon", "text": "Hello"}]}', "segment 1"),
        (SRT.encode("utf-16").decode(errors="surrogateescape"), "save it as UTF-8"),
        (SRT.replace("we", "w\udce9"), "save it as UTF-8"),
        ("RIFF\0\0\0\0WAVEfmt ", "may be a recording. `talkstick file RECORDING --transcript"),
        (SRT + "\n2\n00:00:05,000 --> soon\nHello.", "the line '00:00:05,000 --> soon'"),
        ('{"text": "Hello", "segments": []}', "lists no segments or words"),
        pytest.param(SRT + "a " * 200_000, "more than 200,000 words", id="endless cue"),
        pytest.param("[" + "[]," * 5_000_000, "objects and lists", id="endless lists"),
    ],
)
def test_what_is_no_transcript_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "words").write_text(text, errors="surrogateescape")
    with pytest.raises(FileError, match=cause), text_of(path, errors="surrogateescape") as read:
        Transcript(read, RECORD)


def test_the_command_reads_what_file_has_written(home, demo_path):
    record, words, out = (home.folder / name for name in ("record.json", "words.srt", "said.txt"))
    assert home.run("file", demo_path, "--json", record).returncode == 0
    cues = "1\n00:00:02,000 --> 00:00:07,000\nOne.\n\n2\n00:00:09,000 --> 00:00:14,000\nTwo."
    words.write_text(cues, encoding="utf-8-sig", newline="\r\n")
    result = home.run("transcript", words, "--record", record, "--out", out)
    assert (result.returncode, result.stderr) == (0, "")
    assert out.read_text() == "[0:00:02] Speaker 1: One.\n\n[0:00:09] Speaker 2: Two.\n"
    assert (
        "that is the transcript" in home.run("transcript", words, "--record", record, "--out", words).stderr
    )
