"""The control socket, the event port and the display's port."""

import http.client
import socket
from collections.abc import Iterator

import zmq

from talkstick.doctor.finding import Finding, fault
from talkstick.errors import EndpointError, FileError, TalkstickError
from talkstick.settings import Settings
from talkstick.transport.access import bind_address, check_endpoint, is_local, local_endpoint
from talkstick.transport.control import control_socket
from talkstick.transport.publisher import bound
from talkstick_protocol import ControlClient, Event, ProtocolError, RefusedError, State, Subscriber

ANSWER_SECONDS = 5.0
PAGE_BYTES = 4096


def check(settings: Settings, daemon: State | None, *, system_unit: bool) -> Iterator[Finding]:
    # The system unit's socket lies in a folder that systemd makes for it, and its keys are closed to us.
    if not daemon and not system_unit:
        yield _control_socket(settings)
    yield _feed(settings, daemon) if daemon else _free_event_port(settings, own_keys=not system_unit)
    yield _display_port(settings.display_host, settings.display_port)


def _control_socket(settings: Settings) -> Finding:
    try:
        with control_socket(settings.control_socket, settings.control_group):
            return Finding("Control socket", f"{settings.control_socket} can be made.")
    except TalkstickError as error:
        remedy = (
            "If a daemon is starting, wait for it. Otherwise correct `control_socket` or `control_group`."
        )
        return fault("Control socket", error, remedy)


def _free_event_port(settings: Settings, *, own_keys: bool) -> Finding:
    try:
        encrypted = check_endpoint(settings) is not None if own_keys else None
        with (
            zmq.Context() as context,
            context.socket(zmq.XPUB) as probe,
            bound(probe, bind_address(settings.bind), settings),
        ):
            return _exposure(settings, f"{settings.bind} is free.", encrypted)
    except FileError as error:
        return fault("Keys", error, "Mend that, then start the daemon.")
    except TalkstickError as error:
        return fault("Event port", error, "Change `bind`, or stop what holds the port; `ss -ltnp` names it.")


def _feed(settings: Settings, daemon: State) -> Finding:
    """The daemon is asked about its keys, since its folders may be closed to whoever runs this."""
    try:
        with Subscriber(local_endpoint(settings), quiet_seconds=ANSWER_SECONDS) as subscriber:
            answer = next(iter(subscriber))
        encrypted = not is_local(settings.bind) and bool(
            ControlClient(settings.control_socket).keys().server_key
        )
    except RefusedError as error:
        return fault("Keys", FileError(str(error)), "Mend that, then restart the daemon.")
    except (TalkstickError, ProtocolError) as error:
        return fault("Event port", EndpointError(str(error)), "Correct `bind`, then restart the daemon.")
    if isinstance(answer, Event) and answer.instance == daemon.instance:
        return _exposure(settings, f"{settings.bind} gives the daemon's events.", encrypted)
    problem = f"Another daemon publishes on {settings.bind}." if isinstance(answer, Event) else str(answer)
    remedy = "Restart the daemon if `bind` has changed. Run this as its user, or in `control_group`."
    return fault("Event port", EndpointError(problem), remedy)


def _exposure(settings: Settings, text: str, encrypted: bool | None) -> Finding:
    if settings.allow_all_local_accounts:
        text += " Every account on this machine can read it."
    if encrypted is not False or is_local(settings.bind):
        return Finding("Event port", text)
    text += " Anyone on the network can read it."
    return Finding("Event port", text, "To let in listed subscribers only: talkstick keys add NAME")


def _display_port(host: str, port: int) -> Finding:
    place = f"Port {port} of {host}"
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        if _serves_the_display(host, port):
            return Finding("Display port", f"{place} serves the display.")
        # Only a note: a machine may never show the display.
        text = f"{place} cannot be used: {error.strerror}."
        return Finding("Display port", text, "To show the display, change `display_port` or `display_host`.")
    return Finding("Display port", f"{place} is free.")


def _serves_the_display(host: str, port: int) -> bool:
    connection = http.client.HTTPConnection(host, port, timeout=ANSWER_SECONDS)
    try:
        connection.request("GET", "/")
        return b"Talkstick" in connection.getresponse().read(PAGE_BYTES)
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()
