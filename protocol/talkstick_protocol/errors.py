"""What can go wrong on either socket. Each message is one line that names the cause."""

from pydantic import ValidationError


class ProtocolError(Exception):
    """The root of this package's errors; raised as itself for a malformed or oversized message."""


class UnreachableError(ProtocolError):
    """The endpoint is wrong, or nobody answers there."""


class NotRunningError(UnreachableError):
    """No daemon has the control socket open."""


class RefusedError(ProtocolError):
    """The daemon understood a command and declined it."""

    def __init__(self, message: str, exit_code: int = 1, reason: str | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.reason = reason
        """As in `Refusal`."""


def first_fault(error: ValidationError) -> str:
    """One line on the first thing wrong with a message, without quoting the message."""
    fault = error.errors(include_input=False, include_url=False)[0]
    field = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), None)
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    reason = f"{field}: {fault['msg']}" if field else fault["msg"]
    return reason[:200].encode("unicode_escape").decode()
