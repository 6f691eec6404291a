"""Which of this machine's accounts is at the other end of a connection, and whether it is served."""

import grp
import ipaddress
import os
import pwd
import socket
import struct
from typing import Any

import structlog

from talkstick.settings import Settings

# From sock_diag(7), linux/netlink.h and linux/inet_diag.h.
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_EVERY_STATE, _NO_COOKIE, _LISTENING = 0xFFFF_FFFF, b"\xff" * 8, 10
_HEADER = struct.Struct("=IHH8x")  # length, type, flags
_QUESTION = struct.Struct("=BB2xI")  # family, protocol, states
_SOCKET_ID = struct.Struct("!HH16s16s4x8s")  # its port, its peer's, its address, its peer's, cookie
_ANSWER = struct.Struct("=xB2x48x12xII")  # state, account, inode
_CREDENTIALS = struct.Struct("=iII")  # process, account, group

log = structlog.get_logger()


class Accounts:
    """The owner, root and the members of `control_group` are served, unless the settings let everyone in."""

    def __init__(self, settings: Settings) -> None:
        self._everyone = settings.allow_all_local_accounts
        self._group = settings.control_group
        self._reported: set[object] = set()

    def admits(self, connection: socket.socket) -> bool:
        """Whether to serve this loopback or unix connection. Each refused account is logged once."""
        if self._everyone:
            return True
        try:
            account = peer_account(connection)
            if account is None:
                return False
            if account in (0, os.geteuid()) or self._in_group(account):
                return True
        except OSError as error:
            self._report("refused a connection whose account cannot be found", reason=str(error))
            return False
        self._report("refused another account; see control_group and allow_all_local_accounts", uid=account)
        return False

    def _in_group(self, account: int) -> bool:
        if not self._group:
            return False
        try:
            user = pwd.getpwuid(account)
            return grp.getgrnam(self._group).gr_gid in os.getgrouplist(user.pw_name, user.pw_gid)
        except KeyError:
            return False

    def _report(self, message: str, **facts: object) -> None:
        if (news := (message, *facts.values())) not in self._reported:
            self._reported.add(news)
            log.warning(message, **facts)


def peer_account(connection: socket.socket) -> int | None:
    """The user id behind a connection. None if the peer has left, or is on another machine."""
    if connection.family == socket.AF_UNIX:
        credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
        return int(_CREDENTIALS.unpack(credentials)[1])
    try:
        peer, own = connection.getpeername(), connection.getsockname()
    except OSError:
        return None
    return _owner(peer, own)


def _owner(source: Any, target: Any) -> int | None:
    """Ask the kernel for this one TCP socket. /proc/net/tcp lists them all, and skips some as they change."""
    addresses = [ipaddress.ip_address(end[0]).packed for end in (source, target)]
    family = socket.AF_INET if len(addresses[0]) == 4 else socket.AF_INET6
    question = _QUESTION.pack(family, socket.IPPROTO_TCP, _EVERY_STATE)
    question += _SOCKET_ID.pack(source[1], target[1], *addresses, _NO_COOKIE)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.send(
            _HEADER.pack(_HEADER.size + len(question), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST) + question
        )
        answer = kernel.recv(4096)
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    state, account, inode = _ANSWER.unpack_from(answer, _HEADER.size)
    # A closed socket lingers without an inode, as root's. In place of none, the kernel may offer a listener.
    return int(account) if inode and state != _LISTENING else None
