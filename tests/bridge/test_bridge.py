"""`talkstick bridge` as a process, between real sockets, a real mosquitto and promtool."""

import json
import re
import subprocess
import time
from pathlib import Path

import jinja2
import psutil
import pytest
import zmq

from talkstick.bridge.mirror import EXPIRY_SECONDS
from talkstick_protocol import Caption, MeetingEnd, SpeakerFloor, SpeakerName
from tests.support.building import Bridge, Mosquitto, Watcher, tool
from tests.support.daemon import free_port, wait_until
from tests.support.scripted_room import ScriptedRoom

HERE = Path(__file__).parent
STATUS = "talkstick/bridges/east"
NOBODY = {"speaker": None, "name": None}


@pytest.fixture
def broker(home):
    with Mosquitto(home.folder) as broker:
        yield broker


@pytest.fixture
def watcher(broker):
    with Watcher(broker) as watcher:
        yield watcher


def maria_takes_the_floor(room):
    with room.lock:
        room.say("1", seconds=2)
        room.say("2", seconds=3)
        room.send(SpeakerName, speaker="2", name="Maria")
        room.send(SpeakerFloor, speaker="2", start=2)


def expect(watcher, topic, **fields):
    def held():
        return json.loads(watcher.topics.get(f"talkstick/rooms/{topic}", "{}"))

    wait_until(lambda: fields.items() <= held().items(), 60)


def test_the_metrics_follow_the_rooms_pass_promtool_and_name_nobody(home):
    absent, odd = f"tcp://127.0.0.1:{free_port()}", 'Salle "É"\\\n{}'
    with ScriptedRoom() as orchard, ScriptedRoom(room=odd) as idle:
        orchard.facts = {"level_db": -31.5, "lag_seconds": 0.25, "dropped_seconds": 4}
        idle.meeting, idle.audio = None, "missing"
        maria_takes_the_floor(orchard)
        bridge = Bridge(home, "--connect", orchard.endpoint, idle.endpoint, absent, "--names")
        wait_until(lambda: bridge.metrics()["room_up"] == 2)

        assert {name: value for name, value in bridge.metrics(room="Orchard").items() if value} == {
            "room_up": 1,
            "ok": 1,
            "audio_level_dbfs": -31.5,
            "lag_seconds": 0.25,
            "dropped_audio_seconds_total": 4,
            "in_meeting": 1,
            "speakers": 2,
        }
        assert [name for name, value in bridge.metrics(room=odd).items() if value] == ["room_up", "missing"]
        assert bridge.metrics(endpoint=absent) == {"room_up": 0}
        page = bridge.scrape()
    assert "Maria" not in page + bridge.log
    checked = subprocess.run(
        [*tool("promtool"), "check", "metrics"], input=page, capture_output=True, text=True
    )
    assert checked.returncode == 0, checked.stderr
    assert all(
        name in page for name in re.findall(r"talkstick_(?!mqtt)\w+", (HERE / "alerts.test.yml").read_text())
    )
    listening = [
        each for each in psutil.Process(bridge.process.pid).net_connections() if each.status == "LISTEN"
    ]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]

    wait_until(lambda: bridge.metrics(room="Orchard") == {"room_up": 0})
    with ScriptedRoom(orchard.endpoint):
        wait_until(lambda: bridge.metrics(room="Orchard").get("speakers") == 0)


