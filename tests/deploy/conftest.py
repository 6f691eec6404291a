"""A machine in temporary folders. Its PATH holds no real program that could change this one."""

import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
STAND_IN = Path(__file__).with_name("stand-in")
STOOD_IN_FOR = "apt-get chown dpkg-query id loginctl runuser sudo systemctl useradd usermod"
HARMLESS = (
    "basename bash cat chmod cp dirname env find grep install ln make mkdir readlink realpath rm sed touch"
)


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.home, self.root = folder / "my home", folder / "root"
        self.project = folder / "my clone"
        for name in ("bin", "facts", "my home"):
            (folder / name).mkdir()
        for name in STOOD_IN_FOR.split():
            (folder / "bin" / name).symlink_to(STAND_IN)
        for name in HARMLESS.split():
            (folder / "bin" / name).symlink_to(shutil.which(name))
        shutil.copytree(PROJECT / "deploy", self.project / "deploy")
        for name in ("Makefile", "pyproject.toml", "requirements.lock"):
            shutil.copy(PROJECT / name, self.project)
        for name in ("make-venv", "demo"):
            shutil.copy(STAND_IN, self.project / "deploy" / name)
        (self.project / "tests/support").mkdir(parents=True)
        for name in ("unpack-packages", "virtual-mic-pipewire"):
            shutil.copy(STAND_IN, self.project / "tests/support" / name)
        (folder / "facts/groups").write_text("room")
        self.units = self.home / ".config/systemd/user"
        self.system_unit = self.root / "etc/systemd/system/talkstick.service"

    def given(self, *facts):
        for fact in facts:
            (self.folder / "facts" / fact).touch()

    def make(self, *arguments, succeeds=True, **env):
        """What it said; `calls` is what it ran."""
        log = self.folder / "calls"
        log.write_text("")
        env |= {"PATH": f"{self.folder}/bin", "HOME": self.home, "DESTDIR": self.root, "MACHINE": self.folder}
        result = subprocess.run(
            ["make", *arguments], cwd=self.project, env=env, capture_output=True, text=True
        )
        assert (result.returncode == 0) == succeeds, result.stderr
        self.calls = log.read_text().splitlines()
        return result.stderr

    def called(self, *programs):
        return [call for call in self.calls if call.split()[0] in programs]

    def files(self):
        found = (path for top in (self.home, self.root) for path in top.rglob("*"))
        return {path: path.is_file() and path.read_bytes() for path in found if not path.is_dir()}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
