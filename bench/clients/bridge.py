"""Many simulated rooms on one bridge, each in a meeting and with keys: `python -m bench bridge`."""

import json
import random
import resource
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import numpy as np
import psutil
import typer
import zmq

from bench.report import RESULTS_FOLDER, Report
from bench.service.memory import peak_mb, resident_mb
from bench.service.targets import Figure, present
from talkstick.meetings.meeting import Stamper
from talkstick.transport.keys import write_new_pair
from talkstick_protocol import Event, RosterEntry, SpeakerFloor, SpeakerLabel, State, encode
from tests.support.building import Bridge, Mosquitto, Watcher
from tests.support.daemon import Home, wait_until

# Each second a room sends its state and two labels, and every fifth second the floor changes hands.
LABELS_A_SECOND, FLOOR_SECONDS, SPEAKERS, TICKS_A_SECOND = 2, 5, 8, 50
SCRAPE_SECONDS = 15.0
ROSTER = tuple(RosterEntry(speaker=str(n), name=f"Speaker number {n}", seconds=60) for n in range(SPEAKERS))


class Building:
    """A context manager: rooms that one thread serves. `floors` has when each room's floor last changed."""

    def __init__(self, endpoints: list[str], secret_key: bytes) -> None:
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self._context.set(zmq.MAX_SOCKETS, len(endpoints) + 10)
        self._sockets = [self._context.socket(zmq.PUB) for _ in endpoints]
        for socket, endpoint in zip(self._sockets, endpoints, strict=True):
            socket.curve_secretkey, socket.curve_server, socket.linger = secret_key, True, 0
            socket.bind(endpoint)
        self.endpoints = [socket.getsockopt_string(zmq.LAST_ENDPOINT) for socket in self._sockets]
        self.floors: list[tuple[str, str, float]] = []
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join()
        self._context.destroy()

    def _serve(self) -> None:
        stamps = [Stamper(f"room-{number}") for number in range(len(self._sockets))]
        floors, draw, began, tick = [0] * len(stamps), random.Random(0), time.monotonic(), 0
        while not self._stop.wait(max(0, began + tick / TICKS_A_SECOND - time.monotonic())):
            at = tick / TICKS_A_SECOND
            for number in range(tick % TICKS_A_SECOND, len(stamps), TICKS_A_SECOND):
                stamp, events = stamps[number], list[Event]()
                if (int(at) + number) % FLOOR_SECONDS == 0:
                    floors[number] = (floors[number] + draw.randrange(1, SPEAKERS)) % SPEAKERS
                    events.append(stamp(SpeakerFloor, "m", at, speaker=str(floors[number]), start=at))
                    self.floors.append((f"room-{number}", str(floors[number]), time.monotonic()))
                floor = str(floors[number])
                for _ in range(LABELS_A_SECOND):
                    events.append(stamp(SpeakerLabel, "m", at, start=at, speakers=(floor,), confidence=1))
                facts = {"audio": "ok", "level_db": draw.uniform(-60, -20), "roster": ROSTER, "floor": floor}
                for event in (*events, stamp(State, "m", at, seqs=dict(stamp.seqs), **facts)):
                    self._sockets[number].send_multipart(encode(event))
            tick += 1


def measure(rooms: int, seconds: float) -> list[Figure]:
    public_key, secret_key = zmq.curve_keypair()
    with Home() as home, Mosquitto(home.folder) as broker, ExitStack() as running:
        write_new_pair(key := home.folder / "bridge.key", lambda _: public_key.decode())
        building = running.enter_context(Building(["tcp://127.0.0.1:*"] * rooms, secret_key))
        arguments = [word for each in building.endpoints for word in ("--connect", each, "--key", key)]
        bridge = Bridge(home, *arguments, "--mqtt", broker.url, "--names")
        process = psutil.Process(bridge.process.pid)

        def until_rooms_are(up: bool, watcher: Watcher) -> None:
            def count() -> int:
                return sum(
                    json.loads(text)["up"] == up
                    for at, text in watcher.topics.items()
                    if at.endswith("/state")
                )

            wait_until(lambda: count() == rooms)

        def percent_of_a_core(duration: float) -> float:
            began, used = time.monotonic(), sum(process.cpu_times()[:2])
            while (left := began + duration - time.monotonic()) > 0:
                scrapes.append(_timed(bridge.scrape))
                time.sleep(min(left, SCRAPE_SECONDS))
            return 100 * (sum(process.cpu_times()[:2]) - used) / (time.monotonic() - began)

        scrapes: list[float] = []
        with Watcher(broker) as watcher:
            until_rooms_are(True, watcher)
            bridge.scrape()
            before, first = resident_mb(process.pid), len(building.floors)
            busy = percent_of_a_core(seconds)
            sent, growth, scrape = building.floors[first:], resident_mb(process.pid) - before, max(scrapes)
            time.sleep(1)
            delays = _delays(sent, watcher)
        broker.stop()
        broker.start()
        with Watcher(broker) as watcher:
            refilled = _timed(lambda: until_rooms_are(True, watcher))
            running.close()
            until_rooms_are(False, watcher)
            idle = percent_of_a_core(seconds / 4)
            with Building(building.endpoints, secret_key):
                back = _timed(lambda: until_rooms_are(True, watcher))
        return [
            Figure("Rooms", rooms),
            Figure("CPU, % of a core", busy, digits=1),
            Figure("CPU with every room down, % of a core", idle, digits=1),
            Figure("Peak memory, MB", peak_mb(process.pid)),
            Figure("Growth of memory, MB", growth, digits=1),
            Figure("Changes of floor sent", len(sent)),
            Figure("Changes of floor lost", len(sent) - len(delays), at_most=0),
            Figure("Room to MQTT client, median ms", 1000 * float(np.median(delays)), digits=1),
            Figure("Room to MQTT client, p99 ms", 1000 * float(np.percentile(delays, 99)), digits=1),
            Figure("Slowest scrape, ms", 1000 * scrape),
            Figure("A restarted broker holds every room after, s", refilled, digits=1),
            Figure("Restarted rooms are all up after, s", back, digits=1),
        ]


def _timed(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def _delays(sent: list[tuple[str, str, float]], watcher: Watcher) -> list[float]:
    """Of those changes of floor that arrived before the room's next one was due."""
    arrivals: dict[tuple[str, str], list[float]] = {}
    for message in watcher.heard:
        if message.topic.startswith("talkstick/") and message.topic.endswith("/floor"):
            what = message.topic.split("/")[2], json.loads(message.payload)["speaker"]
            arrivals.setdefault(what, []).append(message.timestamp)
    waits = ([time - at for time in arrivals.get((room, speaker), ())] for room, speaker, at in sent)
    return [timely[0] for each in waits if (timely := [wait for wait in each if 0 <= wait < FLOOR_SECONDS])]


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(rooms: int = 200, seconds: float = 60.0, out: Path = RESULTS_FOLDER) -> None:
    """Measure the bridge's CPU, memory, delay and recovery, with a real mosquitto."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    raise typer.Exit(not present(Report("bridge", out), "One bridge", measure(rooms, seconds)))
