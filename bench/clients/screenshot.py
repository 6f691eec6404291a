"""`python -m bench screenshot`: the picture of the page in docs/display.md, from a scripted meeting."""

import random
from pathlib import Path
from typing import Annotated

import typer

from tests.support.daemon import Home
from tests.support.display import Display, chromium, gather, put_on_call, speak, take_floor
from tests.support.scripted_room import ScriptedRoom

PICTURE = Path(__file__).parents[2] / "docs" / "display.png"
NAMES = ["Maria", "Tom Okafor", "Priya", None, "Li Ming"]
EARLIER_SECONDS = [470, 230, 150, 110, 140]
ON_THE_CALL = "5"
LINES = [
    ("2", "The samples arrived on Monday, and two of the five were damaged."),
    ("5", "We can send new ones by Friday."),
    ("1", "Good. Then let us keep the date, and decide on the supplier next week"),
]


def hold_meeting(room: ScriptedRoom) -> None:
    chance = random.Random(1)
    with room.lock:
        room.facts["captions"] = True
        gather(room, NAMES, EARLIER_SECONDS)
        put_on_call(room, ON_THE_CALL)
        for _ in range(26):
            take_floor(room, chance.choice("1112345"), seconds=chance.uniform(3, 10))
            room.say(seconds=chance.uniform(0.3, 1))
        for speaker, text in LINES:
            speak(room, speaker, text, final=text.endswith("."))


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(out: Annotated[Path, typer.Option(help="Where the picture goes.")] = PICTURE) -> None:
    """Take the picture of the room's screen for the docs."""
    with (
        Home() as home,
        ScriptedRoom(home.endpoint, room="Boardroom") as room,
        room.control(home.control_socket),
        chromium() as browser,
    ):
        hold_meeting(room)
        page = browser.new_page(viewport={"width": 1920, "height": 1080}, color_scheme="dark")
        page.goto(Display(home).link)
        for part in ("#controls", ".passage"):
            page.wait_for_selector(part)
        page.screenshot(path=out)
