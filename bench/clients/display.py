"""`python -m bench display`: from an event to the screen, and memory over a day. Exits with 1 on a miss.

A scripted room publishes over TCP to the real `talkstick display`, and headless Chromium draws the page,
with captions.
"""

import asyncio
import json
import math
import random
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

import aiohttp
import psutil
import typer
from playwright.sync_api import Browser, Page

from bench.figures import Figure, present
from bench.measures.live import percentiles
from bench.report import RESULTS_FOLDER, Report, track
from talkstick.display.events import MAX_READERS
from talkstick.display.view import WINDOW_SECONDS
from talkstick_protocol import MeetingEnd, SpeakerMerge, SpeakerName, SpeakerRevise
from tests.support.daemon import Home
from tests.support.display import Display, chromium, speak
from tests.support.scripted_room import ScriptedRoom

LATENCY_P99_MS = 100.0
RELOAD_MS = 1000.0
SERVER_GROWTH_MB = 5.0
HEAP_GROWTH_MB = 2.0
RENDERER_GROWTH_MB = 30.0
NODE_GROWTH = 50  # Two rows of the roster.

SCREENS = {"1080p": (1920, 1080), "4K": (3840, 2160)}
SPEAKERS = 20
EVENT_GAP_SECONDS = (0.2, 0.4)
TURN_SECONDS = (1.0, 7.0)
PAUSE_SECONDS = (0.2, 1.0)
MEETING_SECONDS = 3600.0
SETTLING_SHARE = 1 / 8  # Of the day. By then the server's timeline is full and the page's code compiled.
SAMPLES = 24
RELOADS = 10
MB = 1e6
WORDS_A_SECOND = 3
VOCABULARY = ("we", "should", "decide", "on", "the", "supplier", "before", "Friday")

# A frame is on the screen by the time the browser begins the one after it.
WATCH_SCREEN = """() => {
  window.shown = [];
  const now = document.getElementById("now");
  new MutationObserver(() => {
    const speaker = now.dataset.speaker;
    requestAnimationFrame(() => requestAnimationFrame(() => shown.push([speaker, Date.now() / 1000])));
  }).observe(now, { attributeFilter: ["data-speaker"] });
}"""
WATCH_LOAD = """
window.drawn = new Promise((resolve) => new MutationObserver(() => {
  if (!document.querySelector('.lane path:not([d=""])')) return;
  requestAnimationFrame(() => requestAnimationFrame(() => resolve(performance.now())));
}).observe(document, { subtree: true, childList: true }));"""
# Lets the script wait until the page has taken in a moment of the meeting.
COUNT_VIEWS = """
window.views = 0;
let latest, check;
window.reach = (id, at) => new Promise((resolve) => {
  check = () => latest?.id === id && latest.at >= at && resolve();
  check();
});
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    this.addEventListener("message", (event) => {
      views++;
      latest = JSON.parse(event.data).view.meeting;
      check?.();
    });
  }
};"""


class Conversation:
    """Twenty people in quick turns, with overlap, corrections, names and duplicates that get merged."""

    def __init__(self, room: ScriptedRoom) -> None:
        self.room, self.chance = room, random.Random(0)
        self.people = [str(number + 1) for number in range(SPEAKERS)]
        self._duplicates = SPEAKERS
        room.facts["captions"] = True

    def begin(self) -> None:
        self.room.begin()
        for speaker in self.people:
            self.room.say(speaker, seconds=1)

    def talk(self, speaker: str) -> None:
        seconds = self.chance.uniform(*TURN_SECONDS)
        words = self.chance.choices(VOCABULARY, k=round(WORDS_A_SECOND * seconds))
        speak(self.room, speaker, " ".join(words), seconds)

    def turn(self) -> None:
        room, chance = self.room, self.chance
        first, second = chance.sample(self.people, 2)
        with room.lock:
            start, draw = room.at, chance.random()
            self.talk(first)
            if draw < 0.2:
                room.say(first, second, seconds=0.5)
            elif draw < 0.3:
                room.send(SpeakerRevise, start=start, end=start + 0.5, speakers=[second])
            elif draw < 0.32:
                room.send(SpeakerName, speaker=first, name=f"Guest {chance.randrange(10**6)}")
            elif draw < 0.33:
                self._duplicates += 1
                room.say(str(self._duplicates), seconds=1)
                room.send(SpeakerMerge, source=str(self._duplicates), into=first)
            room.say(seconds=chance.uniform(*PAUSE_SECONDS))
            room.send_state()


