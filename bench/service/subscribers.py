"""Many subscribers, some of which never read: the others must lose nothing and wait no longer."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack

import zmq

from bench.figures import Figure
from bench.measures.live import percentiles
from bench.service import targets
from bench.service.rig import Rig, listening
from bench.systems import System
from talkstick.engine.interface import Floats
from talkstick_protocol import State
from talkstick_protocol.commands import MAX_NAME_CHARACTERS, NameSpeaker
from tests.support.daemon import Json, Listener, wait_until

# Enough to fill the daemon's queue for a subscriber and the kernel's buffers behind it.
FILLING_EVENTS = 12_000
FILLING_NAMES = [letter * MAX_NAME_CHARACTERS for letter in "\U00020000\U00020001"]  # four bytes each
STALLED_BUFFER_BYTES = 4096
POLL_MS = 100
CATCH_UP_SECONDS = 60.0


class Readers:
    """Subscribers that one thread serves in turn. Nothing is parsed while delivery is timed."""

    def __init__(self, listeners: Sequence[Listener]) -> None:
        self._poller = zmq.Poller()
        self._heard: dict[object, list[tuple[float, bytes]]] = {each.socket: [] for each in listeners}
        for each in listeners:
            self._poller.register(each.socket, zmq.POLLIN)

    def read_until(self, done: Callable[[], bool]) -> None:
        while not done():
            self._read()

    def catch_up(self, status: State) -> None:
        """Read until each has a `state` from after `status`. Whatever it lacks by then is lost."""
        behind, deadline = set(self._heard), time.monotonic() + CATCH_UP_SECONDS
        while behind and time.monotonic() < deadline:
            for socket, topic, body in self._read():
                if topic == b"state" and json.loads(body)["seq"] > status.seqs["state"]:
                    behind.discard(socket)

    def _read(self) -> list[tuple[object, bytes, bytes]]:
        messages = []
        for socket, _ in self._poller.poll(POLL_MS):
            topic, body = socket.recv_multipart()
            self._heard[socket].append((time.monotonic(), body))
            messages.append((socket, topic, body))
        return messages

    def events(self) -> list[list[Json]]:
        """Each subscriber's, with the time at which each `arrived`."""
        return [[json.loads(body) | {"arrived": at} for at, body in heard] for heard in self._heard.values()]


def lost(events: Sequence[Json], before: Mapping[str, int], after: Mapping[str, int]) -> int:
    """How many of the events that the daemon numbered between two readings of its `seqs` are not here."""
    sent = {(topic, seq + 1) for topic, last in after.items() for seq in range(before.get(topic, 0), last)}
    return len(sent - {(event["type"], event["seq"]) for event in events})


def fill_queues(rig: Rig, sound: Floats) -> None:
    """A meeting's own events would take hours to fill a queue. Renaming a speaker makes one at once."""
    rig.microphone.play(sound)
    speaker = wait_until(lambda: rig.control.status().roster)[0].speaker
    for count in range(FILLING_EVENTS):
        rig.control.do(NameSpeaker(speaker=speaker, name=FILLING_NAMES[count % 2]))
    rig.control.do(NameSpeaker(speaker=speaker, name=None))
    rig.microphone.hush()


def measure(system: System, sound: Floats, count: int, stalled: int) -> list[Figure]:
    with listening(system) as rig, ExitStack() as stack:

        def subscribe(number: int, **options: int) -> list[Listener]:
            listeners = [stack.enter_context(Listener(rig.endpoint, "", **options)) for _ in range(number)]
            for listener in listeners:
                listener.wait_for("state")
            return listeners

        stuck = Readers(subscribe(stalled, rcvhwm=1, rcvbuf=STALLED_BUFFER_BYTES))
        fill_queues(rig, sound)
        readers = Readers(subscribe(count - stalled))
        readers.catch_up(rig.control.status())

        before, began = rig.control.status(), time.monotonic()
        player = rig.microphone.play(sound)
        readers.read_until(lambda: player.poll() is not None)
        after = rig.control.status()
        readers.catch_up(after)
        stuck.catch_up(after)
        memory = rig.peak_memory()

    heard = readers.events()
    timed = [
        (event["timing"], event["arrived"]) for events in heard for event in events if event.get("timing")
    ]
    delivery = percentiles(
        [1000 * (at - timing["callback"]) for timing, at in timed if timing["callback"] > began]
    )
    overflowed = sum(lost(events, before.seqs, after.seqs) > 0 for events in stuck.events())
    return [
        Figure("Subscribers, as the daemon counts", after.subscribers, at_least=count),
        Figure("Stalled ones whose queue was full", overflowed, at_least=stalled),
        Figure("Events sent to each", lost([], before.seqs, after.seqs)),
        Figure(
            "Events that the others lost", sum(lost(events, before.seqs, after.seqs) for events in heard), 0
        ),
        Figure("Delivery, median, ms", delivery["median"], digits=1),
        Figure("Delivery, p99, ms", delivery["p99"], targets.DELIVERY_P99_MS[system.configuration], digits=1),
        Figure("Delivery, maximum, ms", delivery["max"], digits=1),
        Figure("Audio dropped, s", after.dropped_seconds - before.dropped_seconds, 0, digits=2),
        memory,
    ]
