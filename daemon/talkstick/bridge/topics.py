"""What is retained on the broker for a room, and where."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from talkstick.bridge.rooms import Room

ROOMS = "talkstick/rooms"
ONLINE, OFFLINE = "online", "offline"
# A bridge claims a room in its state, and in its discovery messages, which never expire.
CLAIMS = (f"{ROOMS}/+/state", "homeassistant/binary_sensor/+/meeting/config")
# Home Assistant's entities: the component, the topic that it reads, and the rest of its configuration.
_ENTITIES = {
    "meeting": (
        "binary_sensor",
        "state",
        {"device_class": "occupancy", "value_template": "{{ 'ON' if value_json.in_meeting else 'OFF' }}"},
    ),
    "speakers": (
        "sensor",
        "state",
        {"state_class": "measurement", "value_template": "{{ value_json.speakers }}"},
    ),
    "microphone": (
        "sensor",
        "state",
        {"entity_category": "diagnostic", "value_template": "{{ value_json.audio }}"},
    ),
    "floor": (
        "sensor",
        "floor",
        {"value_template": "{{ value_json.name or value_json.speaker or 'nobody' }}"},
    ),
}


def slug(name: str, told_apart_by: str = "") -> str:
    """A name as one level of a topic, in the letters that Home Assistant allows.

    Spaces become underscores. If more than that has to change, a digest keeps different names different.
    """
    plain = name.replace(" ", "_")
    if re.fullmatch(r"[A-Za-z0-9_-]+", plain) and not told_apart_by:
        return plain
    letters = re.sub(r"[^A-Za-z0-9_-]", "", unicodedata.normalize("NFKD", plain))
    digest = hashlib.sha256((name + told_apart_by).encode(errors="replace")).hexdigest()[:6]
    return f"{letters or 'room'}-{digest}"


class Claim(NamedTuple):
    """Somebody's message about a room. `live` is whether it shows the room as up under this bridge's name."""

    place: str
    name: str
    live: bool


@dataclass(frozen=True)
class Topics:
    """One bridge's messages, by topic. People's names are in them only with `names`."""

    bridge: str
    names: bool

    @property
    def status(self) -> str:
        return f"talkstick/bridges/{self.bridge}"

    def present(self, place: str, room: Room) -> dict[str, str]:
        state = {
            "room": room.name,
            "bridge": self.bridge,
            "up": room.state is not None,
            "audio": room.state.audio if room.state else None,
            "in_meeting": room.meeting is not None,
            "speakers": len(room.speakers),
        }
        floor = {"speaker": room.floor, "name": room.speakers.get(room.floor or "") if self.names else None}
        return {f"{ROOMS}/{place}/state": json.dumps(state), f"{ROOMS}/{place}/floor": json.dumps(floor)}

    def claim(self, topic: str, payload: bytes | bytearray) -> Claim | None:
        """Reads a message on one of `CLAIMS`. Anyone may have sent it, so it may be anything."""
        level = topic.split("/")[2]
        try:
            said = json.loads(payload)
            if topic.startswith(ROOMS):
                return Claim(level, str(said["room"]), said["bridge"] == self.bridge and said["up"] is True)
            if {"topic": self.status} in said["availability"]:
                return Claim(level.removeprefix("talkstick_"), str(said["device"]["name"]), live=True)
        except (ValueError, KeyError, TypeError, RecursionError):
            pass
        return None

    def discovery(self, place: str, name: str) -> dict[str, str]:
        """A device for the room, whose entities are unavailable while the room or the bridge is down."""
        up = f"{{{{ '{ONLINE}' if value_json.up else '{OFFLINE}' }}}}"
        shared = {
            "device": {"identifiers": [f"talkstick_{place}"], "name": name, "model": "Talkstick"},
            "origin": {"name": "Talkstick"},
            "availability": [
                {"topic": self.status},
                {"topic": f"{ROOMS}/{place}/state", "value_template": up},
            ],
            "availability_mode": "all",
        }
        return {
            f"homeassistant/{component}/talkstick_{place}/{entity}/config": json.dumps(
                {
                    "name": entity.capitalize(),
                    "unique_id": f"talkstick_{place}_{entity}",
                    "state_topic": f"{ROOMS}/{place}/{topic}",
                    **own,
                    **shared,
                }
            )
            for entity, (component, topic, own) in _ENTITIES.items()
        }