def test_the_example_alerts_fire_for_faults_and_not_for_a_mute_button():
    result = subprocess.run(
        [*tool("promtool"), "test", "rules", HERE / "alerts.test.yml"], capture_output=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


def test_the_broker_holds_each_room_through_restarts_of_either_and_learns_no_name(home, broker):
    with ScriptedRoom(room="Board room") as room, Watcher(broker) as watcher:
        bridge = Bridge(home, "--connect", room.endpoint, "--mqtt", broker.url, "--id", "east")
        expect(watcher, "Board_room/state", room="Board room", up=True, audio="ok", speakers=0)
        maria_takes_the_floor(room)
        expect(watcher, "Board_room/floor", speaker="2", name=None)
        expect(watcher, "Board_room/state", in_meeting=True, speakers=2)
        held, count = watcher.topics, len(watcher.heard)
        with room.lock:
            for _ in range(20):
                room.send_state()
            room.send(SpeakerFloor, speaker="1", start=5)
        expect(watcher, "Board_room/floor", speaker="1")
        assert len(watcher.heard) <= count + 3, (
            "only the change is sent, and at most one renewal of each topic"
        )
        assert not any(b"Maria" in message.payload for message in watcher.heard)

        broker.stop()
        wait_until(lambda: bridge.metrics()["mqtt_connected"] == 0)
        room.send(SpeakerFloor, speaker="2", start=7)
        broker.start()
        wait_until(lambda: bridge.metrics()["mqtt_connected"] == 1)
    with Watcher(broker) as watcher:
        expect(watcher, "Board_room/state", up=False, in_meeting=False)
        expect(watcher, "Board_room/floor", **NOBODY)
        with ScriptedRoom(room.endpoint, room="Board room") as room:
            maria_takes_the_floor(room)
            wait_until(lambda: watcher.topics == held)
            with room.lock:
                room.send(MeetingEnd, roster=())
                room.meeting = None
            expect(watcher, "Board_room/state", up=True, in_meeting=False, speakers=0)
            expect(watcher, "Board_room/floor", **NOBODY)


def home_assistant(topics):
    """Each discovered entity's value, by the templates in its configuration."""

    def value(topic, template):
        return (
            jinja2.Template(template).render(value_json=json.loads(topics[topic]))
            if template
            else topics[topic]
        )

    values = {}
    for topic, payload in topics.items():
        if re.fullmatch(r"homeassistant/(binary_)?sensor/[\w-]+/[\w-]+/config", topic, re.ASCII):
            entity = json.loads(payload)
            available = {value(each["topic"], each.get("value_template")) for each in entity["availability"]}
            shown = value(entity["state_topic"], entity["value_template"])
            values[entity["device"]["name"], entity["name"]] = shown if available == {"online"} else None
    return values


def test_home_assistant_sees_names_if_asked_and_nothing_stale_after_the_bridge_ends(home, broker, watcher):
    name = "Büro #1/+ {{ 7 }}"
    entities = [(name, entity) for entity in ("Meeting", "Speakers", "Microphone", "Floor")]
    live = dict(zip(entities, ("ON", "2", "ok", "Maria"), strict=True))

    def start():
        return Bridge(home, "--connect", room.endpoint, "--mqtt", broker.url, "--id", "east", "--names")

    def shows(values):
        wait_until(lambda: len(watcher.topics) == 7 and home_assistant(watcher.topics) == values, 60)

    with ScriptedRoom(room=name) as room:
        maria_takes_the_floor(room)
        bridge = start()
        shows(live)
        bridge.process.terminate()
        assert bridge.process.wait(30) == 0
        wait_until(lambda: watcher.topics[STATUS] == "offline")
        assert "Maria" not in str(watcher.topics)

        bridge = start()
        shows(live)
        bridge.process.kill()
        shows(dict.fromkeys(entities))
        assert watcher.topics[STATUS] == "offline"
    start()  # The room is down now, and this run has never heard of it.
    wait_until(lambda: watcher.topics[STATUS] == "online" and "Maria" not in str(watcher.topics))
    shows(dict.fromkeys(entities))


def retained(broker):
    """What a client finds that connects now."""
    with Watcher(broker) as late:
        wait_until(lambda: STATUS in late.topics)
        late.client.publish("end", "of the retained messages")
        wait_until(lambda: "end" in late.topics)
        return late.topics


def test_a_crash_leaves_no_name_and_no_room_up_on_the_broker(home, broker, watcher):
    with ScriptedRoom() as room:
        maria_takes_the_floor(room)
        bridge = Bridge(home, "--connect", room.endpoint, "--mqtt", broker.url, "--id", "east", "--names")
        expect(watcher, "Orchard/floor", name="Maria")
        assert "Maria" in str(retained(broker))
        bridge.process.kill()
        time.sleep(EXPIRY_SECONDS + 2)  # The broker counts whole seconds.
    left = retained(broker)
    assert left[STATUS] == "offline"
    assert not [topic for topic in left if topic.startswith("talkstick/rooms/")]


def test_two_bridges_of_one_name_both_stay_on_and_the_survivor_clears_up(home, broker, watcher):
    def start(room):
        return Bridge(home, "--connect", room.endpoint, "--mqtt", broker.url, "--id", "east", "--names")

    with ScriptedRoom(room="Attic") as attic, ScriptedRoom(room="Cellar") as cellar:
        maria_takes_the_floor(cellar)
        survivor, doomed = start(attic), start(cellar)
        expect(watcher, "Attic/state", up=True)
        expect(watcher, "Cellar/floor", name="Maria")
        assert not any(b'"up": false' in message.payload for message in watcher.heard)
        doomed.process.kill()
        expect(watcher, "Cellar/floor", **NOBODY)
        expect(watcher, "Cellar/state", up=False)
        left = retained(broker)
        assert left[STATUS] == "online"
        assert json.loads(left["talkstick/rooms/Attic/state"])["up"], "it was renewed before it expired"
        assert (
            survivor.log.count("connected to the broker") == doomed.log.count("connected to the broker") == 1
        )


def test_the_bridge_subscribes_to_nothing_that_holds_words_even_after_a_loss(home, broker, watcher):
    with ScriptedRoom() as room:
        Bridge(home, "--connect", room.endpoint, "--mqtt", broker.url, "--names")
        expect(watcher, "Orchard/state", up=True)
        with room.lock:  # Holding it keeps the room from reading the subscriptions itself.
            room.send(Caption, caption=1, speaker="1", start=0, end=1, text="the merger", final=True)
            room.send(SpeakerFloor, speaker="1", start=0, lost=True)
            maria_takes_the_floor(room)
            expect(watcher, "Orchard/floor", name="Maria")
            assert not room.socket.poll(200), "it asked for the history"
    assert not any(b"merger" in message.payload for message in watcher.heard)

    with zmq.Context() as context, context.socket(zmq.XPUB) as publisher:
        publisher.linger, publisher.rcvtimeo = 0, 60_000
        Bridge(home, "--connect", f"tcp://127.0.0.1:{publisher.bind_to_random_port('tcp://127.0.0.1')}")
        prefixes = {publisher.recv()[1:].decode()}
        while ("state" not in prefixes and "" not in prefixes) or publisher.poll(200):
            prefixes.add(publisher.recv()[1:].decode())
    assert not [prefix for prefix in prefixes if "caption".startswith(prefix) or "history".startswith(prefix)]


def test_rooms_of_one_name_stay_apart_and_a_renamed_room_leaves_nothing(home, broker, watcher):
    def places():
        return sorted(topic.split("/")[2] for topic in watcher.topics if topic.endswith("/floor"))

    with ScriptedRoom() as first, ScriptedRoom() as second:
        bridge = Bridge(home, "--connect", first.endpoint, "--connect", second.endpoint, "--mqtt", broker.url)
        wait_until(lambda: len(places()) == 2 and "Orchard" not in places())
        assert "several rooms have this name" in bridge.log
        second.room = "Attic"
        wait_until(lambda: places() == ["Attic", "Orchard"] and len(watcher.topics) == 1 + 2 * 6)


def test_a_real_daemon_with_a_key_reaches_a_broker_with_a_private_ca_and_a_password(home):
    authority, certificate, secret, passwords = (
        home.folder / name for name in ("ca.crt", "broker.crt", "broker.key", "passwords")
    )
    for request in (
        f"-subj /CN=building -addext keyUsage=keyCertSign -keyout ca.key -out {authority}",
        f"-subj /CN=broker -addext subjectAltName=IP:127.0.0.1 -keyout {secret} -out {certificate}"
        f" -CA {authority} -CAkey ca.key",
    ):
        command = f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes {request}"
        subprocess.run(command.split(), check=True, capture_output=True, cwd=home.folder)
    subprocess.run([*tool("mosquitto_passwd"), "-c", "-b", passwords, "rooms", "p@ss/w:rd"], check=True)
    assert home.run("keys", "add", "bridge", "--out", home.folder / "room.key").returncode == 0
    home.daemon("--bind", home.endpoint.replace("127.0.0.1", "0.0.0.0"), "--room", "Orchard")

    options = (f"certfile {certificate}", f"keyfile {secret}", f"password_file {passwords}")
    with Mosquitto(home.folder, *options) as broker:

        def start(**env):
            url = broker.url.replace("mqtt://", "mqtts://rooms@")
            return Bridge(
                home, "--connect", home.endpoint, "--key", home.folder / "room.key", "--mqtt", url, **env
            )

        trusting = {"SSL_CERT_FILE": str(authority)}
        wary = start(TALKSTICK_MQTT_PASSWORD="p@ss/w:rd")
        wait_until(lambda: "certificate verify failed" in wary.log and "SSL_CERT_FILE" in wary.log)
        wrong = start(TALKSTICK_MQTT_PASSWORD="guess", **trusting)
        wait_until(lambda: "Not authorized" in wrong.log)
        right = start(TALKSTICK_MQTT_PASSWORD="p@ss/w:rd", **trusting)
        wait_until(lambda: right.metrics()["mqtt_connected"] and right.metrics(room="Orchard").get("missing"))
    assert "p@ss" not in wary.log + right.log
