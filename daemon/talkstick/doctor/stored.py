"""The model files, the enrolled people and the archive."""

import time
from collections.abc import Iterator

from talkstick.doctor.finding import Finding, fault
from talkstick.errors import FileError, ModelError, TalkstickError
from talkstick.models import adapter
from talkstick.people.store import PeopleStore
from talkstick.settings import Settings
from talkstick.storage import locations
from talkstick_protocol import ControlClient, ProtocolError, State

NETWORKS = ("segmentation", "voice")


def check(settings: Settings, daemon: State | None, *, system_unit: bool) -> Iterator[Finding]:
    """A running daemon is asked, since its folders may be closed to whoever runs this."""
    # Only the installer writes to the system unit's models folder.
    fetch = "make install" if system_unit else "talkstick models fetch, then restart the daemon"
    if daemon:
        yield from _models(daemon.models, daemon.problems, "in the daemon", fetch)
    if settings.archive_days and (daemon or not system_unit):
        yield archive(settings, daemon)
    if daemon or system_unit:
        return
    try:
        models = adapter.configured(settings, strict=False)
    except TalkstickError as error:
        yield fault("Models", error, "In the checkout: make install")
    else:
        yield from _models(models.in_use, models.problems, f"with the folder {settings.models}", fetch)
    try:
        yield Finding("People", f"{len(PeopleStore(settings.people).people())} enrolled.")
    except TalkstickError as error:
        yield fault("People", error, "Restore the file from a backup, or move it away and enrol again.")


def archive(settings: Settings, daemon: State | None) -> Finding:
    """The settings may have been edited since the daemon started."""
    store, days = locations.archive(settings), f"{settings.archive_days:g} days"
    try:
        if daemon:
            oldest = time.time() - store.keep_seconds
            lines = ControlClient(settings.control_socket).meetings()
            count = sum(each.archived and each.started.timestamp() + each.seconds <= oldest for each in lines)
        else:
            count = store.cut_short()
    except (TalkstickError, ProtocolError) as error:
        return fault("Archive", FileError(str(error)), "Mend that, then restart the daemon.")
    if not count:
        return Finding("Archive", f"Records are kept for {days}.")
    return Finding(
        "Archive",
        f"The daemon's next start will erase {count} record{'s' * (count > 1)} older than {days}.",
        "If that is not meant, raise `archive_days` again, or export those meetings first.",
    )


def _models(in_use: tuple[str, ...], problems: tuple[str, ...], where: str, fetch: str) -> Iterator[Finding]:
    for problem in problems:
        yield fault("Models", ModelError(problem), "Mend that, then restart the daemon.")
    text = f"{', '.join(in_use)} {where}."
    if absent := [network for network in NETWORKS if not any(network in name for name in in_use)]:
        remedy = f"For better accuracy, get the {' and '.join(absent)} network: {fetch}"
        yield Finding("Models", text, remedy)
    else:
        yield Finding("Models", text)
