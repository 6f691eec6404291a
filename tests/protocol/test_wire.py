import json
import random
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from talkstick_protocol import TOPICS, ProtocolError, commands, decode, encode
from talkstick_protocol.schema import schema

ENVELOPE = {"v": 1, "room": "会议室", "meeting": "m", "seq": 3, "time": "2030-01-01T09:00:00Z", "at": 2.5}
ROSTER = [{"speaker": "1", "name": None, "seconds": 2.0, "remote": True, "channel": None}]
ROSTER[0] |= {"remote_seconds": 2.0, "azimuth": 90.0, "distinct_from": []}
EXAMPLES = {
    "speaker.change": {"start": 1.0},
    "speaker.label": {"start": 1.0, "speakers": ["1", "unknown"], "confidence": 0.5},
    "speaker.revise": {"start": 0.0, "end": 0.5, "speakers": []},
    "speaker.merge": {"source": "2", "into": "1"},
    "speaker.name": {"speaker": "1", "name": None},
    "speaker.floor": {"speaker": "1", "start": 1.0},
    "history": {"turns": [{"start": 0.0, "end": 2.0, "speakers": ["1"], "remote": []}]},
    "caption": {"caption": 1, "speaker": "1", "start": 0.0, "end": 2.0, "text": "Hello.", "final": False},
    "meeting.start": {},
    "meeting.end": {"roster": ROSTER},
    "state": {"audio": "ok", "speakers": ["1"], "roster": ROSTER, "meeting": None},
}


def frames(topic, **changes):
    return [
        topic.encode(),
        json.dumps(ENVELOPE | {"type": topic} | EXAMPLES.get(topic, {}) | changes).encode(),
    ]


@pytest.mark.parametrize("topic", TOPICS)
def test_every_event_survives_the_wire_and_fits_the_schema(topic):
    first, body = encode(decode(frames(topic)))
    sent = json.loads(body)
    assert first == topic.encode()
    assert json.loads(frames(topic)[1]).items() <= sent.items()
    jsonschema.validate(sent, schema())
    del sent["type"]
    assert not jsonschema.Draft202012Validator(schema()).is_valid(sent)


def test_later_topics_and_fields_are_ignored():
    assert decode(frames("speaker.mood")) is None
    assert decode(frames("speaker.change", mood="calm")) == decode(frames("speaker.change"))


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ([b"state"], "2 frames"),
        ([b"state", b"\xff\xfe"], "JSON"),
        ([b"state", b"[" * 100_000], "JSON"),
        (frames("state", v=2), "v:"),
        (frames("state", at=float("nan")), "at:"),
        (frames("speaker.label", speakers="1"), "speakers:"),
    ],
)
def test_a_malformed_message_is_refused_with_its_cause(message, cause):
    with pytest.raises(ProtocolError, match=cause):
        decode(message)


def test_damage_gives_an_event_or_one_printable_line():
    chance, refusals = random.Random(0), []
    for _ in range(1000):
        topic, body = frames(chance.choice(TOPICS))
        damaged = bytearray(body)
        damaged[chance.randrange(len(body))] = chance.randrange(256)
        try:
            decode([topic, bytes(damaged)])
        except ProtocolError as error:
            refusals.append(str(error))
    assert refusals
    assert all(refusal.isprintable() for refusal in refusals)


def test_the_schema_describes_commands_too():
    validator = jsonschema.Draft202012Validator(schema() | {"$ref": "#/$defs/Command"})
    assert validator.is_valid(commands.NameSpeaker(speaker="1", name="Al").model_dump())
    assert validator.is_valid({"command": "status"})
    assert not validator.is_valid({"command": "meeting.name"})


def test_the_published_schema_is_current():
    published = json.loads((Path(__file__).parents[2] / "docs/protocol.schema.json").read_text())
    assert published == schema(), "python -m talkstick_protocol.schema > docs/protocol.schema.json"


def test_the_package_loads_nothing_of_the_daemon():
    code = "import sys, talkstick_protocol; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"talkstick", "numpy", "numba", "structlog"} & set(loaded)
