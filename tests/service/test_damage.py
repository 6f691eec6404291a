"""After a power cut and on a full disk: the kernel cache, the keys and the log."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import zmq

from talkstick.errors import FileError
from talkstick.transport.keys import KeyFolder
from talkstick_protocol import ControlClient
from talkstick_protocol.commands import Pause, Resume
from tests.support.daemon import wait_until
from tests.support.disk import small_disk

KERNEL = """
from talkstick.engine.kernels import kernel

def twice(value):
    return 2 * value

def start():
    '''As a new process would: its answers, and how many of them came from the cache.'''
    jitted = kernel(twice)
    return [repr(jitted(21)), repr(jitted(0.25))], sum(jitted.stats.cache_hits.values())
"""
COMPILED, LOADED = (["42", "0.5"], 0), (["42", "0.5"], 2)


def starter(folder, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(folder / "cache"))
    (folder / "twice.py").write_text(KERNEL)
    module = {"__name__": __name__}
    exec(compile(KERNEL, folder / "twice.py", "exec"), module)
    return module["start"]


def flip(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_damaged_kernel_cache_heals(tmp_path, monkeypatch, pattern):
    start = starter(tmp_path, monkeypatch)
    assert (start(), start()) == (COMPILED, LOADED)
    for damage in (lambda _: b"", lambda old: bytes(len(old)), lambda old: flip(old, len(old) // 3)):
        for path in tmp_path.rglob(pattern):
            path.write_bytes(damage(path.read_bytes()))
        assert (start(), start()) == (COMPILED, LOADED)


def test_a_cache_entry_that_holds_other_code_is_not_run(tmp_path, monkeypatch):
    start = starter(tmp_path, monkeypatch)
    start()
    first, second = tmp_path.rglob("*.nbc")
    first.write_bytes(second.read_bytes())
    assert start() == (LOADED[0], 1)


def test_kernels_run_on_a_full_disk(tmp_path, monkeypatch):
    with small_disk(tmp_path / "cache") as fill:
        start, ballast = starter(tmp_path, monkeypatch), fill()
        assert (start(), start()) == (COMPILED, COMPILED)
        ballast.unlink()
        assert (start(), start()) == (COMPILED, LOADED)


def test_a_stray_end_of_file_is_not_taken_for_ctrl_d(home):
    program = "from talkstick import cli, settings; import pickle\n"
    program += "settings.load = lambda *_, **__: pickle.loads(b''); cli.main()"
    home.command = (sys.executable, "-c", program)
    assert "EOFError" in home.run("status").stderr


def test_any_flipped_bit_in_the_daemons_keys_is_healed_or_named(tmp_path):
    folder = KeyFolder(tmp_path)
    folder.add("lobby", zmq.curve_keypair()[0].decode())
    path, whole = tmp_path / "server.json", folder.server()
    content, named = path.read_bytes(), 0
    for at in range(len(content)):
        path.write_bytes(flip(content, at))
        try:
            # Some bits of a secret key do not count, so its public key tells whether it is the same.
            assert zmq.curve_public(folder.server().secret_key) == whole.public_key
            assert folder.listing().server_key == whole.public_key.decode()
        except FileError as error:
            named += 1
            assert "server.json: is damaged" in str(error) and "new key" in str(error)
    assert 35 < named < len(content) - 35

    path.unlink()
    with pytest.raises(FileError, match=r"server\.json.*Restore it"):
        folder.add("desk", zmq.curve_keypair()[0].decode())


def test_run_and_doctor_name_damaged_keys(home):
    folder = home.folder / "data/talkstick/keys"
    KeyFolder(folder).add("lobby", zmq.curve_keypair()[0].decode())
    keys = json.loads((folder / "server.json").read_text())
    keys["secret_key"] = zmq.curve_keypair()[1].decode()
    (folder / "server.json").write_text(json.dumps(keys))
    home.env["TALKSTICK_BIND"] = home.endpoint.replace("127.0.0.1", "0.0.0.0")
    run = home.run("run")
    assert (run.returncode, "server.json: is damaged" in run.stderr) == (3, True)
    assert "server.json: is damaged" in home.run("doctor", TALKSTICK_DISPLAY_PORT="0").stdout


@pytest.mark.parametrize("full", ["data", "out"])
def test_a_key_that_failed_on_a_full_disk_can_be_added_again(home, full):
    (home.folder / "out").mkdir()
    KeyFolder(home.folder / "elsewhere").add("desk", zmq.curve_keypair()[0].decode())
    add = ("keys", "add", "lobby", "--out", home.folder / "out/lobby.key")
    with small_disk(home.folder / full) as fill:
        subprocess.run(
            [
                "install",
                "-D",
                home.folder / "elsewhere/server.json",
                home.folder / "data/talkstick/keys/server.json",
            ],
            check=True,
        )
        ballast = fill()
        failed = home.run(*add)
        assert (failed.returncode, failed.stderr.count("\n")) == (3, 1)
        assert "No space left" in failed.stderr
        ballast.unlink()
        assert home.run(*add).returncode == 0


def test_the_daemon_outlives_a_log_that_cannot_be_written(home, listener):
    with Path("/dev/full").open("w") as full:
        daemon = home.spawn("run", stdout=full, stderr=full)
    wait_until(lambda: daemon.poll() is not None or listener.read(0.2))
    control = ControlClient(home.control_socket)
    for command, audio in ((Pause(), "paused"), (Resume(), "missing")):
        control.do(command)
        listener.wait_for("state", audio=audio)
    daemon.terminate()
    assert daemon.wait(30) == 0
