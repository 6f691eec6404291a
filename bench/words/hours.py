"""One meeting of hours through the daemon's room and the recogniser's process, faster than real time."""

import concurrent.futures
import threading
import time
from concurrent.futures import Future
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from bench.figures import Figure, present
from bench.report import Report, number, track
from bench.service.memory import resident_mb
from talkstick.engine.interface import SAMPLE_RATE, Floats, Method
from talkstick.library.engines import create_engine, warm_up
from talkstick.models import adapter
from talkstick.service.room import Room
from talkstick.settings import Settings
from talkstick.words.interface import Words
from talkstick.words.process import Supervised
from talkstick_protocol import MISSED, Caption
from tests.support.daemon import wait_until

PARTS = 4
ROUND_SECONDS = 300
# From the second part to the last. The meeting's own words and turns take a few MB.
MOST_GROWTH_MB = 20
MOST_GROWTH_SECONDS = 0.2


class InStep(Supervised):
    """The sound waits for each result, as if the recogniser took no time. Its CPU time is measured."""

    def takes_interim(self) -> bool:
        return True

    def is_due(self, result: Future[Words], pending: int) -> bool:
        concurrent.futures.wait([result])
        return True


def measure(folder: Path, sound: Floats, hours: float, talk_share: float, report: Report) -> bool:
    """In each round, `talk_share` of the time is taken from `sound`, and the rest passes unheard."""
    models, recognition = adapter.load(folder, strict=True), InStep(folder, "moonshine", None)
    warm_up(models, Method.DEFAULT)
    room = Room(partial(create_engine, models, Method.DEFAULT), Settings(), captions=recognition)
    threading.Thread(target=recognition.run, daemon=True).start()
    talk = round(talk_share * ROUND_SECONDS * SAMPLE_RATE)
    rounds = max(1, round(hours * 3600 / PARTS / ROUND_SECONDS))
    rows, missed = [], 0
    try:
        (child,) = wait_until(psutil.Process().children)
        for _ in track(range(PARTS), "Hours"):
            finals: list[Caption] = []
            before = sum(child.cpu_times()[:2]), time.process_time()
            # Each part hears the same sound, so that the parts can be compared.
            for first in range(0, rounds * talk, talk):
                events = room.feed(sound.take(np.arange(first, first + talk), mode="wrap"))
                events += room.skip(ROUND_SECONDS * SAMPLE_RATE - talk)
                finals += [event for event in events if isinstance(event, Caption) and event.final]
            missed += sum(MISSED in each.text for each in finals)
            after = sum(child.cpu_times()[:2]), time.process_time()
            shares = [
                100 * (b - a) * SAMPLE_RATE / (rounds * talk) for a, b in zip(before, after, strict=True)
            ]
            delay = float(np.median([each.at - each.end for each in finals]))
            rows.append((len(finals), delay, *shares, resident_mb(child.pid), resident_mb()))
    finally:
        recognition.close()
    report.table(
        f"{PARTS} parts of {rounds * ROUND_SECONDS / 60:.0f} minutes, {talk_share:.0%} of them talk",
        [
            "Captions",
            "Wait to cut, s",
            "Recogniser, % of talk",
            "Room, % of talk",
            "Recogniser, MB",
            "Room, MB",
        ],
        ([row[0], number(row[1], 2), *map(number, row[2:])] for row in rows),
    )
    growth = np.subtract(rows[-1], rows[1])
    figures = [
        Figure("Growth of the recogniser's memory, MB", growth[4], MOST_GROWTH_MB, digits=1),
        Figure("Growth of the room's memory, MB", growth[5], MOST_GROWTH_MB, digits=1),
        Figure("Growth of the wait to cut, s", growth[1], MOST_GROWTH_SECONDS, digits=2),
        Figure("Captions with missed words", missed, 0),
    ]
    return present(report, "From the second part to the last", figures)
