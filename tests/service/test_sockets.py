"""One daemon on loopback, and all that may come to its two sockets."""

import grp
import json
import os
import random
import re
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import datetime

import pytest
import zmq

from talkstick.errors import EndpointError, SettingsError
from talkstick.transport.control import MAX_COMMANDS, MAX_IDLE_CLIENTS, control_socket, serve
from talkstick_protocol import ControlClient, RefusedError
from talkstick_protocol.commands import Done, EndMeeting, EnrollFromMicrophone, NameSpeaker, Pause, Resume
from talkstick_protocol.control import MAX_COMMAND_BYTES, TIMEOUT_SECONDS, send
from tests.support.daemon import Home, Listener, free_port, wait_until
from tests.support.microphone import write_wav

PAUSE = b'{"command": "meeting.pause"}\n'


@pytest.fixture(scope="module")
def home(hiss):
    with Home() as home:
        sound = write_wav(home.folder / "quiet.wav", hiss.repeat(5))
        (home.folder / "models").mkdir()
        (home.folder / "models/segmentation.onnx").touch()
        home.running = home.daemon("--input", sound, "--models", home.folder / "models")
        wait_until(lambda: ControlClient(home.control_socket).status().level_db)
        yield home


@pytest.fixture
def control(home):
    """Afterwards, the daemon must be none the worse."""
    yield ControlClient(home.control_socket)
    assert wait_until(lambda: answer(home, b'{"command": "status"}\n').get("state"))["audio"] == "ok"
    assert "Traceback" not in home.running.log


def connect(home):
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(str(home.control_socket))
    connection.settimeout(60)
    return connection


def answer(home, request):
    with connect(home) as connection, connection.makefile() as reply:
        with suppress(BrokenPipeError):
            connection.sendall(request)
        return json.loads(reply.readline())


def test_status_shows_it_all_as_text_or_json(home, listener):
    listener.wait_for("state")
    text = home.run("status")
    for row in (r"Device +quiet.wav", r"Level +-50 dBFS", r"Models +\w", r"Lag +\d", r"Dropped +\d"):
        assert re.search(f"^{row}", text.stdout, re.MULTILINE), text.stdout
    assert re.search(r"^Problem .*segmentation\.onnx", text.stdout, re.MULTILINE)
    assert text.returncode == 6
    state = json.loads(home.run("status", "--json").stdout)
    assert (state["audio"], state["subscribers"], state["meeting"]) == ("ok", 1, None)


def test_a_second_daemon_is_refused_and_the_first_lives_on(home, control):
    result = home.run("run", "--bind", f"tcp://127.0.0.1:{free_port()}")
    assert (result.returncode, result.stderr.count("\n")) == (5, 1)
    assert "already running" in result.stderr


def test_a_new_subscriber_is_greeted_without_waiting_for_the_next_second(home, listener):
    def seq_of_greeting():
        with Listener(home.endpoint, "state") as late:
            return late.wait_for("state")["seq"]

    began = listener.wait_for("state")
    seqs = [seq_of_greeting() for _ in range(5)]
    ended = listener.wait_for("state", seq=seqs[-1])
    assert ended["seq"] - began["seq"] > 1.5 * (seconds_of(ended) - seconds_of(began))


def seconds_of(event):
    return datetime.fromisoformat(event["time"]).timestamp()


@pytest.mark.parametrize(
    "request_",
    [
        b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n" + b" " * 200,
        b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2900\r\n\r\n" + PAUSE * 100,
        b"\x01\x00\x02\x00\x01",
        random.Random(1).randbytes(100_000),
        b"\xff" + bytes(8) + b"\x7f\x03" + random.Random(2).randbytes(100_000),
    ],
    ids=["get", "post", "zmtp-1", "random", "greeting-then-random"],
)
def test_what_is_not_a_subscriber_gets_no_events(home, listener, control, request_):
    received = b""
    address = ("127.0.0.1", int(home.endpoint.rpartition(":")[2]))
    with socket.create_connection(address, 10) as connection, suppress(ConnectionError):
        connection.sendall(request_)
        # The connection must be closed on us: a timeout here, or events, fail the test.
        while len(received) < 200 and (chunk := connection.recv(4096)):
            received += chunk
    assert len(received) <= 64  # ZeroMQ's greeting
    listener.wait_for("state", audio="ok")


