"""Forgetting a person reaches the people store and the records, with a daemon or without."""

from collections.abc import Callable

from talkstick.errors import SettingsError
from talkstick.people.store import PeopleStore, clean_name
from talkstick.settings import Settings
from talkstick.storage.records import Records
from talkstick_protocol import ControlClient, NotRunningError
from talkstick_protocol.commands import ForgetInRecords


def forget(name: str, store: PeopleStore, from_records: Callable[[str], bool]) -> None:
    """A guest who was only named by hand can be forgotten too. `from_records` says if one had the name."""
    unknown = None
    try:
        store.forget(name)
    except SettingsError as error:
        unknown = error
    finally:
        found = from_records(name)
    if unknown and not found:
        raise unknown


def forget_directly(settings: Settings, name: str) -> None:
    """In a store that no daemon is asked about. One may be running all the same."""

    def from_records(name: str) -> bool:
        try:
            return bool(ControlClient(settings.control_socket).do(ForgetInRecords(name=name)))
        except NotRunningError:
            return Records.of(settings).forget(name)

    forget(clean_name(name), PeopleStore(settings.people), from_records)


def rename_directly(settings: Settings, name: str, new_name: str) -> None:
    """Forgetting the new name will then reach the records that have the old one."""
    PeopleStore(settings.people).rename(name, new_name)
    Records.of(settings).rename(clean_name(name), clean_name(new_name))
