"""What stands around the bridge: a real mosquitto, promtool, and clients for both."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from prometheus_client.parser import text_string_to_metric_families

from tests.support.daemon import Home, free_port, wait_until

# Where `make test` unpacks them. Installed ones do as well.
UNPACKED = Path(__file__).parents[2] / ".venv/building"


def tool(name: str) -> list[str]:
    """The command that runs it."""
    places = [UNPACKED / "usr/bin", UNPACKED / "usr/sbin", os.environ["PATH"], "/usr/sbin"]
    if not (program := shutil.which(name, path=os.pathsep.join(map(str, places)))):
        raise FileNotFoundError(f"{name} is missing; `make test` fetches it")
    libraries = os.pathsep.join(map(str, [UNPACKED / "usr/lib", *UNPACKED.glob("**/lib/*-linux-*")]))
    return ["env", f"LD_LIBRARY_PATH={libraries}", program]


class Mosquitto:
    """A context manager: a broker on loopback, which forgets everything when it stops."""

    def __init__(self, folder: Path, *options: str) -> None:
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        lines = ["user root", f"listener {self.port} 127.0.0.1", *(options or ["allow_anonymous true"])]
        self._config.write_text("\n".join(lines) + "\n")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self.process = subprocess.Popen([*tool("mosquitto"), "-c", self._config], stderr=subprocess.DEVNULL)
        wait_until(self._listens, 30)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Watcher:
    """A context manager: a client of the broker. `topics` is what it holds now, `heard` all that came."""

    def __init__(self, broker: Mosquitto) -> None:
        self.topics: dict[str, str] = {}
        self.heard: list[Any] = []
        self.client = Client(CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#") and None
        self.client.on_message = lambda _client, _data, message: self._hear(message)
        self.client.connect("127.0.0.1", broker.port)

    def __enter__(self) -> Self:
        self.client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self.client.disconnect()
        self.client.loop_stop()

    def _hear(self, message: Any) -> None:
        self.heard.append(message)
        held = self.topics | {message.topic: message.payload.decode()}
        self.topics = held if message.payload else {topic: text for topic, text in held.items() if text}


class Bridge:
    """A running `talkstick bridge`, with its metrics on a free port."""

    def __init__(self, home: Home, *arguments: object, **env: str) -> None:
        with tempfile.NamedTemporaryFile("w", dir=home.folder, delete=False) as log:
            self._log = Path(log.name)
            self.process = home.spawn("bridge", "--metrics-port", 0, *arguments, env=env, stderr=log)
        wait_until(lambda: self.process.poll() is not None or "serving metrics" in self.log)
        if not (port := re.search(r"serving metrics.*port=(\d+)", self.log)):
            raise RuntimeError(f"the bridge ended:\n{self.log}")
        self.port = int(port[1])

    @property
    def log(self) -> str:
        return self._log.read_text()

    def scrape(self) -> str:
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", "/metrics")
            return connection.getresponse().read().decode()

    def metrics(self, **labels: str) -> dict[str, float]:
        """Sums over the series that have these labels, by name, and for the microphone by state."""
        sums: dict[str, float] = {}
        for family in text_string_to_metric_families(self.scrape()):
            for sample in family.samples:
                if labels.items() <= sample.labels.items():
                    name = sample.labels.get("state", sample.name.removeprefix("talkstick_"))
                    sums[name] = sums.get(name, 0) + sample.value
        return sums
