"""Corrections to a saved record, with no daemon."""

import json

import pytest
from typer.testing import CliRunner

from talkstick.cli.meeting import app
from talkstick.errors import TalkstickError
from talkstick.formats.export import Format, render
from tests.meetings.stage import Stage


@pytest.fixture
def path(tmp_path):
    stage = Stage()
    lines = [("1", "Shall we begin"), ("2", "aa bb cc dd"), ("unknown", "Sorry"), ("3", "Yes")]
    for number, (speaker, text) in enumerate(lines):
        stage.say(4, speaker)
        stage.write(number, speaker, 4 * number, 4 * number + 4, text)
    path = tmp_path / "my record.json"
    path.write_text(render(stage.timeline.record(), Format.JSON))
    return path


def meeting(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_names_merges_and_assignments_reach_the_turns_and_the_words(path):
    before = json.loads(path.read_text())
    meeting("name", "1", "Zoë", "--record", path)
    assert f"merge 3 1 --record '{path}'" in meeting("name", "3", "zoë", "--record", path)
    meeting("merge", "3", "1", "--record", path)
    assert "Speaker A has" in meeting("assign", "0:06", "0:12", "new", "--record", path)
    after = json.loads(path.read_text())
    assert [(each["name"] or each["speaker"], each["text"]) for each in after["captions"]] == [
        ("Zoë", "Shall we begin"),
        ("2", "aa bb"),
        ("A", "cc dd"),
        ("A", "Sorry"),
        ("Zoë", "Yes"),
    ]
    assert [(each["speaker"], each["seconds"]) for each in after["speakers"]] == [
        ("1", 8),
        ("2", 2),
        ("A", 6),
    ]
    for changed in ("speakers", "turns", "captions"):
        del before[changed], after[changed]
    assert after == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(("merge", "1", "9"), "no speaker"), (("name", "1", "Al", "--meeting", "ab"), "not both")],
)
def test_a_refused_correction_leaves_the_file_alone(path, arguments, cause):
    before = path.read_bytes()
    with pytest.raises(TalkstickError, match=cause):
        meeting(*arguments, "--record", path)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])
