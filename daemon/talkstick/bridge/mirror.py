"""Keeps what the broker retains the same as the rooms, and leaves nothing there that could go stale."""

import time
from collections import Counter
from collections.abc import Mapping

import structlog

from talkstick.bridge.broker import Broker
from talkstick.bridge.rooms import Room
from talkstick.bridge.topics import Claim, Topics, slug

# A connection has only one will, which cannot clear every room. So whatever is true only while the bridge
# runs expires on the broker, and is sent again before it does.
EXPIRY_SECONDS = 10
RENEWAL_SECONDS = 4

log = structlog.get_logger()


class Mirror:
    """`rooms` are by endpoint. A room's place is its level in the topics."""

    def __init__(self, rooms: Mapping[str, Room], broker: Broker, topics: Topics) -> None:
        self._rooms, self._broker, self._topics = rooms, broker, topics
        self._names: dict[str, str] = {}
        self._places: dict[str, str] = {}
        self._sent: dict[str, tuple[str, int | None]] = {}  # each topic's payload and expiry
        self._renewal = 0.0
        # Rooms that an earlier run, or another bridge of this name, shows as up, and when that lapses.
        self._foreign: dict[str, tuple[str, float]] = {}
        self._contested: set[str] = set()

    def update(self, endpoint: str) -> None:
        room = self._rooms[endpoint]
        if room.name != self._names.get(endpoint, ""):
            self._names[endpoint] = room.name
            self._arrange(endpoint)
        elif room.name:
            self._present(self._places[endpoint], room)

    def attend(self) -> None:
        """Renew what would expire, fill a broker that may have lost all, and correct what others left."""
        now, new = time.monotonic(), self._broker.is_new()
        if new or now >= self._renewal:
            self._renewal = now + RENEWAL_SECONDS
            for topic, (payload, expiry) in self._sent.items():
                if new or expiry:
                    self._broker.retain(topic, payload, expiry)
        if new:
            self._foreign.clear()  # The broker sends the claims again.
        while not self._broker.claims.empty():
            message = self._broker.claims.get()
            if claim := self._topics.claim(message.topic, message.payload):
                self._note(claim, now, fresh=not message.retain)
        for place, (name, lapses) in list(self._foreign.items()):
            if now >= lapses:
                del self._foreign[place]
                # Expiry is silent, so those who stayed connected to the broker have to be told.
                for topic, payload in self._topics.present(place, Room(name)).items():
                    self._broker.retain(topic, payload)

    def withdraw(self) -> None:
        """Before the bridge stops, so that nobody's name stays on the broker."""
        for endpoint, place in self._places.items():
            self._present(place, Room(self._names[endpoint]))

    def _arrange(self, renamed: str) -> None:
        """Rooms of one name must not share their topics, so each of them is told apart by its endpoint."""
        plain = {endpoint: slug(name) for endpoint, name in self._names.items() if name}
        counts, before = Counter(plain.values()), self._places
        if counts[plain.get(renamed, "")] > 1:
            log.warning("several rooms have this name; give each its own `room`", room=self._names[renamed])
        self._places = {
            endpoint: place if counts[place] == 1 else slug(self._names[endpoint], endpoint)
            for endpoint, place in plain.items()
        }
        for place in set(before.values()) - set(self._places.values()):
            self._send(
                dict.fromkeys(self._topics.discovery(place, "") | self._topics.present(place, Room()), "")
            )
        for endpoint, place in self._places.items():
            if endpoint == renamed or place != before.get(endpoint):
                self._foreign.pop(place, None)
                self._send(self._topics.discovery(place, self._names[endpoint]))
                self._present(place, self._rooms[endpoint])

    def _note(self, claim: Claim, now: float, *, fresh: bool) -> None:
        if claim.place in self._places.values():
            if fresh and claim.place not in self._contested:
                self._contested.add(claim.place)
                log.warning(
                    "another bridge has a room of this name; give each its own `room`", room=claim.name
                )
        elif claim.live:
            self._foreign[claim.place] = claim.name, now + EXPIRY_SECONDS
        else:
            self._foreign.pop(claim.place, None)

    def _present(self, place: str, room: Room) -> None:
        """Whatever would be different if the room were down expires."""
        down = self._topics.present(place, Room(room.name))
        for topic, payload in self._topics.present(place, room).items():
            self._send({topic: payload}, None if payload == down[topic] else EXPIRY_SECONDS)

    def _send(self, messages: Mapping[str, str], expiry_seconds: int | None = None) -> None:
        for topic, payload in messages.items():
            if self._sent.get(topic) != (payload, expiry_seconds):
                self._sent[topic] = payload, expiry_seconds
                self._broker.retain(topic, payload, expiry_seconds)
