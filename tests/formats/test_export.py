import csv
import io
import json
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
from pyannote.database.util import load_rttm

from talkstick.formats.export import Format, render
from talkstick_protocol import Record
from talkstick_protocol.schema import record_schema

AWKWARD = ['<b>"Al" & Co</b>', "a --> b", "=1+1", "Mary Ann", "李\u3000明", "<NA>", '"', "a,b;;c", "x\n\ny"]


def record(first="Maria", second=None, remote=False):
    turns = [(0, 2, "1"), (2, 3, "2", "1"), (3, 4, "2"), (5, 6, "unknown"), (3599.9996, 3601, "1")]
    return Record(
        room="Orchard",
        meeting="m1",
        started="2030-01-01T09:00:00Z",
        seconds=3700,
        roster=[
            {"speaker": "1", "name": first, "seconds": 4},
            {"speaker": "2", "name": second, "seconds": 2, "remote": remote},
        ],
        turns=[{"start": start, "end": end, "speakers": speakers} for start, end, *speakers in turns],
    )


def rows(text, **options):
    return list(csv.reader(io.StringIO(text.encode().decode("utf-8-sig")), **options))


def test_rttm_has_each_persons_unbroken_turns():
    assert render(record(), Format.RTTM) == (
        "SPEAKER m1 1 0.000 3.000 <NA> <NA> Maria <NA> <NA>\n"
        "SPEAKER m1 1 2.000 2.000 <NA> <NA> Speaker_2 <NA> <NA>\n"
        "SPEAKER m1 1 3600.000 1.000 <NA> <NA> Maria <NA> <NA>\n"
    )


@pytest.mark.parametrize("name", [*AWKWARD, "Speaker 2"])
def test_pyannote_reads_two_speakers_whatever_the_names(name, tmp_path):
    path = tmp_path / "out.rttm"
    for second in (None, name):
        path.write_text(render(record(name, second), Format.RTTM, file_id="réunion du 3\udcff"), "utf-8")
        annotation = load_rttm(path)["réunion_du_3_"]
        assert [seconds for _, seconds in annotation.chart()] == [4, 2]


@pytest.mark.parametrize("name", AWKWARD)
def test_json_has_names_talk_time_and_turns(name):
    document = json.loads(render(record(name), Format.JSON))
    assert document["speakers"][0] == {
        "speaker": "1",
        "name": name,
        "seconds": 4,
        "remote": False,
        "remote_seconds": 0,
        "channel": None,
        "azimuth": None,
        "distinct_from": [],
        "share": 0.6667,
        "turns": 2,
    }
    assert document["turns"][1] == {"start": 2, "end": 4, "speaker": "2", "name": None, "remote": False}


@pytest.mark.parametrize("name", [name for name in AWKWARD if name[0] != "="])
def test_csv_gives_a_name_back(name):
    assert rows(render(record(name), Format.CSV))[1] == ["0.0", "3.0", "3.0", "1", name, "4.0", "2", "0"]


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1+1"])
@pytest.mark.parametrize("delimiter", ",;")
def test_no_cell_is_a_formula(name, delimiter):
    table = rows(render(record(name), Format.CSV), delimiter=delimiter)
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for row in table for cell in row)
    assert name in delimiter.join(table[1]).replace("'", "")


def test_webvtt_escapes_names():
    blocks = render(record("<i>a --> b\n\n&"), Format.VTT).split("\n\n")
    who = "&lt;i&gt;a --&gt; b &amp;"
    assert blocks[:2] == ["WEBVTT", f"NOTE {who}: talk time 4.0 s, turns 2"]
    assert blocks[-1] == f"01:00:00.000 --> 01:00:01.000\n<v {who}>{who}\n"


def test_a_meeting_without_speech_is_still_a_record():
    empty = record().model_copy(update={"roster": (), "turns": ()})
    assert (render(empty, Format.RTTM), render(empty, Format.VTT)) == ("", "WEBVTT\n")
    assert len(rows(render(empty, Format.CSV))) == 1
    assert json.loads(render(empty, Format.JSON))["turns"] == []


def test_every_format_marks_who_is_remote():
    call = record(second="Ola", remote=True)
    assert [entry["remote"] for entry in json.loads(render(call, Format.JSON))["speakers"]] == [False, True]
    assert [row[-1] for row in rows(render(call, Format.CSV))] == ["remote", "0", "1", "0"]
    assert [line.split()[7] for line in render(call, Format.RTTM).splitlines()] == [
        "Maria",
        "Ola_(remote)",
        "Maria",
    ]
    assert "<v Ola>Ola (remote)\n" in render(call, Format.VTT)
    assert "<v Maria>Maria\n" in render(call, Format.VTT)


def test_the_json_fits_the_published_schema():
    published = json.loads((Path(__file__).parents[2] / "docs/record.schema.json").read_text())
    assert published == record_schema()
    document = json.loads(render(record(), Format.JSON))
    jsonschema.validate(document, published)
    del document["turns"][0]["speaker"]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document, published)


@pytest.mark.parametrize(
    ("names", "labels"),
    [
        ((None, None), ["Speaker 1", "Speaker 2"]),
        (("Al", "Al"), ["Al (1)", "Al (2)"]),
        (("Speaker 2", None), ["Speaker 2 (1)", "Speaker 2"]),
    ],
)
def test_the_csvs_name_column_tells_everyone_apart(names, labels):
    assert [row[4] for row in rows(render(record(*names), Format.CSV))[1:3]] == labels


def test_the_side_belongs_to_the_turn():
    turns = [
        {"start": 0, "end": 3, "speakers": ["1"], "remote": ["1"]},
        {"start": 3, "end": 5, "speakers": ["1"]},
    ]
    roster = [{"speaker": "1", "name": "Ola", "seconds": 5, "remote_seconds": 3}]
    walked_in = Record(room="r", meeting="m", started=None, seconds=5, roster=roster, turns=turns)
    assert [row[-1] for row in rows(render(walked_in, Format.CSV))[1:]] == ["1", "0"]
    assert [each["remote"] for each in json.loads(render(walked_in, Format.JSON))["turns"]] == [True, False]
    assert re.findall("<v Ola>(.*)", render(walked_in, Format.VTT)) == ["Ola (remote)", "Ola"]
    assert [line.split()[7] for line in render(walked_in, Format.RTTM).splitlines()] == ["Ola", "Ola"]


@pytest.mark.parametrize("name", [*AWKWARD, "a\x1b\uffff", "</title><script>"])
def test_the_picture_has_a_row_for_each_speaker_and_names_stay_text(name):
    picture = ElementTree.fromstring(render(record(name), Format.SVG))
    assert {each.tag.split("}")[1] for each in picture.iter()} == {"svg", "rect", "path", "title", "text"}
    titles = [each.text for each in picture.findall(".//{*}title")]
    assert titles == [" ".join(re.sub("[\x1b\uffff]", "", name).split()), "Speaker 2"]


def test_the_pictures_bars_lie_at_their_times_on_the_axis():
    picture = ElementTree.fromstring(render(record(), Format.SVG))
    ticks = {each.text: float(each.get("x")) for each in picture.findall("{*}text[@text-anchor='middle']")}
    bars = [float(x) for x in re.findall(r"M([\d.]+)", picture.find("{*}path[{*}title]").get("d"))]
    assert bars == pytest.approx([ticks["0:00:00"], ticks["1:00:00"]], abs=0.1)
    empty = record().model_copy(update={"roster": (), "turns": (), "seconds": 0})
    assert "No speaker" in render(empty, Format.SVG)
