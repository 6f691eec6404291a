"""Who may see the page and who may use its controls."""

import ipaddress
import secrets
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from talkstick_protocol import Feed

from .link import is_loopback, local_name

PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")


def _is_address(host: str | None) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host or ""))
    return False


def _host(request: web.BaseRequest) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname
    return None


class Access:
    """The access rules. Without the token, only a local account that `admits` lets in may watch."""

    def __init__(
        self, token: str, feed: Feed, admits: Callable[[socket.socket], bool], names: Iterable[str] = ()
    ) -> None:
        self._token = token.encode()
        self._feed_is_open = feed.curve is None
        self._admits = admits
        self._names = {name.lower() for name in ("localhost", socket.gethostname(), local_name(), *names)}

    def check_site(self, request: web.BaseRequest) -> None:
        """Refuse what another site's page sent, directly or through a name that it points at this machine."""
        host = _host(request)
        if host not in self._names and not _is_address(host):
            raise web.HTTPForbidden(text="This host name is not in the display_names setting.")
        own = [f"{scheme}://{request.host}".lower() for scheme in ("http", "https")]
        if request.headers.get("Origin", own[0]).lower() not in own:
            raise web.HTTPForbidden(text="Requests from other sites are refused.")

    def is_owner(self, token: str) -> bool:
        """Whether this is the owner's token."""
        return token.isascii() and secrets.compare_digest(token.encode(), self._token)

    def is_open_to(self, request: web.BaseRequest) -> bool:
        """Whether this viewer needs no token to watch."""
        proxied = any(header in request.headers for header in PROXY_HEADERS)
        local = is_loopback(request.remote) and is_loopback(_host(request)) and not proxied
        if not (local and self._feed_is_open and request.transport):
            return False
        return self._admits(request.transport.get_extra_info("socket"))
