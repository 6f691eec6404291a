"""`talkstick bridge` as a process, between real sockets, a real mosquitto and promtool."""

import json
import re
import subprocess
from pathlib import Path

import jinja2
import psutil
import pytest

from talkstick_protocol import MeetingEnd, SpeakerFloor, SpeakerName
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
        assert len(watcher.heard) == count + 1, "only a change is sent"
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


def test_rooms_of_one_name_stay_apart_and_a_renamed_room_leaves_nothing(home, broker, watcher):
    def places():
        return sorted(topic.split("/")[2] for topic in watcher.topics if topic.endswith("/floor"))

    with ScriptedRoom() as first, ScriptedRoom() as second:
        bridge = Bridge(home, "--connect", first.endpoint, "--connect", second.endpoint, "--mqtt", broker.url)
        wait_until(lambda: len(places()) == 2 and "Orchard" not in places())
        assert "several rooms have this name" in bridge.log
        second.room = "Attic"
        wait_until(lambda: places() == ["Attic", "Orchard"] and len(watcher.topics) == 1 + 2 * 6)


def test_a_real_daemon_with_a_key_reaches_a_broker_with_tls_and_a_password(home):
    certificate, secret, passwords = (
        home.folder / name for name in ("broker.crt", "broker.key", "passwords")
    )
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
    request += f" -addext subjectAltName=IP:127.0.0.1 -keyout {secret} -out {certificate}"
    subprocess.run(request.split(), check=True, capture_output=True)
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

        trusting = {"SSL_CERT_FILE": str(certificate)}
        wary = start(TALKSTICK_MQTT_PASSWORD="p@ss/w:rd")
        wait_until(lambda: "certificate verify failed" in wary.log)
        wrong = start(TALKSTICK_MQTT_PASSWORD="guess", **trusting)
        wait_until(lambda: "Not authorized" in wrong.log)
        right = start(TALKSTICK_MQTT_PASSWORD="p@ss/w:rd", **trusting)
        wait_until(lambda: right.metrics()["mqtt_connected"] and right.metrics(room="Orchard").get("missing"))
    assert "p@ss" not in wary.log + right.log
