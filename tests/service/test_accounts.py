"""Which accounts of this machine get the events."""

import grp
import os
import socket
import subprocess

import pytest
from structlog.testing import capture_logs

from talkstick.meetings.meeting import Stamper
from talkstick.settings import Settings
from talkstick.transport.accounts import peer_account
from talkstick.transport.publisher import Publisher
from talkstick_protocol import State
from tests.support.accounts import STRANGER, needs_root, python_as
from tests.support.daemon import Listener, wait_until

STRANGERS_GROUP = grp.getgrgid(STRANGER.pw_gid).gr_name
# It ends at the first event, or once it has been turned away many times.
SUBSCRIBER = """
socket = zmq.Context().socket(zmq.SUB)
socket.linger, socket.reconnect_ivl = 0, 5
monitor = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
socket.connect(sys.argv[1])
socket.subscribe("")
refusals = 0
while refusals < 20 and not socket.poll(5):
    refusals += monitor.poll(0) and bool(monitor.recv_multipart())
print("served" if socket.poll(0) else "refused", flush=True)
os._exit(0)
"""


def fate(uid, endpoint, publisher=None):
    stamp = Stamper("Orchard")
    with python_as(uid, SUBSCRIBER, endpoint, imports="import zmq") as subscriber:
        try:
            wait_until(
                lambda: (
                    (publisher and publisher.send(stamp(State, None, 0, audio="ok")))
                    or subscriber.poll() is not None
                )
            )
        finally:
            subscriber.kill()
        return subscriber.stdout.read().strip()


@needs_root
@pytest.mark.parametrize("transport", ["tcp", "abstract"])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "refused"),
        ({"control_group": "root"}, "refused"),
        ({"control_group": STRANGERS_GROUP}, "served"),
        ({"allow_all_local_accounts": True}, "served"),
    ],
    ids=["default", "other-group", "own-group", "everyone"],
)
def test_another_account_is_served_only_if_the_settings_say_so(home, transport, options, expected):
    endpoint = home.endpoint if transport == "tcp" else f"ipc://@{home.folder.name}"
    with (
        capture_logs() as logged,
        Publisher(Settings(bind=endpoint, **options)) as publisher,
        Listener(endpoint) as owner,
    ):
        assert fate(STRANGER.pw_uid, endpoint, publisher) == expected
        assert owner.wait_for("state")
    assert [line["uid"] for line in logged] == [STRANGER.pw_uid] * (expected == "refused")


@needs_root
def test_a_daemon_that_is_not_root_serves_its_owner_and_root_alone(home):
    imports = """
import time
from talkstick.meetings.meeting import Stamper
from talkstick.settings import Settings
from talkstick.transport.publisher import Publisher
from talkstick_protocol import State, encode
event, settings = Stamper("Orchard")(State, None, 0, audio="ok"), Settings()
encode(event)
"""
    program = "with Publisher(settings) as publisher:\n while True: publisher.send(event); time.sleep(0.005)"
    owner = 61_234
    with python_as(owner, program, imports=imports, env=home.env) as daemon:
        try:
            fates = [fate(uid, home.endpoint) for uid in (owner, 0, owner + 1)]
        finally:
            daemon.kill()
    assert fates == ["served", "served", "refused"]


@needs_root
def test_beside_a_network_endpoint_the_group_subscribes_without_keys(home):
    home.folder.chmod(0o755)
    assert home.run("keys", "add", "lobby", "--out", home.folder / "lobby.key").returncode == 0
    settings = Settings(
        bind=home.endpoint.replace("127.0.0.1", "0.0.0.0"),
        keys=home.folder / "data/talkstick/keys",
        control_socket=home.folder / "control",
        control_group=STRANGERS_GROUP,
    )
    with Publisher(settings) as publisher:
        assert fate(STRANGER.pw_uid, f"ipc://{home.folder}/control.events", publisher) == "served"
        assert (home.folder / "control.events").stat().st_mode & 0o777 == 0o660


@needs_root
@pytest.mark.parametrize(("bound", "dialled"), [("127.0.0.1",) * 2, ("::1",) * 2, ("::", "127.0.0.1")])
def test_a_peer_has_its_account_while_it_stays_and_is_not_taken_for_root_once_it_has_left(bound, dialled):
    family = socket.AF_INET6 if ":" in bound else socket.AF_INET
    if family == socket.AF_INET6 and not socket.has_dualstack_ipv6():
        pytest.skip("this machine has no IPv6")
    program = "with socket.create_connection(sys.argv[1:]): sys.stdin.read()"
    with socket.create_server((bound, 0), family=family, dualstack_ipv6=bound == "::") as server:
        port = server.getsockname()[1]
        with python_as(
            STRANGER.pw_uid, program, dialled, port, imports="import socket", stdin=subprocess.PIPE
        ):
            connection, _ = server.accept()
            assert peer_account(connection) == STRANGER.pw_uid
        with connection:
            assert peer_account(connection) is None


def test_ones_own_connection_has_ones_own_account():
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        socket.create_connection(server.getsockname()),
        server.accept()[0] as connection,
    ):
        assert peer_account(connection) == os.geteuid()
