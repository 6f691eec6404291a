"""The owner's token, and the links that carry it."""

import ipaddress
import json
import os
import re
import secrets
import socket
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from talkstick.errors import FileError

TOKEN_FILE = "display-token"
TOKEN_BYTES = 32
EVERY_NETWORK = {"0.0.0.0": "127.0.0.1", "::": "::1"}

# It waits for the server, which at boot may come up after the browser.
LAUNCHER = """<!doctype html>
<meta charset="utf-8"><meta name="color-scheme" content="light dark"><title>Talkstick</title>
<p style="font: 4vmin system-ui; margin: 45vh 0 0; text-align: center">Waiting for the display to start</p>
<script>
const link = new URL(%s);
link.search = location.search;
const go = () => fetch(link.origin, {mode: "no-cors"})
  .then(() => location.replace(link), () => setTimeout(go, 500));
go();
</script>
"""


def load_token(folder: Path) -> str:
    """The token, made on first use. It lasts, so that open pages survive a restart."""
    path = folder / TOKEN_FILE
    try:
        if not path.exists():
            # At the first boot, the server and the kiosk both get here; one token must win.
            with suppress(FileExistsError):
                _write_private(path, secrets.token_urlsafe(TOKEN_BYTES) + "\n")
        if path.stat().st_mode & 0o077:
            raise FileError(f"{path}: others may have read this token; delete the file to get a new one")
        token = path.read_text(encoding="ascii", errors="replace").strip()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    if not re.fullmatch(rf"[A-Za-z0-9_-]{{{TOKEN_BYTES},}}", token):
        raise FileError(f"{path}: is not a token; delete the file to get a new one")
    return token


def local_name() -> str:
    """This machine's name under multicast DNS, by which a tablet on the same network finds it."""
    return f"{socket.gethostname().partition('.')[0]}.local"


def is_loopback(host: str | None) -> bool:
    """Whether this name or address leads to this machine alone."""
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def make_links(host: str, port: int, names: Sequence[str], token: str) -> list[str]:
    """The link for this machine, then the one for other machines if it differs."""
    hosts = [EVERY_NETWORK.get(host, host)]
    if host in EVERY_NETWORK:
        hosts.append(names[0] if names else local_name())
    # A browser never sends the part after "#", so the token is in no proxy's log.
    return [f"http://{f'[{name}]' if ':' in name else name}:{port}/#token={token}" for name in hosts]


def write_launcher(path: Path, link: str) -> None:
    """A private page that leads to `link`: any user could read a token on a browser's command line."""
    try:
        path.unlink(missing_ok=True)
        _write_private(path, LAUNCHER % json.dumps(link).replace("<", "\\u003c"))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error


def _write_private(path: Path, text: str) -> None:
    """The file appears whole, and only if there is none."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
        path.hardlink_to(file.name)
