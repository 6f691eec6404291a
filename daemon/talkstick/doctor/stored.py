"""The model files and the enrolled people."""

from collections.abc import Iterator

from talkstick.doctor.finding import Finding, fault
from talkstick.errors import ModelError, TalkstickError
from talkstick.models import adapter
from talkstick.people.store import PeopleStore
from talkstick.settings import Settings
from talkstick_protocol import State

NETWORKS = ("segmentation", "voice")


def check(settings: Settings, daemon: State | None, *, system_unit: bool) -> Iterator[Finding]:
    """A running daemon is asked, since its folders may be closed to whoever runs this."""
    # Only the installer writes to the system unit's models folder.
    fetch = "make install" if system_unit else "talkstick models fetch, then restart the daemon"
    if daemon:
        yield from _models(daemon.models, daemon.problems, "in the daemon", fetch)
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


def _models(in_use: tuple[str, ...], problems: tuple[str, ...], where: str, fetch: str) -> Iterator[Finding]:
    for problem in problems:
        yield fault("Models", ModelError(problem), "Replace or remove that file, then restart the daemon.")
    text = f"{', '.join(in_use)} {where}."
    if absent := [network for network in NETWORKS if not any(network in name for name in in_use)]:
        remedy = f"For better accuracy, get the {' and '.join(absent)} network: {fetch}"
        yield Finding("Models", text, remedy)
    else:
        yield Finding("Models", text)
