"""`talkstick keys`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from talkstick.cli.common import ConfigOption, load_settings, print_table, printable
from talkstick.settings import Settings
from talkstick.transport.access import is_local
from talkstick.transport.keys import KeyFolder, write_new_pair
from talkstick_protocol import DEFAULT_ENDPOINT, ControlClient, NotRunningError
from talkstick_protocol.commands import AddKey, Keys, RemoveKey

app = typer.Typer(help="Let subscribers on other machines in, encrypted.", no_args_is_help=True)

ClientName = Annotated[str, typer.Argument(help="What to call this subscriber, such as lobby-screen.")]


@app.command()
def add(
    name: ClientName,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The key file to write; by default NAME.key.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Make a subscriber's key file and list it; the first time, make the daemon's keys too."""
    settings, out = load_settings(config), out or Path(f"{name}.key")
    keys, local = _keys(settings), is_local(settings.bind)

    with ExitStack() as undo:

        def register(public_key: str) -> str:
            keys.add(name, public_key)
            undo.callback(keys.remove, name)  # Without its file, the key would only block its name.
            return keys.listing().server_key or ""

        write_new_pair(out, register)
        undo.pop_all()
    port = (DEFAULT_ENDPOINT if settings.bind.startswith("ipc:") else settings.bind).rpartition(":")[2]
    typer.echo(printable(f"Move {out} to the other machine. It is a secret, and there is no other copy."))
    typer.echo(printable(f"There: talkstick display --connect tcp://THIS-MACHINE:{port} --key {out.name}"))
    if local:
        typer.echo(f'Here: set bind = "tcp://0.0.0.0:{port}" in the settings, and restart the daemon.')
    elif len(keys.listing().clients) == 1:
        typer.echo(
            "Here: if the daemon was started without keys, restart it; until then it does not encrypt."
        )


@app.command("list")
def list_clients(config: ConfigOption = None) -> None:
    """Show who is let in."""
    print_table(("Name", "Public key"), _keys(load_settings(config)).listing().clients.items())


@app.command()
def remove(name: ClientName, config: ConfigOption = None) -> None:
    """Stop letting a subscriber in, and cut it off if it is connected."""
    _keys(load_settings(config)).remove(name)
    typer.echo(f"{name} is no longer let in.")


class _DaemonsKeys:
    """A `KeyFolder` behind the control socket."""

    def __init__(self, daemon: ControlClient) -> None:
        self._daemon = daemon

    def listing(self) -> Keys:
        return self._daemon.keys()

    def add(self, name: str, public_key: str) -> None:
        self._daemon.do(AddKey(name=name, public_key=public_key))

    def remove(self, name: str) -> None:
        self._daemon.do(RemoveKey(name=name))


def _keys(settings: Settings) -> KeyFolder | _DaemonsKeys:
    """The running daemon's keys, or else this user's."""
    keys = _DaemonsKeys(ControlClient(settings.control_socket))
    try:
        keys.listing()
    except NotRunningError:
        if settings.control_group:  # the daemon has an account of its own, and would never see them
            raise
        return KeyFolder(settings.keys)
    return keys
