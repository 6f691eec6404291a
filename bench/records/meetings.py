"""`python -m bench meetings`: what records, the library and the daemon's own work cost, and the floor."""

import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import numpy as np
import psutil
import soxr
import typer

import talkstick
from bench.figures import Figure, present
from bench.report import Report
from bench.service import sounds
from bench.service.quiet import cpu_seconds
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Decision, Floats, Label, Merge, Method, Revise, Voiceprint
from talkstick.formats.export import Format, render
from talkstick.library.engines import create_engine, warm_up
from talkstick.models import adapter
from talkstick.service.room import SAVE_SECONDS, Room
from talkstick.settings import Settings
from talkstick.storage.journal import Update
from talkstick.storage.record_store import RecordStore, Retention
from talkstick.storage.records import Records
from talkstick_protocol import ControlClient, Event, SpeakerFloor, SpeakerLabel, Timeline
from talkstick_protocol.commands import EndMeeting
from tests.support.daemon import Home, Listener, wait_until
from tests.support.microphone import VirtualMicrophone

HOUR = 3600
YEAR = 365 * 24 * HOUR
MEETINGS_A_YEAR = 2000
RATE = 48_000
CLICK_LEVEL = 0.2
PAUSE_SECONDS = 0.5  # of labelled silence, for a turn to count as taken after a pause

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, no_args_is_help=True)
Corpus = Annotated[Path | None, typer.Option(envvar="TALKSTICK_CORPUS", help="Default: the demo.")]


class Chatter:
    """An engine that labels eight people's lively talk, about once a second, without listening."""

    place_in_use = False

    def __init__(self) -> None:
        self._at, self._next, self._chance = 0.0, 0.0, random.Random(0)

    def feed(self, samples: Floats, far: Floats | None = None) -> list[Decision]:
        return self.skip(len(samples))

    def skip(self, samples: int) -> list[Decision]:
        self._at += samples / SAMPLE_RATE
        decisions: list[Decision] = []
        while (at := self._next) < self._at:
            speakers = tuple(self._chance.sample("12345678", self._chance.choice([0, 1, 1, 1, 2])))
            decisions.append(Label(at, max(0, at - 0.3), speakers, 0.9))
            self._next = round(at + self._chance.uniform(0.3, 1.7), 1)
        return decisions

    def finish(self) -> list[Decision]:
        return []

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """Nobody is."""

    def correct(self, correction: Merge | Revise) -> None:
        """It does not learn."""

    def keep_apart(self, pairs: Collection[tuple[str, str]]) -> None:
        """It merges nobody."""

    def protect(self, speakers: Collection[str]) -> None:
        """It verifies nobody."""

    def room_sound(self) -> Floats:
        return np.zeros(0, np.float32)


class ClickFinder(Chatter):
    """An engine that starts a meeting at the very sample of a click."""

    def feed(self, samples: Floats, far: Floats | None = None) -> list[Decision]:
        loud = np.flatnonzero(abs(samples.reshape(len(samples), -1)[:, 0]) > CLICK_LEVEL)
        starts = self._at + loud[:1] / SAMPLE_RATE
        self.skip(len(samples))
        return [Label(self._at, float(start), ("1",), 1.0) for start in starts]

    def skip(self, samples: int) -> list[Decision]:
        self._at += samples / SAMPLE_RATE
        return []


