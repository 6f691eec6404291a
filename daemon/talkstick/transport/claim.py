"""One daemon to a unix socket. Binding alone cannot tell a live daemon's socket from a dead one's."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from talkstick.errors import EndpointError


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Hold the right to bind `path`, by a lock that ends with the process however that ends."""
    with ExitStack() as stack:
        try:
            lock = os.open(f"{path}.lock", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if path.exists() and not path.is_socket():
                raise EndpointError(f"{path} exists and is not a socket.")
            path.unlink(missing_ok=True)
        except BlockingIOError:
            raise EndpointError(f"Another Talkstick daemon is already running at {path}.") from None
        except OSError as error:
            raise EndpointError(f"Cannot make the socket {path}: {error.strerror}.") from error
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()
