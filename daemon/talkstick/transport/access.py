"""Where the events are served, and whether with keys. On this machine, `accounts` decides instead."""

import ipaddress
import re
from collections.abc import Sequence
from pathlib import Path

from talkstick.errors import EndpointError, SettingsError
from talkstick.settings import Settings
from talkstick.transport.keys import KeyFolder, read_key
from talkstick_protocol import DEFAULT_ENDPOINT, Curve, Feed

_TCP = re.compile(r"tcp://(?P<host>[^;/\s]+):(?P<port>[0-9]{1,5})")
_EVERYWHERE = {"*": "127.0.0.1", "0.0.0.0": "127.0.0.1", "[::]": "[::1]"}


def bind_address(endpoint: str) -> str:
    """The endpoint as ZeroMQ binds it, which takes no host names."""
    return endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:")


def is_local(endpoint: str) -> bool:
    """Whether only this machine can reach the endpoint. Raises EndpointError if it is none."""
    if re.fullmatch(r"ipc://[^*\0]+", endpoint):
        return True
    tcp = _TCP.fullmatch(bind_address(endpoint))
    if not tcp or not 0 < int(tcp["port"]) < 2**16:
        raise EndpointError(f"{endpoint!r} is not an endpoint like {DEFAULT_ENDPOINT} or ipc:///path.")
    try:
        return ipaddress.ip_address(tcp["host"].strip("[]")).is_loopback
    except ValueError:  # "*", or an interface's name
        return tcp["host"] == "lo"


def local_endpoint(settings: Settings) -> str:
    """Where this machine subscribes without a key: `bind`, or else a socket beside the control socket."""
    if is_local(settings.bind):
        return bind_address(settings.bind)
    return f"ipc://{settings.control_socket}.events"


def check_endpoint(settings: Settings) -> Curve | None:
    """The keys with which `bind` is served, if any. Refuses to put the room on the network by accident."""
    if is_local(settings.bind):
        return None
    keys = KeyFolder(settings.keys).server()
    if keys is None and not settings.allow_unencrypted_network:
        raise EndpointError(
            f"{settings.bind} can be reached from other machines. Make keys with `talkstick keys add NAME`, "
            "or set allow_unencrypted_network = true."
        )
    return keys


def feeds(settings: Settings, connect: Sequence[str] | None, keys: Sequence[Path] | None) -> list[Feed]:
    """What a subscriber follows: the given endpoints, each with the key at its place, or the local daemon."""
    curves: list[Curve | None] = [read_key(path) for path in keys or ()]
    if not connect and not curves:
        return [Feed(local_endpoint(settings))]
    if not connect:
        endpoint = bind_address(settings.bind)
        if (tcp := _TCP.fullmatch(endpoint)) and tcp["host"] in _EVERYWHERE:
            endpoint = f"tcp://{_EVERYWHERE[tcp['host']]}:{tcp['port']}"
        connect = [endpoint]
    if len(curves) > len(connect):
        raise SettingsError("There are more --key files than --connect endpoints.")
    curves += [None] * (len(connect) - len(curves))
    return [Feed(endpoint, curve) for endpoint, curve in zip(connect, curves, strict=True)]
