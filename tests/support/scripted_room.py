"""A publisher that speaks the protocol over a real socket, and says what a test or benchmark tells it to."""

import socket
import threading
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import zmq

from talkstick.storage.record_store import summary
from talkstick_protocol import Event, History, SpeakerLabel, State, Timeline, commands, encode
from talkstick_protocol.control import receive_command, send

POLL_SECONDS = 0.02
STATE_SECONDS = 1.0


class ScriptedRoom:
    """A context manager. Like the daemon, it greets subscribers and sends `state` every second."""

    def __init__(self, endpoint: str = "tcp://127.0.0.1:*", *, room: str = "Orchard", **options: Any) -> None:
        self.room, self.instance = room, uuid.uuid4().hex
        self.meeting: str | None = "first"
        self.audio = "ok"
        self.facts: dict[str, Any] = {}  # further fields of `state`
        self.on_call: set[str] = set()  # whose turns come from the far end, from now on
        self.at = 0.0
        self.timeline = Timeline()
        self.commands: list[commands.Command] = []
        self.lock = threading.RLock()
        self._seqs: Counter[str] = Counter()
        self._context: zmq.Context[zmq.Socket[bytes]] = zmq.Context()
        self.socket = self._context.socket(zmq.XPUB)
        for name, value in {"xpub_verbose": True, "linger": 200, **options}.items():
            setattr(self.socket, name, value)
        self.socket.bind(endpoint)
        self.endpoint = self.socket.getsockopt_string(zmq.LAST_ENDPOINT)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()
        self._context.destroy()

    def send(self, kind: type[Event], *, lost: bool = False, **fields: Any) -> Event:
        """Publish an event at the present `at`. A `lost` one is counted but never sent."""
        with self.lock:
            topic = kind.model_fields["type"].default
            self._seqs[topic] += 1
            envelope = {"room": self.room, "meeting": self.meeting, "instance": self.instance, "at": self.at}
            event = kind(**envelope, seq=self._seqs[topic], time=datetime.now(UTC), **fields)
            self.timeline.apply(event)
            if not lost:
                self.socket.send_multipart(encode(event))
            return event

    def begin(self) -> None:
        """Start a new meeting, with the microphone in order."""
        with self.lock:
            self.meeting, self.at, self.audio = uuid.uuid4().hex, 0.0, "ok"
            self.timeline, self.on_call = Timeline(), set()
            self.send_state()

    @contextmanager
    def control(self, path: Path) -> Iterator[None]:
        """A control socket that answers questions from the timeline, and notes all else in `commands`."""

        def answer(command: commands.Command) -> commands.Reply:
            with self.lock:
                if isinstance(command, commands.GetStatus):
                    fields = {"room": self.room, "instance": self.instance, "time": datetime.now(UTC)}
                    state = State.model_validate(fields | {"meeting": None, "seq": 0, "at": 0, "audio": "ok"})
                    return commands.Status(state=state)
                if isinstance(command, commands.Export):
                    return commands.Exported(record=self.timeline.record())
                if isinstance(command, commands.ListPeople):
                    return commands.People(people=())
                if isinstance(command, commands.ListMeetings):
                    last = (
                        summary(self.timeline.meeting or "", self.timeline.record())
                        if self.timeline.ended
                        else None
                    )
                    return commands.Meetings(meetings=(last,) if last else (), last=last)
                self.commands.append(command)
                return commands.Done()

        def serve() -> None:
            with suppress(OSError):
                while True:
                    with server.accept()[0] as connection, suppress(OSError):
                        send(connection, answer(receive_command(connection)))

        path.parent.mkdir(exist_ok=True)
        with socket.socket(socket.AF_UNIX) as server:
            server.bind(str(path))
            server.listen()
            threading.Thread(target=serve, daemon=True).start()
            try:
                yield
            finally:
                server.shutdown(socket.SHUT_RDWR)
                path.unlink()

    def say(self, *speakers: str, seconds: float = 0.0, lost: bool = False) -> None:
        """These speak from now on, and the clock jumps on by `seconds`."""
        with self.lock:
            start, self.at = self.at, self.at + seconds
            remote = [speaker for speaker in speakers if speaker in self.on_call]
            self.send(SpeakerLabel, start=start, speakers=speakers, remote=remote, confidence=1.0, lost=lost)

    def send_state(self) -> None:
        with self.lock:
            now: dict[str, Any] = {"speakers": self.timeline.speakers, "roster": self.timeline.roster()}
            now |= {
                "floor": self.timeline.floor,
                "started": self.timeline.started,
                "remote": self.timeline.remote,
            }
            self.send(
                State, audio=self.audio, seqs=dict(self._seqs), **self.facts, **(now if self.meeting else {})
            )

    def _serve(self) -> None:
        due = 0.0
        while not self._stop.wait(POLL_SECONDS):
            with self.lock:
                joined = False
                while self.socket.poll(0):
                    joined |= self.socket.recv()[:1] == b"\x01"
                if joined or time.monotonic() >= due:
                    due = time.monotonic() + STATE_SECONDS
                    self.send_state()
                if joined and self.meeting:
                    self.send(History, **self.timeline.history())
