"""`talkstick display` as a process, and a real Chromium to look at it with."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright

from talkstick_protocol import Audio, Caption, FarEnd, SpeakerFloor, SpeakerName, SpeakerRevise
from tests.support.daemon import Home, free_port
from tests.support.scripted_room import ScriptedRoom

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium() -> Iterator[Browser]:
    """Headless, with a fresh profile and no background connections."""
    if CHROMIUM is None:
        raise RuntimeError("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE_FLAGS)
        try:
            yield browser
        finally:
            browser.close()


class Display:
    """A running `talkstick display`. `link` is what it printed; `url` is that without the token."""

    def __init__(self, home: Home, *arguments: object, port: int | None = None) -> None:
        self.port = port or free_port()
        self.process = home.spawn(
            "display", "--port", self.port, *arguments, stdout=subprocess.PIPE, text=True
        )
        assert self.process.stdout is not None
        with self.process.stdout as output:
            self.link: str = output.readline().strip()
        if "#token=" not in self.link:
            raise RuntimeError(f"the display printed no link, and ended with {self.process.wait(10)}")
        self.url, self.token = self.link.split("#token=")

    def stop(self) -> int:
        """Send SIGTERM and return the exit code."""
        self.process.terminate()
        return self.process.wait(30)


def take_floor(room: ScriptedRoom, *speakers: str, seconds: float = 0.0) -> None:
    """These speak, and the first has the floor."""
    with room.lock:
        start = room.at
        room.say(*speakers, seconds=seconds)
        room.send(SpeakerFloor, speaker=speakers[0] if speakers else None, start=start)


def gather(room: ScriptedRoom, names: Sequence[str | None], seconds: Sequence[float] = ()) -> None:
    """Begin a meeting in which these have spoken in turn, as "1", "2" and so on; by default for 10 s each."""
    with room.lock:
        room.begin()
        for index, name in enumerate(names):
            take_floor(room, str(index + 1), seconds=seconds[index] if index < len(seconds) else 10)
            room.send(SpeakerName, speaker=str(index + 1), name=name)


def put_on_call(room: ScriptedRoom, *speakers: str, audio: Audio = "ok") -> None:
    """The far end is being listened to, and these voices have come from it all along."""
    with room.lock:
        room.on_call.update(speakers)
        for turn in room.timeline.turns():
            if remote := [speaker for speaker in turn.speakers if speaker in room.on_call]:
                room.send(
                    SpeakerRevise, start=turn.start, end=turn.end, speakers=turn.speakers, remote=remote
                )
        for speaker in speakers:
            room.timeline.locate(speaker, remote=True, channel=None)
        room.facts["far_end"] = FarEnd(source="speakers", audio=audio)
        room.send_state()


def speak(room: ScriptedRoom, speaker: str, text: str, seconds: float = 4.0, *, final: bool = True) -> int:
    """The speaker has the floor and says this. Returns the caption's number."""
    with room.lock:
        start, number = room.at, round(1000 * room.at)
        take_floor(room, speaker, seconds=seconds)
        room.send(Caption, caption=number, speaker=speaker, start=start, end=room.at, text=text, final=final)
        return number
