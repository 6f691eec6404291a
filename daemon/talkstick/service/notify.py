"""What the daemon tells systemd, as datagrams by sd_notify(3). Without NOTIFY_SOCKET, nothing."""

import os
import re
import socket
from contextlib import suppress


class Systemd:
    """A manager that is busy or gone never holds the daemon up."""

    def __init__(self) -> None:
        self._address = re.sub("^@", "\0", os.environ.get("NOTIFY_SOCKET", ""))

    def ready(self) -> None:
        self._send("READY=1")

    def status(self, line: str) -> None:
        self._send(f"STATUS={' '.join(line.split())}")

    def alive(self) -> None:
        """Feed the watchdog."""
        self._send("WATCHDOG=1")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def _send(self, notice: str) -> None:
        if self._address:
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
                manager.sendto(f"{notice}\n".encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