def test_the_event_port_takes_no_commands(home, control):
    with zmq.Context.instance().socket(zmq.XSUB) as peer:
        peer.linger = 0
        peer.connect(home.endpoint)
        for message in (PAUSE, b"", b"\1state"):
            peer.send(message)
        assert peer.poll(60_000)


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        (b"pause\n", "Invalid JSON"),
        (b"\xff\xfe\n", "Invalid JSON"),
        (b"[" * 100_000 + b"\n", "recursion"),
        (b'{"command": "reboot"}\n', "reboot"),
        (b'{"command": "meeting.pause", "minutes": 5}\n', "minutes"),
        (b'{"command": "enroll.microphone", "name": "A", "seconds": 1e9}\n', "seconds"),
        (b" " * MAX_COMMAND_BYTES + PAUSE, "larger than the limit"),
    ],
    ids=["text", "bytes", "deep", "unknown", "extra", "long", "large"],
)
def test_a_bad_command_is_refused_with_the_cause(home, control, request_, cause):
    refusal = answer(home, request_)
    assert (refusal["reply"], refusal["exit_code"]) == ("refusal", 2)
    assert cause in refusal["message"]


def test_idle_clients_hold_up_neither_commands_nor_events_and_the_oldest_go(home, listener, control):
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(home)) for _ in range(MAX_IDLE_CLIENTS + 5)]
        idle[-1].sendall(PAUSE[:9])
        assert "Paused" in control.do(Pause())
        control.do(Resume())
        idle[0].settimeout(TIMEOUT_SECONDS / 2)
        assert idle[0].recv(1) == b""
        listener.wait_for("state")
    wait_until(lambda: control.status().audio == "ok")


def test_slow_commands_are_limited_never_block_a_pause_and_learn_who_left(home):
    path, running, left = home.folder / "slow.sock", [], []

    def handle(command, still_wanted):
        if isinstance(command, EndMeeting):
            running.append(command)
            left.append(wait_until(lambda: not still_wanted()))
        return Done(message="done")

    with control_socket(path, None) as server, ExitStack() as stack:
        server.listen()
        threading.Thread(target=serve, args=(server, handle), daemon=True).start()
        for _ in range(MAX_COMMANDS):
            client = stack.enter_context(socket.socket(socket.AF_UNIX))
            client.connect(str(path))
            send(client, EndMeeting())
            client.shutdown(socket.SHUT_WR)
        wait_until(lambda: len(running) == MAX_COMMANDS)
        with pytest.raises(RefusedError, match="busy"):
            ControlClient(path).do(Resume())
        assert ControlClient(path).do(Pause()) == "done"
        assert not left
        stack.close()
        wait_until(lambda: len(left) == MAX_COMMANDS)


def test_between_meetings_there_is_nothing_to_name_export_or_end(home, control):
    assert "No meeting" in control.do(EndMeeting())
    with pytest.raises(RefusedError, match="No meeting"):
        control.do(NameSpeaker(speaker="1", name="Maria"))
    with pytest.raises(RefusedError, match="no meeting to export"):
        control.export()


def test_a_recording_stops_when_its_client_leaves_or_the_room_is_paused(home, control):
    def refusal(seconds=0.05):
        with pytest.raises(RefusedError) as refused:
            control.do(EnrollFromMicrophone(name="Ola", seconds=seconds))
        return str(refused.value)

    with connect(home) as leaving:
        send(leaving, EnrollFromMicrophone(name="Maria", seconds=60))
        time.sleep(0.5)
        assert "Someone else" in refusal()
    wait_until(lambda: "Someone else" not in refusal(), seconds=30)

    with ThreadPoolExecutor() as pool:
        interrupted = pool.submit(refusal, 60)
        time.sleep(0.2)
        control.do(Pause())
        assert "paused" in interrupted.result()
    control.do(Resume())
    wait_until(lambda: control.status().audio == "ok")
    assert control.people() == ()


def test_only_the_owner_can_open_the_control_socket(home):
    assert home.control_socket.stat().st_mode & 0o777 == 0o600
    assert home.control_socket.parent.stat().st_mode & 0o777 == 0o700


def test_a_group_can_be_given_the_control_socket(home):
    path, group = home.folder / "shared/control.sock", grp.getgrgid(os.getgid())
    with control_socket(path, group.gr_name):
        assert (path.stat().st_mode & 0o777, path.stat().st_gid) == (0o660, group.gr_gid)
        assert path.parent.stat().st_mode & 0o777 == 0o750
    with pytest.raises(SettingsError, match="no group"), control_socket(path, "no-such-group"):
        pass


def test_a_file_in_the_sockets_place_is_not_removed(home):
    with pytest.raises(EndpointError, match="not a socket"), control_socket(home.config, None):
        pass
    assert home.config.exists()
