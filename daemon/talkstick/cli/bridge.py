"""`talkstick bridge`."""

import os
import socket
from collections import Counter
from typing import Annotated

import typer

from talkstick.cli.common import ConfigOption, ConnectOption, KeyOption, load_settings
from talkstick.errors import SettingsError
from talkstick.transport.access import feeds

METRICS_PORT = 5579
PASSWORD_VARIABLE = "TALKSTICK_MQTT_PASSWORD"


def bridge(
    more: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ENDPOINT]...", help="Further rooms, after a single --connect."),
    ] = None,
    connect: ConnectOption = None,
    key: KeyOption = None,
    metrics_port: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, max=65_535, help=f"Serve Prometheus here; without --mqtt, on {METRICS_PORT}."
        ),
    ] = None,
    metrics_host: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="By default 127.0.0.1; 0.0.0.0 lets other machines in."),
    ] = None,
    mqtt: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help=f"mqtt:// or mqtts://[USER@]HOST[:PORT]. Reads {PASSWORD_VARIABLE}."
        ),
    ] = None,
    names: Annotated[
        bool, typer.Option("--names", help="Tell the broker the name of who has the floor.")
    ] = False,
    bridge_id: Annotated[
        str | None,
        typer.Option("--id", metavar="NAME", help="Its name on the broker; by default the host's."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Pass the state of many rooms on to Prometheus and MQTT."""
    if more and len(connect or ()) != 1:  # Their order, and so their keys, could not be told.
        raise SettingsError("Give each endpoint its own --connect, or all of them after one.")
    rooms = feeds(load_settings(config), [*(connect or ()), *(more or ())], key)
    [(commonest, count)] = Counter(room.endpoint for room in rooms).most_common(1)
    if count > 1:
        raise SettingsError(f"--connect: {commonest} is given {count} times.")
    if metrics_port is None and (mqtt is None or metrics_host):
        metrics_port = METRICS_PORT

    from talkstick.bridge.broker import Address
    from talkstick.bridge.serve import serve
    from talkstick.bridge.topics import Topics, slug

    serve(
        rooms,
        None if metrics_port is None else (metrics_host or "127.0.0.1", metrics_port),
        None if mqtt is None else Address.parse(mqtt, os.environ.get(PASSWORD_VARIABLE)),
        Topics(slug(bridge_id or socket.gethostname().partition(".")[0]), names),
    )