@contextmanager
def showing(browser: Browser, screen: str) -> Iterator[tuple[Conversation, Display, Page]]:
    width, height = SCREENS[screen]
    with (
        Home() as home,
        ScriptedRoom(home.endpoint) as room,
        browser.new_context(viewport={"width": width, "height": height}) as context,
    ):
        display, talk = Display(home), Conversation(room)
        talk.begin()
        while room.at < WINDOW_SECONDS:
            talk.turn()
        yield talk, display, context.new_page()


def latencies(browser: Browser, screen: str, events: int) -> list[float]:
    """Milliseconds from making each floor to the frame that shows its speaker; infinite if none does."""
    with showing(browser, screen) as (talk, display, page):
        page.goto(display.link)
        page.wait_for_selector(".row")
        page.evaluate(WATCH_SCREEN)
        sent = []
        for index in track(range(events), f"Event to screen, {screen}"):
            time.sleep(talk.chance.uniform(*EVENT_GAP_SECONDS))
            speaker = talk.people[index % SPEAKERS]
            sent.append((speaker, time.time()))
            talk.talk(speaker)
        time.sleep(1)
        shown: list[tuple[str, float]] = page.evaluate("shown")

    def wait(index: int) -> float:
        speaker, start = sent[index]
        their_next = sent[index + SPEAKERS][1] if index + SPEAKERS < events else math.inf
        return next((at - start for who, at in shown if who == speaker and start < at < their_next), math.inf)

    return [1000 * wait(index) for index in range(events)]


async def stream(readers: int, events: int) -> list[Figure]:
    """From making each floor to its arrival at each reader of `/events`, and the server's share of a core."""
    times: list[float] = []

    async def read(response: aiohttp.ClientResponse) -> None:
        floors = 0
        while floors < events:
            if b'"type":"speaker.floor"' in (line := await response.content.readline()):
                made = datetime.fromisoformat(json.loads(line.removeprefix(b"data: "))["time"])
                times.append(1000 * (time.time() - made.timestamp()))
                floors += 1

    with Home() as home, ScriptedRoom(home.endpoint) as room:
        display, talk = Display(home), Conversation(room)
        talk.begin()
        async with aiohttp.ClientSession() as session:
            responses = [await session.get(f"{display.url}events") for _ in range(readers)]
            await responses[-1].content.readuntil(b"data: ")
            server = psutil.Process(display.process.pid)
            server.cpu_percent()
            reading = asyncio.gather(*map(read, responses))
            for _ in track(range(events), f"Event to {readers} readers"):
                await asyncio.sleep(talk.chance.uniform(*EVENT_GAP_SECONDS))
                talk.turn()
            await reading
            cost = Figure("Server, % of a core", server.cpu_percent(), digits=1)
    return [*(Figure(f"{name}, ms", value, digits=1) for name, value in percentiles(times).items()), cost]


def reloads(browser: Browser, screen: str) -> list[float]:
    """Milliseconds from the start of each reload to the frame that has the history."""
    with showing(browser, screen) as (_, display, page):
        page.add_init_script(WATCH_LOAD)
        page.goto(display.link)
        page.evaluate("drawn")
        times = []
        for _number in range(RELOADS):
            page.reload()
            times.append(page.evaluate("drawn"))
        return times


@dataclass(frozen=True)
class Sample:
    hours: float
    server_mb: float
    renderer_mb: float
    heap_mb: float
    nodes: int
    views: int


