"""Minutes from a record that holds the words."""

import html
import json
import re

import pysubs2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from talkstick.formats import export
from talkstick.formats.minutes import CUE_CHARACTERS, Format, render
from talkstick_protocol import Record


def record(*captions, names=("Maria", None)):
    return Record(
        room="Orchard",
        meeting="m1",
        started=None,
        seconds=100,
        roster=[{"speaker": str(n), "name": name, "seconds": 1} for n, name in enumerate(names, 1)],
        turns=[{"start": start, "end": end, "speakers": [who]} for start, end, who, _ in captions],
        captions=[
            {"caption": number, "start": start, "end": end, "speaker": who, "text": text}
            for number, (start, end, who, text) in enumerate(captions)
        ],
    )


TALK = record((1, 2, "1", "Shall we begin?"), (2, 3, "1", "It is ten."), (3.5, 4, "2", "Yes."))


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        (
            "md",
            "# Orchard\n\n- Length: 0:01:40\n- Speakers: Maria, Speaker 2\n\n"
            "**Maria** (0:00:01): Shall we begin? It is ten.\n\n**Speaker 2** (0:00:03): Yes.\n",
        ),
        ("txt", "[0:00:01] Maria: Shall we begin? It is ten.\n\n[0:00:03] Speaker 2: Yes.\n"),
        ("srt", "3\n00:00:03,500 --> 00:00:04,000\nSpeaker 2: Yes.\n\n"),
        ("vtt", "00:00:03.500 --> 00:00:04.000\n<v Speaker 2>Yes.\n\n"),
    ],
)
def test_each_format_says_who_said_what(form, expected):
    assert render(TALK, Format(form)).endswith(expected)


def test_json_is_a_list_of_segments():
    assert json.loads(render(TALK, Format.JSON))["segments"][1:] == [
        {"start": 2, "end": 3, "speaker": "1", "name": "Maria", "text": "It is ten."},
        {"start": 3.5, "end": 4, "speaker": "2", "name": None, "text": "Yes."},
    ]


@pytest.mark.parametrize("names", [("Al", "Al"), ("Speaker 2", None)])
def test_two_people_never_share_a_label(names):
    text = render(record((1, 2, "1", "One."), (2, 3, "2", "Two."), names=names), Format.TEXT)
    assert len(set(re.findall(r"\] (.*):", text))) == 2


def test_a_long_caption_becomes_subtitles_that_fit_a_screen():
    said = " ".join(f"This is sentence number {number}, which is of some length." for number in range(8))
    cues = pysubs2.SSAFile.from_string(render(record((10, 34, "1", said)), Format.SRT))
    texts = [cue.text.removeprefix("Maria: ") for cue in cues]
    assert " ".join(texts) == said
    assert all(len(text) <= CUE_CHARACTERS and text.endswith(".") for text in texts)
    assert [cue.start for cue in cues] == pytest.approx(range(10_000, 34_000, 3000), abs=100)


MARKUP = ["<b>", "**", "_", "`", "[a](b)", "![", "&amp;", "\\", "-->", "\n\n", "# ", "~~", "{\\an8}", "\x1b["]
TEXTS = st.lists(st.sampled_from([*MARKUP, "a", " ", "é", "<http://a.b>"]), max_size=8).map("".join)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_names_and_words_stay_text(name, words):
    name, words = f"{name}x", f"{words}y"
    spoken = record((1, 2, "1", words), names=(name,))
    name, words = (" ".join(text.replace("\x1b", " ").split()) for text in (name, words))
    page = MarkdownIt().enable("strikethrough").render(render(spoken, Format.MARKDOWN))
    assert re.findall(r"<(\w+)", page) == ["h1", "ul", "li", "li", "p", "strong"]
    assert html.unescape(page).endswith(f"<p><strong>{name}</strong> (0:00:01): {words}</p>\n")
    assert render(spoken, Format.TEXT) == f"[0:00:01] {name}: {words}\n"
    vtt, srt = (render(spoken, form) for form in (Format.VTT, Format.SRT))
    assert (vtt.count("<"), vtt.count("-->"), srt.count("-->"), srt.count("\n")) == (1, 1, 1, 4)
    assert not re.search(r"<\w|\{\\", srt)


def test_a_saved_record_gives_its_minutes_after_a_correction(home):
    (saved := home.folder / "record.json").write_text(export.render(TALK, export.Format.JSON))
    assert home.run("meeting", "name", "2", "Ben", "--record", saved).returncode == 0
    assert home.run("transcript", "--record", saved).stdout.endswith("[0:00:03] Ben: Yes.\n")
    saved.write_text(export.render(record(), export.Format.JSON))
    result = home.run("transcript", "--record", saved)
    assert (result.returncode, "holds no words" in result.stderr) == (3, True)
