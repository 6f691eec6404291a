"""A throwaway Debian machine that boots a real systemd. It shares this machine's network, and needs root."""

import os
import shlex
import shutil
import signal
import ssl
import subprocess
from pathlib import Path
from typing import Self

import psutil

from tests.support.daemon import wait_until

PROJECT = Path(__file__).parents[2]
ACCOUNT = "room"
CLONE = Path("/srv/talkstick")
_CERTIFICATES = Path("/etc/ssl/certs/ca-certificates.crt")
# The installer's downloads go the way that this machine's do.
_NETWORK_PREFIXES = ("http_proxy", "https_proxy", "no_proxy", "pip_index", "uv_default_index", "hf_")


class Container:
    """A context manager: a copy of `image` in `root`, with the project's files and an account with sudo."""

    def __init__(self, image: Path, root: Path) -> None:
        self.root = root
        subprocess.run(["cp", "--archive", "--reflink=auto", image, root], check=True)
        files = subprocess.check_output(["git", "ls-files", "-z"], cwd=PROJECT)
        self.path(CLONE).mkdir()
        copy = ["xargs", "--null", "cp", "--parents", "--target-directory", str(self.path(CLONE))]
        subprocess.run(copy, input=files, cwd=PROJECT, check=True)
        shutil.copy(ssl.get_default_verify_paths().cafile, self.path(_CERTIFICATES))
        network = (f"{k}={v}\n" for k, v in os.environ.items() if k.lower().startswith(_NETWORK_PREFIXES))
        self.write("/etc/environment", "".join(network) + f"SSL_CERT_FILE={_CERTIFICATES}\n")
        self.write("/etc/hostname", f"{ACCOUNT}\n")
        self.write("/etc/hosts", f"127.0.0.1 localhost {ACCOUNT}\n")
        self.write("/etc/sudoers.d/room", f"{ACCOUNT} ALL=(ALL) NOPASSWD: ALL\n")

    def __enter__(self) -> Self:
        self._boot()
        self.as_root(f"useradd --create-home --shell /bin/bash {ACCOUNT} && chown -R {ACCOUNT}: {CLONE}")
        return self

    def __exit__(self, *_: object) -> None:
        self._shut_down()
        shutil.rmtree(self.root)

    def path(self, inside: Path | str) -> Path:
        return self.root / Path(inside).relative_to("/")

    def write(self, inside: Path | str, text: str) -> None:
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)

    def as_root(self, script: str, *, check: bool = True) -> str:
        """What a shell script prints, on either stream."""
        enter = ["nsenter", "--all", f"--target={self._init.pid}", "env", "--ignore-environment"]
        command = [*enter, "PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8", "bash", "-c", script]
        result = subprocess.run(
            command, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        assert result.returncode == 0 or not check, f"{script}\n{result.stdout}"
        return result.stdout

    def run(self, script: str) -> str:
        """The same in a fresh login of the account, in its clone."""
        login = f"systemd-run --quiet --pipe --wait --collect --property=PAMName=login --uid={ACCOUNT}"
        return self.as_root(f"{login} bash --login -c {shlex.quote(f'cd {CLONE} && {script}')}")

    def reboot(self) -> None:
        self._shut_down()
        self._boot()

    def _boot(self) -> None:
        options = ["--boot", "--quiet", "--register=no", "--keep-unit", "--console=passive"]
        command = ["systemd-nspawn", f"--directory={self.root}", *options]
        self._nspawn = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        children = psutil.Process(self._nspawn.pid).children
        (self._init,) = wait_until(lambda: [each for each in children() if each.name() == "systemd"])
        wait_until(lambda: self.as_root("systemctl is-system-running", check=False) == "running\n")

    def _shut_down(self) -> None:
        self._nspawn.send_signal(signal.SIGTERM)
        self._nspawn.wait(60)
