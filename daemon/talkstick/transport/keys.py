"""CURVE keys: the daemon's own, the clients that it lets in, and the file that a client takes along."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import zmq
from pydantic import BaseModel, StringConstraints, ValidationError

from talkstick.errors import FileError, SettingsError
from talkstick_protocol import Curve
from talkstick_protocol.commands import Z85_KEY, Keys

Z85Key = Annotated[str, StringConstraints(pattern=Z85_KEY)]
CLIENT_NAME = re.compile(r"\w[\w.-]{0,63}")
MAX_KEY_FILE_CHARACTERS = 4096


class KeyFile(BaseModel):
    """All that one party needs. In the daemon's own file, `public_key` is `server_key`."""

    v: Literal[1] = 1
    server_key: Z85Key
    public_key: Z85Key
    secret_key: Z85Key


def read_key(path: Path) -> Curve:
    """Read a file that `talkstick keys` wrote."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            keys = KeyFile.model_validate_json(file.read(MAX_KEY_FILE_CHARACTERS))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except (ValidationError, UnicodeDecodeError):
        raise FileError(f"{path}: is not a key file from `talkstick keys add`") from None
    return Curve(keys.server_key.encode(), keys.public_key.encode(), keys.secret_key.encode())


class KeyFolder:
    """`server.json`, and in `clients/` one public key a file. Clients' secret keys are not kept."""

    def __init__(self, folder: Path) -> None:
        self._server = folder / "server.json"
        self._clients = folder / "clients"

    def server(self) -> Curve | None:
        """The daemon's keys, once a client has been added."""
        try:
            return read_key(self._server)
        except FileError as error:
            if isinstance(error.__cause__, FileNotFoundError):
                return None
            raise

    def clients(self) -> dict[str, bytes]:
        """The public keys that are let in, by name."""
        found = {}
        for path in sorted(self._clients.glob("*.public")):
            with suppress(OSError):  # just removed, or unreadable: either way not let in
                found[path.stem] = path.read_bytes().strip()
        return found

    def listing(self) -> Keys:
        """What is public."""
        server = self.server()
        clients = {name: key.decode(errors="replace") for name, key in self.clients().items()}
        return Keys(server_key=server.public_key.decode() if server else None, clients=clients)

    def add(self, name: str, public_key: str) -> None:
        """List a new client. The first one brings the daemon's keys into being."""
        listed = self._client_file(name)
        if name in self.clients():
            raise SettingsError(f"{name!r} already has a key. `talkstick keys remove {name}` withdraws it.")
        try:
            self._server.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._clients.mkdir(exist_ok=True)
            if self.server() is None:
                write_new_pair(self._server, lambda own_key: own_key)
            listed.write_text(public_key + "\n")
        except OSError as error:
            raise FileError(f"{error.filename or listed}: {error.strerror}") from error

    def remove(self, name: str) -> None:
        try:
            self._client_file(name).unlink()
        except FileNotFoundError:
            raise SettingsError(f"{name!r} has no key. `talkstick keys list` shows who has.") from None
        except OSError as error:
            raise FileError(f"{error.filename}: {error.strerror}") from error

    def _client_file(self, name: str) -> Path:
        if not CLIENT_NAME.fullmatch(name):
            raise SettingsError(f"{name!r}: a client's name has up to 64 letters, digits, dots and dashes.")
        return self._clients / f"{name}.public"


def write_new_pair(path: Path, server_key_for: Callable[[str], str]) -> None:
    """Write a key file for its owner alone, never over another. The function is given the new public key."""
    public, secret = (key.decode() for key in zmq.curve_keypair())
    try:
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            try:
                keys = KeyFile(server_key=server_key_for(public), public_key=public, secret_key=secret)
                print(keys.model_dump_json(indent=2), file=file, flush=True)
            except BaseException:
                path.unlink()
                raise
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