def cpu_ms(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return 1000 * (time.process_time() - began)


def show(name: str, title: str, figures: list[Figure]) -> None:
    if not present(Report(f"meetings-{name}"), title, figures):
        raise typer.Exit(1)


@app.command()
def records() -> None:
    """CPU time to save, export and correct 8 hours, and to use a year's archive."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        figures = [*_long_meeting(Path(name)), *_archive(Path(name))]
    show("records", "Records, CPU time", figures)


def _long_meeting(folder: Path) -> Iterator[Figure]:
    kept = Records(RecordStore(folder / "recent", HOUR), RecordStore(folder / "none", 0, archive=True))
    room = Room(Chatter, Settings(), kept.keep)

    def save() -> None:
        room.skip(round(SAVE_SECONDS * SAMPLE_RATE))
        kept.tend()

    costs = (
        np.array([cpu_ms(save) for _ in range(round(8 * HOUR / SAVE_SECONDS))]).reshape(8, -1).mean(axis=1)
    )
    yield Figure("2 s of events and their save in hour 1, ms", costs[0], digits=2)
    yield Figure("The same in hour 8, ms", costs[7], digits=2)
    yield Figure("The journal of 8 hours, MB", (folder / "recent").stat().st_size / 1e6, digits=1)
    assert room.meeting
    meeting = room.meeting.id
    yield Figure("Reading it after a crash, ms", cpu_ms(lambda: kept.record(meeting)))
    yield Figure("The worker's part of an export, ms", cpu_ms(room.meeting.timeline.copy), digits=2)
    yield Figure(
        "The worker's part of a merge, ms", cpu_ms(lambda: room.correct(lambda m: m.merge("8", "7")))
    )
    room.end_meeting("command")
    yield Figure("Saving it at its end, ms", cpu_ms(kept.tend))
    yield Figure("Reading it afterwards, ms", cpu_ms(lambda: kept.record(meeting)))
    yield Figure(
        "Naming a speaker afterwards, ms", cpu_ms(lambda: kept.correct(meeting, lambda m: m.name("1", "Ann")))
    )
    record = kept.record(meeting)
    yield Figure("Its turns", len(record.turns))
    for form in Format:
        yield Figure(f"Writing it as {form.name}, ms", cpu_ms(partial(render, record, form)))


def _archive(folder: Path) -> Iterator[Figure]:
    updates: list[Update] = []
    room = Room(Chatter, Settings(), updates.append)
    room.skip(HOUR * SAMPLE_RATE)
    room.correct(lambda meeting: meeting.name("1", "Ann"))
    room.end_meeting("command")
    store, hour = RecordStore(folder / "archive", YEAR, archive=True), updates[-1]
    for number in range(MEETINGS_A_YEAR):
        until = time.time() - YEAR * number / MEETINGS_A_YEAR
        store.save(replace(hour, meeting=f"{number:08}"), Retention(until, until + YEAR))
    kept = Records(RecordStore(folder / "none", 0), store)
    yield Figure(f"An archive of {MEETINGS_A_YEAR} hours, MB", store.path.stat().st_size / 1e6)
    yield Figure("Opening it, ms", cpu_ms(kept.open))
    yield Figure("Listing all, ms", cpu_ms(kept.summaries))
    yield Figure("Reading one, ms", cpu_ms(lambda: kept.record(kept.summaries(prefix="00001000")[0].meeting)))
    yield Figure("Deleting one, ms", cpu_ms(lambda: kept.delete("00001000")))
    yield Figure("Forgetting a name in all, ms", cpu_ms(lambda: kept.forget("Ann")))


def _built_in() -> adapter.Models:
    with tempfile.TemporaryDirectory() as empty:
        models = adapter.load(Path(empty), strict=True)
    warm_up(models, Method.DEFAULT)
    return models


def _percent(feed: Callable[[Floats], object], sound: Floats, rate: int, block_seconds: float) -> float:
    blocks = np.array_split(sound, max(1, round(len(sound) / rate / block_seconds)))
    return cpu_ms(lambda: [feed(block) for block in blocks]) / 10 / (len(sound) / rate)


@app.command()
def library(corpus: Corpus = None, seconds: float = 120) -> None:
    """What small blocks cost, with the built-in models."""
    models, mono = _built_in(), sounds.speech(sounds.recordings(corpus), seconds)
    stereo = np.repeat(soxr.resample(mono, SAMPLE_RATE, RATE)[:, None], 2, axis=1)
    engine = create_engine(models, Method.DEFAULT)
    figures = [
        Figure("The engine alone, in blocks of 1 s", _percent(engine.feed, mono, SAMPLE_RATE, 1), digits=2)
    ]
    for title, sound, rate, channels in (
        ("16 kHz mono", mono, SAMPLE_RATE, 1),
        ("48 kHz stereo", stereo, RATE, 2),
    ):
        for block in (1, 0.01):
            cost = _percent(talkstick.Diarizer(rate, channels, models=models).feed, sound, rate, block)
            figures.append(Figure(f"{title}, in blocks of {block} s", cost, digits=2))
    show("library", "The library, % of one core", figures)


@app.command()
def daemon(corpus: Corpus = None, seconds: float = 60) -> None:
    """The whole daemon in a meeting at 48 kHz stereo, over the engine alone; built-in models."""
    mono = sounds.speech(sounds.recordings(corpus), seconds)
    with VirtualMicrophone() as microphone, Home() as home, Listener(home.endpoint) as listener:
        home.env |= microphone.env
        process = psutil.Process(home.daemon().process.pid)
        listener.wait_for("state", audio="ok")
        player = microphone.play(mono)
        listener.wait_for("speaker.floor")
        began, used = time.monotonic(), cpu_seconds(process)
        before = {thread.id: sum(thread[1:]) for thread in process.threads()}
        player.wait()
        whole, passed = cpu_seconds(process) - used, time.monotonic() - began
        threads = sorted((sum(each[1:]) - before.get(each.id, 0) for each in process.threads()), reverse=True)
    alone = _percent(create_engine(_built_in(), Method.DEFAULT).feed, mono, SAMPLE_RATE, 1)
    figures = [
        Figure("The engine alone, at full speed", alone, digits=2),
        Figure("The daemon", 100 * whole / passed, digits=2),
        *(
            Figure(f"Its busiest thread {n}", 100 * each / passed, digits=2)
            for n, each in enumerate(threads[:4], 1)
        ),
        Figure("The daemon over the engine, times", 100 * whole / passed / alone, at_most=3, digits=1),
    ]
    show("daemon", "In a meeting, % of one core", figures)


@app.command()
def floor(corpus: Corpus = None, models: Path | None = None, seconds: float = 300) -> None:
    """How soon the floor follows a label after a pause, and how much calmer it is."""
    loaded = adapter.load(models, strict=True) if models else _built_in()
    delays: list[float] = []
    gaps: list[float] = []
    labelled = given = 0
    for path in sounds.recordings(corpus):
        live = talkstick.Diarizer(models=loaded)
        events = live.feed(read_all(path, max_seconds=seconds)) + live.finish()
        floors = [event for event in events if isinstance(event, SpeakerFloor) and event.speaker]
        delays += _delays(events)
        gaps += [later.at - earlier.at for earlier, later in pairwise(floors)]
        main = [event.speakers[0] for event in events if isinstance(event, SpeakerLabel) and event.speakers]
        labelled += sum(a != b for a, b in pairwise(each for each in main if each != "unknown"))
        given += sum(a.speaker != b.speaker for a, b in pairwise(floors))
    figures = [
        Figure("Turns taken after a pause", len(delays)),
        Figure("From the label to the floor, median, s", float(np.median(delays)), at_most=0.3, digits=2),
        Figure("Within 0.3 s, %", 100 * float(np.mean(np.array(delays) < 0.3001)), digits=1),
        Figure("The longest, s", max(delays), digits=2),
        Figure("Least time between two speakers, s", min(gaps), at_least=1, digits=2),
        Figure("Changes of the labels' main speaker", labelled),
        Figure("Changes of the floor's", given),
    ]
    show("floor", "The floor", figures)


def _delays(events: list[Event]) -> Iterator[float]:
    """For each label that starts someone new after a pause, and that no other replaces for a second."""
    timeline = Timeline()
    labels = [event for event in events if isinstance(event, SpeakerLabel)]
    lasts = {label.seq: later.at - label.at for label, later in pairwise(labels)}
    for index, event in enumerate(events):
        timeline.apply(event)
        if not isinstance(event, SpeakerLabel) or len(event.speakers) != 1 or lasts.get(event.seq, 0) < 1:
            continue
        before = [turn for turn in timeline.turns(event.start - PAUSE_SECONDS) if turn.start < event.start]
        if not before and event.speakers[0] not in (timeline.floor, "unknown"):
            floors = (later for later in events[index:] if isinstance(later, SpeakerFloor))
            yield next((each.at for each in floors if each.speaker == event.speakers[0]), np.inf) - event.at


CLICK_DAEMON = """
from bench.records.meetings import ClickFinder
from talkstick.cli import main
from talkstick.service import daemon
daemon.create_engine = lambda *_, **__: ClickFinder()
main()
"""


@app.command()
def started(clicks: int = 15) -> None:
    """How far `started` is from when a second recorder, with 5 ms of latency, got the same click."""
    click = np.zeros(SAMPLE_RATE, np.float32)
    click[SAMPLE_RATE // 2 :][:80] = 0.8
    errors = []
    with VirtualMicrophone() as microphone, Home() as home, Listener(home.endpoint) as listener:
        home.env |= microphone.env
        home.command = (sys.executable, "-c", CLICK_DAEMON)
        home.daemon()
        listener.wait_for("state", audio="ok")
        control = ControlClient(home.control_socket)
        with _witness(microphone) as heard:
            for _ in range(clicks):
                microphone.play(click).wait()
                stated = datetime.fromisoformat(listener.wait_for("meeting.start")["started"])
                errors.append(1000 * (stated.timestamp() - wait_until(lambda: heard).pop()))
                control.do(EndMeeting())
    figures = [
        Figure("Median, ms", float(np.median(errors))),
        Figure("Worst, ms", max(map(abs, errors)), at_most=50),
    ]
    show("started", "`started`, less the time of the sound", figures)


@contextmanager
def _witness(microphone: VirtualMicrophone) -> Iterator[list[float]]:
    """The Unix time of each click, by the block that came soonest in the 0.3 s after it."""
    heard: list[float] = []
    command = ["parec", "--raw", "--format=float32le", "--channels=1", f"--rate={RATE}", "--latency-msec=5"]

    def listen(descriptor: int) -> None:
        frames, click, estimates = 0, -RATE, []
        while data := os.read(descriptor, 2**20):
            loud = np.flatnonzero(np.frombuffer(data, "<f4") > CLICK_LEVEL)
            if len(loud) and frames > click + RATE / 2:
                click = frames + int(loud[0])
            frames += len(data) // 4
            if frames - click < 0.3 * RATE:
                estimates.append(time.time() - (frames - click) / RATE)
            elif estimates:
                heard.append(min(estimates))
                estimates = []

    with subprocess.Popen(command, env=os.environ | microphone.env, stdout=subprocess.PIPE) as recorder:
        assert recorder.stdout
        reader = threading.Thread(target=listen, args=(recorder.stdout.fileno(),))
        reader.start()
        try:
            yield heard
        finally:
            recorder.kill()
            reader.join()
