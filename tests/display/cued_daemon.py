"""The real daemon without its engine: it hears what a test writes into a file, and minutes take no time."""

import json
import os
import sys
import wave
from operator import methodcaller
from pathlib import Path

import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Label
from talkstick_protocol import ControlClient, commands
from tests.meetings.stage import ScriptedEngine
from tests.support.daemon import COMMAND, wait_until

INPUT_SECONDS = 1200
ROOT = Path(__file__).parents[2]


class CuedDaemon:
    def __init__(self, home):
        self._cue, sound = home.folder / "cue.json", home.folder / "noise.wav"
        with wave.open(str(sound), "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            second = np.random.default_rng(0).integers(-99, 99, SAMPLE_RATE).astype("<i2")
            file.writeframes(second.tobytes() * INPUT_SECONDS)
        home.command = (sys.executable, "-m", __spec__.name)
        home.daemon("--input", sound, CUE=str(self._cue), PYTHONPATH=search_path())
        home.command = COMMAND
        self.control = ControlClient(home.control_socket)

    def hear(self, *turns):
        """Each turn is its seconds, its speaker or None, and perhaps its words. Returns the meeting's id."""
        draft = self._cue.with_suffix(".draft")
        draft.write_text(json.dumps([*turns, (0.5, None)]))
        draft.rename(self._cue)
        wait_until(lambda: not self._cue.exists(), 30)
        return self.control.status().meeting

    def end(self):
        self.control.do(commands.EndMeeting())

    def names(self, meeting):
        return {entry.speaker: entry.name for entry in self.control.export(meeting).roster}


def search_path():
    return os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))


def main():
    from talkstick.cli import main
    from talkstick.service import daemon

    cue, engines = Path(os.environ["CUE"]), []

    def new_engine(*_, **__):
        engines.append(ScriptedEngine())
        return engines[-1]

    def feed(room, *_, **__):
        events = []
        if cue.exists():
            for seconds, speaker, *words in json.loads(cue.read_text()):
                at = engines[-1].at
                engines[-1].due.append(Label(at + 0.1, at, (speaker,) if speaker else (), 0.9))
                events += room.skip(round(seconds * SAMPLE_RATE))
                for text in words:
                    end = room.meeting.timeline.at
                    line = round(end), speaker, max(0, end - seconds), end, text
                    events += room.correct(methodcaller("caption", *line, final=True))
            cue.unlink()
        return events

    daemon.create_engine, daemon.settle, daemon.Room.feed = new_engine, lambda *_: None, feed
    main()


if __name__ == "__main__":
    main()
