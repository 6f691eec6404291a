import json
import re
import subprocess
from contextlib import ExitStack

import pytest
import zmq

from talkstick.errors import EndpointError
from talkstick.meetings.meeting import Stamper
from talkstick.settings import Settings
from talkstick.transport.access import check_endpoint
from talkstick.transport.keys import KeyFolder
from talkstick.transport.publisher import QUEUED_EVENTS, Publisher
from talkstick_protocol import State
from tests.support.daemon import Listener, wait_until


@pytest.mark.parametrize("bind", ["tcp://127.0.0.2:1", "tcp://localhost:1", "tcp://[::1]:1", "ipc:///run/a"])
def test_this_machine_needs_no_keys(tmp_path, bind):
    assert check_endpoint(Settings(bind=bind, keys=tmp_path)) is None


@pytest.mark.parametrize("host", ["*", "0.0.0.0", "[::]", "eth0", "192.0.2.7", "127.0.0.1.example"])
def test_the_network_needs_keys_or_so_many_words(tmp_path, host):
    careful = Settings(bind=f"tcp://{host}:5577", keys=tmp_path)
    careless = careful.model_copy(update={"allow_unencrypted_network": True})
    with pytest.raises(EndpointError, match="keys add"):
        check_endpoint(careful)
    assert check_endpoint(careless) is None
    KeyFolder(tmp_path).add("lobby", zmq.curve_keypair()[0].decode())
    assert check_endpoint(careful) == check_endpoint(careless) == KeyFolder(tmp_path).server() is not None


def test_an_ipc_endpoint_is_not_taken_from_a_running_daemon(home):
    settings = Settings(bind=f"ipc://{home.folder}/events")
    with Publisher(settings), pytest.raises(EndpointError, match="already running"), Publisher(settings):
        pass


def test_a_stalled_subscriber_costs_the_others_nothing(home):
    stamp, count = Stamper("Orchard"), 4 * QUEUED_EVENTS
    with (
        Publisher(Settings(bind=home.endpoint)) as publisher,
        Listener(home.endpoint, rcvhwm=1, rcvbuf=4096) as stalled,
        Listener(home.endpoint) as reading,
    ):
        for _ in range(2):
            assert publisher.sockets[0].recv() == b"\1"
        for _ in range(count // 100):
            for _ in range(100):
                publisher.send(stamp(State, None, 0, audio="ok", device="x" * 4000))
            reading.wait_for("state", seq=stamp.seqs["state"])
        assert len(reading.events) == count
        while stalled.read(0.2):
            pass
        assert 0 < len(stalled.events) < count


@pytest.mark.parametrize("transport", ["tcp", "ipc"])
def test_connections_past_the_limit_are_closed_and_the_others_stay(home, monkeypatch, transport):
    monkeypatch.setattr("talkstick.transport.door.MAX_CONNECTIONS", 2)
    endpoint = home.endpoint if transport == "tcp" else f"ipc://{home.folder}/events"
    with Publisher(Settings(bind=endpoint)) as publisher, ExitStack() as stack:
        listeners = []
        for count in (1, 2):
            listeners.append(stack.enter_context(Listener(endpoint, reconnect_ivl=-1)))
            wait_until(lambda count=count: publisher.subscribers == count)
        listeners.append(stack.enter_context(Listener(endpoint, reconnect_ivl=-1)))
        assert not listeners[2].read(0.3)
        stamp = Stamper("Orchard")
        while not all(listener.events for listener in listeners[:2]):
            publisher.send(stamp(State, None, 0, audio="ok"))
            for listener in listeners:
                listener.read(0.05)
        assert (listeners[2].events, publisher.subscribers) == ([], 2)


def test_only_listed_clients_are_let_in(home):
    def add(name):
        assert home.run("keys", "add", name, "--out", home.folder / name).returncode == 0
        keys = json.loads((home.folder / name).read_text())
        return {f"curve_{kind}key": keys[f"{kind}_key"].encode() for kind in ("server", "public", "secret")}

    lobby = add("lobby")
    home.env["TALKSTICK_BIND"] = home.endpoint.replace("127.0.0.1", "0.0.0.0")
    daemon = home.daemon()
    # From here on, commands can reach the keys only through the daemon, as under the system unit.
    home.env["TALKSTICK_KEYS"] = str(home.folder / "elsewhere")
    desk = add("desk")
    stranger = desk | dict(zip(("curve_publickey", "curve_secretkey"), zmq.curve_keypair(), strict=True))
    with (
        Listener(home.endpoint) as plain,
        Listener(home.endpoint, **stranger) as unlisted,
        Listener(home.endpoint, **lobby) as staying,
        Listener(home.endpoint, **desk) as leaving,
    ):
        staying.wait_for("state")
        leaving.wait_for("state")
        assert home.run("keys", "remove", "desk").returncode == 0
        wait_until(lambda: not leaving.read(1.5), seconds=30)
        staying.read(0.1)
        staying.wait_for("state", subscribers=1)
        assert plain.read(0.1) == unlisted.read(0.1) == leaving.read(0.1) == []

    assert "refused a key" in daemon.log
    assert re.search(r"^ok +Event port.*events\.$", home.run("doctor").stdout, re.MULTILINE)
    for arguments in ((), ("--connect", home.endpoint, "--key", home.folder / "lobby")):
        with home.spawn("listen", *arguments, stdout=subprocess.PIPE).stdout as lines:
            assert json.loads(lines.readline())["type"] == "state"
    assert daemon.stop() == 0
