"""Made the files here. In a checkout of a release: `python make.py THIS_FOLDER COMMIT`."""

import sys
from pathlib import Path

folder, release = Path(sys.argv[1]), sys.argv[2]
SCRIPT = [(5, "1"), (1,), (4, "2"), (2, "2", "3"), (3, "3"), (2, "unknown"), (4, "4"), (3, "1")]

if release == "fa38b94":
    from talkstick.meetings.export import Format, render
    from talkstick.meetings.records import Records
    from talkstick.meetings.shelf import Shelf

    from talkstick.engine.interface import Origin
    from tests.meetings.stage import Stage

    records = Records(Shelf(folder / "none", 0), Shelf(folder / "archive-1.sqlite3", 4e9, archive=True))
    for ends_in_order in (True, False):
        stage = Stage(records.keep)
        stage.decide(Origin, "3", True)
        for seconds, *speakers in SCRIPT:
            stage.say(seconds, *speakers)
            records.tend(at_once=True)
        stage.correct("name", "1", "Zoë Quill")
        stage.correct("merge", "4", "2")
        stage.correct("assign", 0, 1, "new")
        if ends_in_order:
            record = records.record(stage.end()[-1].meeting)
            (folder / "record-fa38b94.json").write_text(render(record, Format.JSON))
        records.tend(at_once=True)
    records.rename("Zoë Quill", "Zoë Feather")
else:
    from talkstick.record import Format, render

    from talkstick_protocol import SpeakerLabel, SpeakerName, Timeline

    timeline, at = Timeline(), 0
    envelope = {"room": "Orchard", "meeting": "m", "seq": 1, "time": "2027-01-01T09:00:00Z"}
    for seconds, *speakers in [*SCRIPT, (0,)]:
        timeline.apply(SpeakerLabel(**envelope, at=at, start=at, speakers=speakers, confidence=1))
        at += seconds
    timeline.apply(SpeakerName(**envelope, at=at, speaker="1", name="Zoë Quill"))
    (folder / "record-4dd8efd.json").write_text(render(timeline.record(), Format.JSON))
