"""Keeps what the broker retains the same as the rooms, and sends only what has changed."""

import json
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress

import structlog

from talkstick.bridge.broker import Broker
from talkstick.bridge.rooms import Room
from talkstick.bridge.topics import Topics, slug

log = structlog.get_logger()


class Mirror:
    """`rooms` are by endpoint. A room's place is its level in the topics."""

    def __init__(self, rooms: Mapping[str, Room], broker: Broker, topics: Topics) -> None:
        self._rooms, self._broker, self._topics = rooms, broker, topics
        self._names: dict[str, str] = {}
        self._places: dict[str, str] = {}
        self._sent: dict[str, str] = {}

    def update(self, endpoint: str) -> None:
        room = self._rooms[endpoint]
        if room.name != self._names.get(endpoint, ""):
            self._names[endpoint] = room.name
            self._arrange(endpoint)
        elif room.name:
            self._send(self._topics.present(self._places[endpoint], room))

    def attend(self) -> None:
        """Fill a broker that may have lost everything, and correct what an earlier run left on it."""
        if self._broker.is_new():
            for topic, payload in self._sent.items():
                self._broker.retain(topic, payload)
        while not self._broker.retained.empty():
            message = self._broker.retained.get()
            with suppress(ValueError, KeyError, TypeError, RecursionError):  # Anyone may have put it there.
                state = json.loads(message.payload)
                if state["bridge"] == self._topics.bridge and message.topic not in self._sent:
                    self._send(self._topics.present(message.topic.split("/")[-2], Room(str(state["room"]))))

    def withdraw(self) -> None:
        """Before the bridge stops, so that nobody's name stays on the broker."""
        for endpoint, place in self._places.items():
            self._send(self._topics.present(place, Room(self._names[endpoint])))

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
            self._send(dict.fromkeys(self._all_of(place, Room()), ""))
        for endpoint, place in self._places.items():
            if endpoint == renamed or place != before.get(endpoint):
                self._send(self._all_of(place, self._rooms[endpoint]))

    def _all_of(self, place: str, room: Room) -> dict[str, str]:
        return self._topics.discovery(place, room.name) | self._topics.present(place, room)

    def _send(self, messages: Mapping[str, str]) -> None:
        for topic, payload in messages.items():
            if self._sent.get(topic) != payload:
                self._sent[topic] = payload
                self._broker.retain(topic, payload)
