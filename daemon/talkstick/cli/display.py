"""`talkstick display`."""

import sys
import tempfile
import threading
import webbrowser
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import structlog
import typer

from talkstick.cli.common import ConfigOption, load_settings
from talkstick.display.link import is_loopback, load_token, make_links, write_launcher
from talkstick.errors import FileError, SettingsError
from talkstick.transport.access import feeds
from talkstick.transport.accounts import Accounts
from talkstick_protocol import ControlClient

LAUNCHER_SECONDS = 60.0  # Time enough for a browser to start and read it.

log = structlog.get_logger()


def display(
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65_535, help="The page's port; 0 takes a free one.")
    ] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Where to serve; 0.0.0.0 lets other machines in.")
    ] = None,
    connect: Annotated[
        str | None,
        typer.Option(metavar="ENDPOINT", help="Where the daemon publishes; by default this machine's."),
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The key file for --connect; see `keys add`.")
    ] = None,
    open_browser: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
    link: Annotated[bool, typer.Option("--link", help="Only print the link, and exit.")] = False,
    launcher: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only write a private page that leads to the link.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Serve the room's screen, and print its link. Whoever has the link can use the controls."""
    settings = load_settings(config, display_host=host, display_port=port)
    if not settings.display_host.strip():
        raise SettingsError("The display's host is empty. Give 127.0.0.1, or 0.0.0.0 for every network.")
    token = load_token(settings.state)

    def links(port: int) -> list[str]:
        return make_links(settings.display_host, port, settings.display_names, token)

    if link or launcher:
        if not settings.display_port:
            raise SettingsError("Port 0 has no lasting link. Give the port on which the display runs.")
        if launcher:
            write_launcher(launcher, links(settings.display_port)[0])
        if link:
            _print(links(settings.display_port))
        return

    from talkstick.display.access import Access
    from talkstick.display.relay import Relay
    from talkstick.display.server import serve

    [feed] = feeds(settings, [connect] if connect else None, [key] if key else None)
    names = [settings.display_host, *settings.display_names]
    access = Access(token, feed, Accounts(settings).admits, names, settings.display_origins)
    relay = Relay(feed, ControlClient(settings.control_socket))
    with ExitStack() as cleanup:

        def ready(port: int) -> None:
            log.info("serving the display", host=settings.display_host, port=port, feed=feed.endpoint)
            _print(links(port))
            if open_browser:
                _open(links(port)[0], cleanup)

        serve(relay, access, settings.display_host, settings.display_port, ready)


def _print(links: list[str]) -> None:
    typer.echo("\n".join(links))
    if sys.stdout.isatty() and not is_loopback(urlsplit(links[-1]).hostname):
        import segno

        segno.make(links[-1], error="L").terminal(compact=True)


def _open(link: str, cleanup: ExitStack) -> None:
    try:
        # Ubuntu's browsers are snaps, which read neither /tmp nor hidden folders.
        folder = tempfile.TemporaryDirectory(prefix="talkstick-link-", dir=Path.home())
    except OSError as error:
        raise FileError(f"{Path.home()}: {error.strerror}; leave out --open, and follow the link") from error
    page = Path(cleanup.enter_context(folder), "display.html")
    write_launcher(page, link)

    def start() -> None:
        if not webbrowser.open(page.as_uri()):
            log.warning("found no browser to start; open the link yourself")

    for thread in (threading.Thread(target=start), threading.Timer(LAUNCHER_SECONDS, folder.cleanup)):
        thread.daemon = True
        thread.start()
