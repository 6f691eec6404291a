"""Talkstick as users get it: installed outside the checkout, with none of the development packages."""

import os
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from pyannote.core import Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from bench.measures.timelines import annotate
from talkstick.audio.files import stated_seconds
from talkstick.formats.rttm import read_rttm
from tests.support.daemon import PATIENCE_SECONDS, Listener
from tests.support.scripted_room import ScriptedRoom

PROJECT = Path(__file__).parents[2]
PACKAGES = [PROJECT / "daemon/talkstick", PROJECT / "protocol/talkstick_protocol"]
# Root writes to read-only folders, unless it gives up the right to.
OBEYING_MODES = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []


def uv(*arguments, **options):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, **options)


def install(folder, *requirements):
    uv("venv", "--python", sys.executable, folder, cwd=folder.parent)
    with (PROJECT / "requirements.lock").open() as lock:
        uv("pip", "install", "--python", folder, "--constraints", "-", *requirements, stdin=lock, cwd=folder)
    return folder


def outside(home):
    return {"cwd": home.folder, "env": {key: value for key, value in home.env.items() if key != "PYTHONPATH"}}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--python", sys.executable, "--out-dir", folder, PROJECT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def from_wheel(tmp_path_factory, wheel):
    return install(tmp_path_factory.mktemp("wheel") / "venv", wheel)


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    """The last commit."""
    if not (PROJECT / ".git").exists():
        pytest.skip("this is not a git checkout")
    return install(tmp_path_factory.mktemp("git") / "venv", f"git+{PROJECT.as_uri()}")


def test_the_wheel_holds_every_file_of_both_packages_and_the_licence(wheel):
    sources = {
        str(path.relative_to(package.parent))
        for package in PACKAGES
        for path in package.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
    assert {name for name in names if ".dist-info/" not in name} == sources
    assert any(name.endswith("licenses/LICENSE") for name in names)


@pytest.mark.parametrize("source", ["from_wheel", "from_git"])
def test_an_installed_talkstick_diarizes_a_real_broadcast(source, request, corpus, home):
    audio, found = corpus / "real/vox-willh.flac", home.folder / "found.rttm"
    command = request.getfixturevalue(source) / "bin/talkstick"

    subprocess.run([command, "file", audio, "--rttm", found], check=True, **outside(home))

    truth, whole = (
        annotate(read_rttm(audio.with_suffix(".rttm"))),
        Timeline([Segment(0, stated_seconds(audio))]),
    )
    assert (
        DiarizationErrorRate(collar=0, skip_overlap=False)(truth, annotate(read_rttm(found)), uem=whole)
        <= 0.35
    )


def test_every_module_finds_its_imports_among_the_declared_dependencies(from_wheel, home):
    program = """
import importlib, pkgutil, talkstick
for module in pkgutil.walk_packages(talkstick.__path__, "talkstick.", onerror=importlib.import_module):
    try:
        if module.name != "talkstick.__main__":
            print(importlib.import_module(module.name).__file__)
    except ModuleNotFoundError as error:
        extra = error.name in ("jax", "optax", "sklearn", "librosa")
        assert extra and module.name.startswith("talkstick.training."), error
importlib.import_module("talkstick.training.calibration")
importlib.import_module("talkstick.training.recordings")
"""
    files = subprocess.check_output([from_wheel / "bin/python", "-c", program], text=True, **outside(home))
    assert "talkstick/doctor/checks.py" in files
    assert all(Path(file).is_relative_to(from_wheel) for file in files.splitlines())


@contextmanager
def read_only(*tops):
    """Folders only: the files are hard links into uv's cache."""
    folders = [Path(folder) for top in tops for folder, _, _ in os.walk(top)]
    for folder in folders:
        folder.chmod(0o555)
    try:
        yield
    finally:
        for folder in folders:
            folder.chmod(0o755)


def test_the_daemon_runs_with_a_read_only_install_and_home(from_wheel, home, microphone, demo, tmp_path):
    kept = ("PATH", "OPENBLAS_CORETYPE", "XDG_RUNTIME_DIR", "TALKSTICK_BIND")
    env = {key: home.env[key] for key in kept if key in home.env} | microphone.env | {"HOME": tmp_path}
    with read_only(from_wheel, tmp_path), Listener(home.endpoint) as listener:
        for folder in (from_wheel, tmp_path):
            assert subprocess.run([*OBEYING_MODES, "touch", folder / "x"], capture_output=True).returncode
        command = [*OBEYING_MODES, from_wheel / "bin/talkstick", "run"]
        with subprocess.Popen(command, env=env, cwd=tmp_path) as daemon:
            try:
                listener.wait_for("state", 2 * PATIENCE_SECONDS)
                microphone.play(demo)
                assert listener.wait_for("speaker.label", speakers=["1"])
            finally:
                daemon.terminate()
    assert daemon.returncode == 0


@pytest.mark.parametrize("source", ["folder", "git"])
def test_the_protocol_is_installed_alone_and_follows_a_room(source, tmp_path, home):
    if source == "git" and not (PROJECT / ".git").exists():
        pytest.skip("this is not a git checkout")
    wanted = PROJECT / "protocol" if source == "folder" else f"git+{PROJECT.as_uri()}#subdirectory=protocol"
    program = """
import asyncio, importlib.metadata, importlib.util, sys
from talkstick_protocol import State, Subscriber

async def main():
    async with Subscriber(sys.argv[1]) as subscriber:
        async for item in subscriber:
            if isinstance(item, State):
                return item.room

print(asyncio.run(main()), importlib.util.find_spec("talkstick"), end=" ")
print(*importlib.metadata.requires("talkstick-protocol"))
"""
    with ScriptedRoom() as room:
        command = [install(tmp_path / "venv", wanted) / "bin/python", "-c", program, room.endpoint]
        said = subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS, **outside(home))
    assert re.sub(r">=\S+", "", said) == "Orchard None pydantic pyzmq\n"
