"""`models fetch` and `models list`, against the real hub once and otherwise against one on loopback."""

import hashlib
import os
import pty
import signal
import subprocess
import sys
import termios
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from talkstick.errors import ModelError
from talkstick.models import adapter
from talkstick.models.fetch import NETWORKS, fetch
from talkstick.words.fetching import MOONSHINE
from tests.support.daemon import free_port

SEGMENTATION, VOICE = NETWORKS
CONTENT = bytes(range(256)) * 400
# The real command, but that it expects CONTENT as each network.
EXPECTING_CONTENT = f"""
from dataclasses import replace
from talkstick import cli
from talkstick.models import fetch
fetch.NETWORKS = [replace(each, sha256="{hashlib.sha256(CONTENT).hexdigest()}") for each in fetch.NETWORKS]
cli.main()
"""


def address(source):
    return f"/{source.repository}/resolve/{source.revision}/{source.path}"


class Handler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.command, self.path, self.headers))
        manner = self.server.manners.get(self.path, "refused")
        self.send_response(403 if manner == "refused" else 200)
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", '"etag"')
        self.send_header("Content-Length", "0" if manner == "refused" else str(len(CONTENT)))
        self.end_headers()
        return manner

    def do_GET(self):
        manner = self.do_HEAD()
        half = CONTENT[: len(CONTENT) // 2]
        self.wfile.write({"whole": CONTENT, "corrupt": CONTENT[:-1] + b"?", "refused": b""}.get(manner, half))
        if manner == "stalled":
            self.server.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(home):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.manners, server.closing = [], {}, threading.Event()
        home.env = {key: value for key, value in home.env.items() if not key.startswith("HF_")} | {
            "HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}",
            "HF_HOME": str(home.folder / "hub"),
            "no_proxy": "127.0.0.1",
        }
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def folder(home):
    return home.folder / "data" / "talkstick" / "models"


def run_fetch(home, hub, segmentation, voice, *options):
    hub.manners = {address(SEGMENTATION): segmentation, address(VOICE): voice}
    command = [sys.executable, "-c", EXPECTING_CONTENT, "models", "fetch", *options]
    return subprocess.run(command, env=home.env, capture_output=True, text=True)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def only_line(result):
    assert result.returncode == ModelError.exit_code
    (line,) = result.stderr.splitlines()
    return line


def test_the_segmentation_network_downloads_from_the_real_hub(tmp_path, segmentation_model):
    try:
        fetch(SEGMENTATION, tmp_path)
    except ModelError as error:
        if "out of reach" not in str(error):
            raise
        pytest.skip(str(error))
    assert contents(tmp_path) == {"segmentation.onnx": segmentation_model.read_bytes()}
    adapter.check(tmp_path / "segmentation.onnx")


def test_both_come_from_their_pinned_revisions_anonymously_and_once(home, hub, folder):
    home.env["HF_TOKEN"] = "made-up"
    result = run_fetch(home, hub, "whole", "whole")
    assert (result.returncode, result.stderr) == (0, "")
    assert contents(folder) == {"segmentation.onnx": CONTENT, "voice.onnx": CONTENT}
    assert {path for _, path, _ in hub.requests} == {address(SEGMENTATION), address(VOICE)}
    assert not any("Authorization" in headers for *_, headers in hub.requests)

    hub.requests.clear()
    assert run_fetch(home, hub, "whole", "whole").returncode == 0
    assert hub.requests == []


def test_the_recogniser_comes_only_when_asked_for_and_a_wrong_file_is_refused(home, hub, folder):
    hub.manners = {address(each): "whole" for each in MOONSHINE}
    assert "moonshine" not in only_line(home.run("models", "fetch"))
    line = only_line(home.run("models", "fetch", "--captions"))
    assert "moonshine/decoder.onnx and moonshine/tokenizer.json: what arrived has the wrong hash" in line
    assert contents(folder / "moonshine") == {}
    line = only_line(home.run("models", "fetch", "--recogniser", "whisper:base"))
    assert "whisper:base: the hub answered 403" in line
    assert [path.name for path in folder.iterdir()] == ["moonshine"]


def test_a_refusal_costs_only_that_network_and_a_damaged_file_is_set_aside(home, hub, folder):
    folder.mkdir(parents=True)
    (folder / "segmentation.onnx").write_bytes(b"half")
    line = only_line(run_fetch(home, hub, "whole", "refused"))
    assert "voice.onnx: the hub answered 403" in line
    assert "segmentation" not in line
    assert contents(folder) == {"segmentation.onnx": CONTENT, "segmentation.onnx.old": b"half"}


def test_cut_off_and_corrupt_downloads_change_nothing(home, hub, folder):
    folder.mkdir(parents=True)
    (folder / "voice.onnx").write_bytes(b"mine")
    line = only_line(run_fetch(home, hub, "cut off", "corrupt"))
    assert "segmentation.onnx: the download failed" in line
    assert "voice.onnx: what arrived has the wrong hash" in line
    assert contents(folder) == {"voice.onnx": b"mine"}


def test_a_hub_out_of_reach_is_one_line(home, hub, folder):
    result = home.run("models", "fetch", HF_ENDPOINT=f"http://127.0.0.1:{free_port()}")
    assert "segmentation.onnx and voice.onnx: the hub is out of reach" in only_line(result)
    assert (result.stdout, contents(folder)) == ("", {})


def test_a_download_shows_progress_under_another_name_and_sigterm_leaves_nothing(home, hub, folder):
    hub.manners = {address(SEGMENTATION): "stalled"}
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    process = home.spawn("models", "fetch", stderr=terminal)
    os.close(terminal)
    assert b"0%" in os.read(screen, 1000)
    assert not (folder / "segmentation.onnx").exists()
    process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM
    os.close(screen)
    assert contents(folder) == {}


def test_a_working_network_of_the_users_own_is_kept_unless_forced(home, hub, folder, segmentation_model):
    folder.mkdir(parents=True)
    (folder / "segmentation.onnx").symlink_to(segmentation_model)
    (folder / "voice.onnx").write_bytes(CONTENT)
    assert run_fetch(home, hub, "whole", "whole").returncode == 0
    assert hub.requests == []
    assert run_fetch(home, hub, "whole", "whole", "--force").returncode == 0
    assert (folder / "segmentation.onnx").read_bytes() == CONTENT
    assert SEGMENTATION.matches(folder / "segmentation.onnx.old")


def rows(result):
    return {line.split()[0]: " ".join(line.split()[1:]) for line in result.stdout.splitlines()}


def test_list_shows_what_is_missing_and_refuses_a_wrong_file_by_name(home, hub, tmp_path):
    (tmp_path / "voice.onnx").write_bytes(CONTENT)
    result = home.run("models", "list", "--models", tmp_path)
    assert str(tmp_path / "voice.onnx") in only_line(result)
    assert rows(result)["reference.npz"].startswith("built in")
    assert rows(result)["segmentation.onnx"].startswith("missing")
    assert rows(result)["voice.onnx"].startswith("refused")
    assert hub.requests == []


def test_list_gives_source_and_licence(home, tmp_path, segmentation_model):
    (tmp_path / "segmentation.onnx").symlink_to(segmentation_model)
    result = home.run("models", "list", "--models", tmp_path)
    assert result.returncode == 0
    assert rows(result)["segmentation.onnx"] == f"present {SEGMENTATION.title}, {SEGMENTATION.repository} MIT"
