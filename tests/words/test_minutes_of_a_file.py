"""Minutes from a recording, with the real recogniser."""

import json

from tests.support.examples import run_examples
from tests.support.microphone import write_wav


def test_the_command_and_the_library_write_the_same_minutes(home, demo, with_moonshine):
    home.env["TALKSTICK_MODELS"] = str(with_moonshine)
    audio = write_wav(home.folder / "meeting.m4a", demo[: 14 * 16_000])
    minutes, record = home.folder / "command.md", home.folder / "record.json"
    result = home.run("file", audio, "--transcript", minutes, "--json", record)
    assert (result.returncode, result.stderr) == (0, "")
    title, _, first, second = minutes.read_text().split("\n\n")
    assert (title, first[:13], second[:13]) == ("# meeting", "**Speaker 1**", "**Speaker 2**")
    assert "plan for the new library" in first.lower()
    assert "the roof on friday" in second.lower()
    assert {line["speaker"] for line in json.loads(record.read_text())["captions"]} == {"1", "2"}

    run_examples(home, "library.md", words=True, before="import talkstick")
    assert (home.folder / "minutes.md").read_text() == minutes.read_text()
