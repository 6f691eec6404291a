"""Forgetting a person reaches the people store and every room's records, with a daemon or without."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from talkstick.errors import FileError, SettingsError, TalkstickError
from talkstick.people.store import PeopleStore, clean_name
from talkstick.settings import Settings
from talkstick.storage.record_store import RecordStore
from talkstick.storage.records import Records
from talkstick.storage.rooms import RoomFiles, Rooms
from talkstick_protocol import ControlClient, NotRunningError, ProtocolError
from talkstick_protocol.commands import ForgetInRecords

# Whoever asked waits for 10 s, and is to hear which room did not answer.
OTHER_ROOM_SECONDS = 5.0


def forget(name: str, store: PeopleStore, from_records: Callable[[str], bool], rooms: Rooms | None) -> None:
    """A guest who was only named by hand can be forgotten too. `from_records` says if one had the name."""
    unknown = None
    try:
        store.forget(name)
    except SettingsError as error:
        unknown = error
    finally:
        try:
            found = from_records(name)
        finally:
            elsewhere = _forget_elsewhere(name, rooms.others() if rooms else ())
    if unknown and not (found or elsewhere):
        raise unknown


def forget_directly(settings: Settings, name: str) -> None:
    """In a store that no daemon is asked about. One may be running all the same."""

    def from_records(name: str) -> bool:
        try:
            return bool(ControlClient(settings.control_socket).do(ForgetInRecords(name=name)))
        except NotRunningError:
            return Records.of(settings).forget(name)

    forget(clean_name(name), PeopleStore(settings.people), from_records, Rooms(settings))


def rename_in_records(name: str, new_name: str, records: Records) -> None:
    """Forgetting the new name will then reach the records that have the old one, in every room."""
    records.rename(name, new_name)
    for room in records.rooms.others() if records.rooms else ():
        for store in _stores(room):
            store.rename(name, new_name)


def rename_directly(settings: Settings, name: str, new_name: str) -> None:
    PeopleStore(settings.people).rename(name, new_name)
    rename_in_records(clean_name(name), clean_name(new_name), Records.of(settings))


def _forget_elsewhere(name: str, rooms: Iterable[RoomFiles]) -> bool:
    """Every room and file has its turn, whichever fails."""
    found, failures = False, {}
    for room in rooms:
        erasers: list[Callable[[str], bool]] = [partial(_ask_daemon, room)]
        erasers += [store.forget for store in _stores(room)]
        for erase in erasers:
            try:
                found |= erase(name)
            except (TalkstickError, ProtocolError) as error:
                failures[room] = f"The room {room.room} may still have {name} in its records. {error}"
    if failures:
        raise FileError(f"{' '.join(failures.values())} Then forget them again.")
    return found


def _ask_daemon(room: RoomFiles, name: str) -> bool:
    """A daemon that is running has its meeting, and what it could not save yet, in memory."""
    with suppress(NotRunningError):
        return bool(
            ControlClient(room.control_socket, timeout=OTHER_ROOM_SECONDS).do(ForgetInRecords(name=name))
        )
    return False


def _stores(room: RoomFiles) -> tuple[RecordStore, RecordStore]:
    """Only to change names in. What expires is for the room's own daemon to say."""
    return RecordStore(room.recent, 0), RecordStore(room.archive, 0, archive=True)
