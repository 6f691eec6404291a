"""Saved records, read again."""

import json

import pytest

from talkstick.errors import FileError
from talkstick.formats import export, records
from talkstick_protocol import Record

RECORD = Record(
    room="Orchard",
    meeting="m1",
    started="2030-01-01T09:00:00Z",
    seconds=9,
    ended=True,
    holes=[(0, 0.5)],
    roster=[
        {"speaker": "1", "name": "Zoë", "seconds": 3, "channel": 2, "azimuth": 90, "distinct_from": ["2"]},
        {"speaker": "2", "seconds": 3, "remote_seconds": 2, "distinct_from": ["1"]},
    ],
    turns=[
        {"start": 1, "end": 3, "speakers": ["1"]},
        {"start": 3, "end": 4, "speakers": ["1", "2"], "remote": ["2"]},
        {"start": 4, "end": 5, "speakers": ["2"], "remote": ["2"]},
        {"start": 7, "end": 8, "speakers": ["2"]},
    ],
    captions=[{"caption": 0, "speaker": "1", "start": 1, "end": 4, "text": "Good morning."}],
)
SAVED = export.render(RECORD, export.Format.JSON)


@pytest.mark.parametrize("text", [SAVED, RECORD.model_dump_json()], ids=["command", "library"])
def test_a_record_comes_back_whole(tmp_path, text):
    (path := tmp_path / "record.json").write_text(text, "utf-8-sig", newline="\r\n")
    assert records.read(path) == RECORD


def test_a_record_of_0_2_has_its_sides_in_the_roster():
    speakers = [{"speaker": "1", "name": None, "seconds": 2, "remote": True, "share": 1, "turns": 1}]
    turns = [{"start": 0, "end": 2, "speaker": "1", "name": None}]
    heading = {"v": 1, "room": "r", "meeting": "m", "started": None, "seconds": 2, "ended": True, "since": 0}
    assert records.parse(json.dumps(heading | {"speakers": speakers, "turns": turns})).turns[0].remote == (
        "1",
    )


@pytest.mark.parametrize(
    ("place", "index", "name", "names"),
    [
        ("speakers", 0, "Zoe", ["Zoe", None]),
        ("speakers", 1, " Ben ", ["Zoë", "Ben"]),
        ("speakers", 0, "", [None, None]),
        ("turns", 1, "Ben", ["Zoë", "Ben"]),
    ],
)
def test_a_name_edited_by_hand_holds(place, index, name, names):
    document = json.loads(SAVED)
    document[place][index]["name"] = name
    assert [entry.name for entry in records.parse(json.dumps(document)).roster] == names


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "not valid JSON"),
        (SAVED.replace('"Zoë"', "Zoë"), "not valid JSON.*line"),
        pytest.param("[" * 100_000, "not valid JSON", id="nested"),
        ('{"segments": []}', "is not a record"),
        ('{"v": 2, "turns": []}', r"\(v: "),
        ('{"v": 1, "turns": [{"start": "soon", "end": 1, "speaker": "1"}]}', r"\(start: "),
        (
            json.dumps({"v": 1, "turns": [{"start": 0, "end": 1, "speaker": str(n)} for n in range(33)]}),
            "at once",
        ),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_record_is_refused_with_the_cause(tmp_path, text, cause):
    (path := tmp_path / "record.json").write_text(text, "utf-8")
    with pytest.raises(FileError, match=f"record.json: .*{cause}"):
        records.read(path)
