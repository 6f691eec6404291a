"""Who may see the page and who may use its controls."""

import ipaddress
import secrets
import socket
from collections.abc import Callable, Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from aiohttp import web

from talkstick_protocol import Feed

from .failures import NEEDS_LINK
from .link import is_loopback, local_name

EVENTS_PATH = "/events"
CONTENT_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'"
OTHER_SITES = ("cross-site", "same-site")
PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")


def _is_address(host: str | None) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host or ""))
    return False


def _host(request: web.BaseRequest) -> str | None:
    with suppress(ValueError):
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname
    return None


def _has_other_origin(request: web.BaseRequest) -> bool:
    own = [f"{scheme}://{request.host}".lower() for scheme in ("http", "https")]
    return request.headers.get("Origin", own[0]).lower() not in own


def _bearer(request: web.BaseRequest) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


class Access:
    """The access rules. Without the token, only a local account that `admits` lets in may watch.

    The sites in `origins` may frame the page and, with the token, read the events.
    """

    def __init__(
        self,
        token: str,
        feed: Feed,
        admits: Callable[[socket.socket], bool],
        names: Iterable[str] = (),
        origins: Iterable[str] = (),
    ) -> None:
        self._token = token.encode()
        self._feed_is_open = feed.curve is None
        self._admits = admits
        self._names = {name.lower() for name in ("localhost", socket.gethostname(), local_name(), *names)}
        self._origins = tuple(origins)

    def check_site(self, request: web.BaseRequest) -> None:
        """Refuse what another site's page sent, directly or through a name that it points at this machine."""
        host = _host(request)
        if host not in self._names and not _is_address(host):
            raise web.HTTPForbidden(text="This host name is not in the display_names setting.")
        if _has_other_origin(request) and not self._is_listed_reader(request):
            remedy = " This one is not in the display_origins setting." if request.path == EVENTS_PATH else ""
            raise web.HTTPForbidden(text=f"Requests from other sites are refused.{remedy}")

    def headers(self, request: web.BaseRequest) -> dict[str, str]:
        """What tells a browser which sites may frame a response, and which may read it."""
        framers = " ".join(self._origins) or "'none'"
        headers = {"Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors {framers}"}
        if self._is_listed_reader(request):
            headers |= {"Access-Control-Allow-Origin": request.headers["Origin"], "Vary": "Origin"}
        return headers

    def require_owner(self, request: web.BaseRequest) -> None:
        """Refuse a request without the token in its header."""
        if not self.is_owner(_bearer(request)):
            raise web.HTTPForbidden(text=NEEDS_LINK)

    def require_reader(self, request: web.BaseRequest) -> None:
        """Refuse whoever may not watch. An `EventSource` can give its token only in the query."""
        if self.is_owner(request.query.get("token") or _bearer(request)):
            return
        # A browser sends no Origin with a request whose answer the other site cannot read.
        foreign = _has_other_origin(request) or request.headers.get("Sec-Fetch-Site") in OTHER_SITES
        if foreign or not self.is_open_to(request):
            raise web.HTTPForbidden(
                text="The events need the display's token, as ?token=TOKEN or Authorization: Bearer TOKEN."
            )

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

    def _is_listed_reader(self, request: web.BaseRequest) -> bool:
        return request.path == EVENTS_PATH and request.headers.get("Origin") in self._origins
