"""The `talkstick` command. Each command imports what is heavy itself, so that the light ones start fast."""

import io
import os
import sys
import threading
import traceback
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer
from pydantic import ValidationError

from talkstick import logs, numba_cache
from talkstick.cli import (
    devices,
    display,
    doctor,
    enroll,
    file,
    keys,
    listen,
    meeting,
    models,
    people,
    run,
    status,
)
from talkstick.cli.common import printable
from talkstick.errors import EndpointError, SettingsError, TalkstickError
from talkstick_protocol import ProtocolError, RefusedError
from talkstick_protocol.errors import first_fault

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

app.command()(run.run)
app.command()(file.file)
app.command()(listen.listen)
app.command()(display.display)
app.command()(devices.devices)
app.command()(status.status)
app.command()(doctor.doctor)
app.command()(enroll.enroll)
app.add_typer(people.app, name="people")
app.add_typer(models.app, name="models")
app.add_typer(meeting.app, name="meeting")
app.add_typer(keys.app, name="keys")


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"talkstick {version('talkstick')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Who is speaking now, from a room's microphone."""


def main() -> NoReturn:
    logs.detach_from_c_stderr()
    logs.configure()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    with numba_cache.somewhere_writable():
        code = _invoke()
    if threading.active_count() > 1 or "sounddevice" in sys.modules:
        # An orderly exit waits for PortAudio, which waits for the sound server, which may be frozen.
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def _invoke() -> int:
    """Run the command, and return its exit code. Whatever the user can mend is one line."""
    try:
        return app(prog_name="talkstick", standalone_mode=False) or 0
    except (TalkstickError, RefusedError) as error:
        return _complain(str(error), error.exit_code)
    except ProtocolError as error:
        return _complain(str(error), EndpointError.exit_code)
    except typer.TyperException as error:
        return _complain(error.format_message(), error.exit_code)
    except ValidationError as error:  # an argument that no command for the daemon can hold
        return _complain(first_fault(error), SettingsError.exit_code)
    except typer.Abort:
        return 1
    except Exception:
        traceback.print_exc()
        return 1


def _complain(message: str, code: int) -> int:
    if message:  # none after the help has been shown
        print(f"talkstick: {printable(message)}", file=sys.stderr)
    return code
