"""The `talkstick` command. Only the command asked for is imported, so that the light ones start fast."""

import ctypes
import errno
import io
import os
import sys
import threading
import traceback
from contextlib import suppress
from importlib import import_module
from typing import Annotated, NoReturn

import typer

from talkstick import logs
from talkstick.errors import EndpointError, FileError, SettingsError, TalkstickError

# In the order of the help. Each is a module here, with a function of that name or with a group `app`.
COMMANDS = (
    *("run", "file", "listen", "display", "bridge", "devices", "status", "doctor", "enroll"),
    *("people", "models", "meeting", "transcript", "keys"),
)
# These only ask the daemon, and setting up the log would be a quarter of their time.
_NEVER_LOG = ("status", "--version")
_M_ARENA_MAX = -8  # of mallopt(3)


def build(*commands: str) -> typer.Typer:
    """The program, with only these commands in it."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in commands:
        module = import_module(f"{__name__}.{name}")
        if hasattr(module, "app"):
            app.add_typer(module.app, name=name)
        else:
            app.command()(getattr(module, name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"talkstick {version('talkstick')}")
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Who is speaking now, from a room's microphone."""


def main() -> NoReturn:
    logs.detach_from_c_stderr()
    _share_one_heap()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name need not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    code = _invoke()
    if threading.active_count() > 1 or "sounddevice" in sys.modules:
        # An orderly exit waits for PortAudio, which waits for the sound server, which may be frozen.
        with suppress(OSError):
            sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)
    sys.exit(code)


def _share_one_heap() -> None:
    """glibc would give each thread a heap of its own, which cannot reuse what loading the models freed."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def _invoke() -> int:
    """Run the command, and return its exit code."""
    asked = sys.argv[1] if sys.argv[1:] else ""
    try:
        if asked not in _NEVER_LOG:
            logs.configure()
        needed = [asked] if asked in COMMANDS else [] if asked == "--version" else COMMANDS
        return build(*needed)(prog_name="talkstick", standalone_mode=False) or 0
    except Exception as error:
        return _report(error)


def _report(error: Exception) -> int:
    """Whatever the user can mend is one line. Gives the exit code."""
    from pydantic import ValidationError

    from talkstick_protocol.errors import ProtocolError, RefusedError, first_fault

    match error:
        case TalkstickError() | RefusedError():
            return _complain(str(error), error.exit_code)
        case ProtocolError():
            return _complain(str(error), EndpointError.exit_code)
        case typer.TyperException():
            return _complain(error.format_message(), error.exit_code)
        case ValidationError():  # an argument that no command for the daemon can hold
            return _complain(first_fault(error), SettingsError.exit_code)
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return _complain(f"{error.filename or 'Cannot write'}: {error.strerror}", FileError.exit_code)
        # typer takes any EOFError for a Ctrl-D, also one from a file that was cut off.
        case typer.Abort() if not isinstance(error.__context__, EOFError):
            return 1
    traceback.print_exception(error)
    return 1


def _complain(message: str, code: int) -> int:
    from talkstick.cli.common import printable

    if message:  # none after the help has been shown
        print(f"talkstick: {printable(message)}", file=sys.stderr)
    return code
