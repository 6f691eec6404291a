"""What users wait for besides the engine: `python -m bench overheads`.

Each command's start, the people store at two sizes, and the publisher's cost of an event. All are CPU time.
"""

import resource
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import typer

from bench.report import RESULTS_FOLDER, Report
from bench.service.targets import Figure, present
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.meetings.meeting import Stamper
from talkstick.models import adapter
from talkstick.people.enrolment import voiceprint
from talkstick.people.store import PeopleStore
from talkstick.settings import Settings
from talkstick.transport.publisher import QUEUED_EVENTS, Publisher
from talkstick_protocol import SpeakerLabel
from tests.support.daemon import Home, Listener

COMMANDS = ("--version", "--help", "status", "meeting list", "meeting resume", "people list", "keys list")
REPEATS = 5
SAMPLE_SECONDS = 15


def starts(home: Home) -> Iterator[Figure]:
    """With a daemon running, and with bytecode, as after `make install`."""
    home.env.pop("PYTHONDONTWRITEBYTECODE", None)
    home.env["PYTHONPYCACHEPREFIX"] = str(home.folder / "bytecode")
    daemon = home.daemon()

    def cost(command: str) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        if complaint := home.run(*command.split()).stderr:
            raise RuntimeError(complaint)
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)

    for command in COMMANDS:
        yield Figure(f"talkstick {command}, ms", 1000 * statistics.median(map(cost, [command] * REPEATS)))
    daemon.stop()


def people(home: Home, count: int) -> Iterator[Figure]:
    """Everyone has a sample of the usual length, and a real voiceprint."""
    models, store = (
        adapter.load(home.folder / "no models", strict=False),
        PeopleStore(home.folder / f"{count}"),
    )
    demo = read_all(Path(adapter.__file__).parents[1] / "demo/conversation.opus")
    made = voiceprint(models, np.tile(demo[: 3 * SAMPLE_RATE], 3))
    sample, key = demo[: SAMPLE_SECONDS * SAMPLE_RATE], models.voiceprint_key
    for number in range(count - 1):
        store.add(f"Person {number}", sample, key, made)
    jobs: dict[str, Callable[[], object]] = {
        "enrol": lambda: store.add("Maria", sample, key, made),
        "list": store.people,
        "load the voiceprints": lambda: store.voiceprints(key, lambda _: made),
        "rename": lambda: store.rename("Maria", "Mia"),
        "forget": lambda: store.forget("Person 1"),
    }
    for name, job in jobs.items():
        began = time.process_time()
        job()
        yield Figure(f"{count} people: {name}, ms", 1000 * (time.process_time() - began))


def publishing(home: Home, subscribers: int) -> Figure:
    """On the worker's thread. ZeroMQ's own thread does the rest."""
    event = Stamper("Orchard")(SpeakerLabel, "meeting", 1.0, start=0.5, speakers=("1",), confidence=0.9)
    with Publisher(Settings(bind=home.endpoint)) as publisher, ExitStack() as stack:
        for _ in range(subscribers):
            stack.enter_context(Listener(home.endpoint))
            publisher.sockets[0].recv()
        publisher.send(event)
        count, began = QUEUED_EVENTS // 2, time.thread_time()
        for _ in range(count):
            publisher.send(event)
        return Figure(
            f"An event to {subscribers} subscribers, µs", 1e6 * (time.thread_time() - began) / count
        )


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(enrolled: int = 1000, out: Path = RESULTS_FOLDER) -> None:
    """The store takes 1 MB of the temporary folder for each person."""
    with Home() as home:
        figures = [*starts(home), *people(home, enrolled // 10), *people(home, enrolled)]
        figures += [publishing(home, subscribers) for subscribers in (1, 100)]
    present(Report("overheads", out), "Overheads", figures)
