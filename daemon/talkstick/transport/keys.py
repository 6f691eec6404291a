"""CURVE keys: the daemon's own, the clients that it lets in, and the file that a client takes along."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Literal, TextIO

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
    """Read a file that `talkstick keys` wrote. The public key follows from the secret one, and checks it."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            keys = KeyFile.model_validate_json(file.read(MAX_KEY_FILE_CHARACTERS))
        public_key = zmq.curve_public(keys.secret_key.encode())
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error
    except (ValidationError, UnicodeDecodeError, zmq.ZMQError):
        raise FileError(f"{path}: is damaged, or not a key file from `talkstick keys add`") from None
    # The daemon's file holds its public key twice, and either will do.
    if public_key.decode() not in (keys.public_key, keys.server_key):
        raise FileError(f"{path}: is damaged: its public and secret keys are no pair")
    return Curve(keys.server_key.encode(), public_key, keys.secret_key.encode())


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
                if not self.clients():
                    return None
            elif isinstance(error.__cause__, OSError):
                raise
            raise FileError(
                f"{error}. Restore it, or delete {self._server.parent} and give every subscriber a new key."
            ) from error

    def clients(self) -> dict[str, bytes]:
        """The public keys that are let in, by name."""
        found = {}
        for path in sorted(self._clients.glob("*.public")):
            with suppress(OSError):  # just removed, or unreadable: either way not let in
                if key := path.read_bytes().strip():  # A power cut may leave an empty file.
                    found[path.stem] = key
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
            listed.unlink(missing_ok=True)
            with _new_file(listed) as file:
                print(public_key, file=file)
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
        with _new_file(path) as file:
            keys = KeyFile(server_key=server_key_for(public), public_key=public, secret_key=secret)
            print(keys.model_dump_json(indent=2), file=file)
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from error


@contextmanager
def _new_file(path: Path) -> Iterator[TextIO]:
    """It is on the disk and whole when the block ends, or else it is gone."""
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
        except BaseException:
            path.unlink()
            raise