def day(browser: Browser, hours: float, meeting_seconds: float) -> list[Sample]:
    """Memory after garbage collection. The page draws every turn: the next waits until it has."""
    with showing(browser, "1080p") as (talk, display, page):
        room, tools = talk.room, page.context.new_cdp_session(page)
        page.add_init_script(COUNT_VIEWS)
        page.goto(display.link)
        page.wait_for_selector(".row")
        # Chromium holds on to the rows that it removed last, so the first sample must have some too.
        room.begin()
        page.evaluate("([id, at]) => reach(id, at)", [room.meeting, room.at])
        talk.begin()
        samples, seconds = [], 0.0
        for index in track(range(1, SAMPLES + 1), "A day"):
            while seconds < 3600 * hours * index / SAMPLES:
                if room.at >= meeting_seconds:
                    room.send(MeetingEnd, roster=room.timeline.roster())
                    talk.begin()
                before = room.at
                talk.turn()
                seconds += room.at - before
                page.evaluate("([id, at]) => reach(id, at)", [room.meeting, room.at])
            tools.send("HeapProfiler.collectGarbage")
            processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
            renderers = [psutil.Process(each["id"]) for each in processes if each["type"] == "renderer"]
            sample = Sample(
                hours=seconds / 3600,
                server_mb=psutil.Process(display.process.pid).memory_info().rss / MB,
                renderer_mb=sum(each.memory_full_info().uss for each in renderers) / MB,
                heap_mb=tools.send("Runtime.getHeapUsage")["usedSize"] / MB,
                nodes=tools.send("Memory.getDOMCounters")["nodes"],
                views=page.evaluate("views"),
            )
            samples.append(sample)
        return samples


def growth(samples: list[Sample]) -> list[Figure]:
    first, last = samples[round(SETTLING_SHARE * len(samples)) - 1], samples[-1]
    return [
        Figure("Hours", last.hours, digits=1),
        Figure("Views drawn", last.views),
        Figure("Server, MB", last.server_mb),
        Figure("Server's growth, MB", last.server_mb - first.server_mb, SERVER_GROWTH_MB, digits=1),
        Figure("Renderer, MB", last.renderer_mb),
        Figure("Renderer's growth, MB", last.renderer_mb - first.renderer_mb, RENDERER_GROWTH_MB, digits=1),
        Figure("Script heap's growth, MB", last.heap_mb - first.heap_mb, HEAP_GROWTH_MB, digits=2),
        Figure("DOM nodes' growth", last.nodes - first.nodes, NODE_GROWTH),
    ]


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    events: Annotated[int, typer.Option(min=0, help="Floors timed on each screen; 0 for none.")] = 500,
    hours: Annotated[float, typer.Option(min=0, help="The simulated day's length; 0 for none.")] = 24,
    out: Annotated[Path, typer.Option(help="Where the tables and JSON go.")] = RESULTS_FOLDER,
) -> None:
    """Event to screen and to `/events`, and the memory of page and server over a simulated day."""
    met = []
    for screen in SCREENS if events else ():
        report = Report(f"display-latency-{screen}", out)
        with chromium() as browser:
            times = report.data["milliseconds"] = latencies(browser, screen, events)
            slowest_reload = max(reloads(browser, screen))
        figures = [
            Figure(f"{name}, ms", value, LATENCY_P99_MS if name == "p99" else None)
            for name, value in percentiles(times).items()
        ]
        figures.append(Figure(f"Slowest of {RELOADS} reloads, ms", slowest_reload, RELOAD_MS))
        met.append(present(report, f"Event to screen, {screen}", [Figure("Events", events), *figures]))
    for readers in (1, MAX_READERS) if events else ():
        figures = asyncio.run(stream(readers, events))
        met.append(present(Report(f"display-events-{readers}", out), f"Event to {readers} readers", figures))
    for name, meeting_seconds in {"hourly": MEETING_SECONDS, "endless": math.inf}.items() if hours else ():
        report = Report(f"display-day-{name}", out)
        with chromium() as browser:
            samples = report.data["samples"] = day(browser, hours, meeting_seconds)
        met.append(present(report, f"The display's memory, {name} meeting", growth(samples)))
    if not all(met):
        sys.exit("bench: a target was missed")
