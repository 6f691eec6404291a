"""The rooms on this machine that share a people store, so that forgetting someone reaches all their records.

Each daemon leaves a note of where its socket and its records are. The note is in the machine's memory and,
for a room with an archive, also beside the people store, where it outlasts a reboot.
"""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import structlog
from pydantic import TypeAdapter, ValidationError

from talkstick.errors import FileError
from talkstick.settings import Settings
from talkstick.storage import locations

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class RoomFiles:
    """Where one room's daemon answers and keeps its records."""

    room: str
    control_socket: Path
    recent: Path
    archive: Path

    @classmethod
    def of(cls, settings: Settings) -> Self:
        paths = settings.control_socket, locations.recent(settings).path, locations.archive(settings).path
        return cls(settings.room, *(path.absolute() for path in paths))

    @property
    def key(self) -> str:
        return _digest(self.control_socket, self.archive)


class Rooms:
    """As seen from the room that has these settings."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._people = Path(os.path.realpath(settings.people))

    def register(self) -> None:
        own = RoomFiles.of(self._settings)
        try:
            in_memory, on_disk = self._folders()
            for folder in [in_memory, *[on_disk] * (self._settings.archive_days > 0 or own.archive.exists())]:
                for each in (folder.parent, folder):
                    each.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft = folder / f"{own.key}.part"
                draft.touch(mode=0o600)
                draft.write_bytes(TypeAdapter(RoomFiles).dump_json(own))
                draft.replace(draft.with_suffix(".json"))
        except (OSError, ValueError, FileError) as error:
            log.warning("`people forget` in another room may not reach this one", reason=str(error))

    def others(self) -> list[RoomFiles]:
        found, notes = {}, TypeAdapter(RoomFiles)
        for path in (path for folder in self._folders() for path in sorted(folder.glob("*.json"))):
            try:
                found[path.stem] = notes.validate_json(path.read_bytes())
            except (OSError, ValidationError) as error:
                raise FileError(
                    f"{path} should say where another room keeps its records, and cannot be read. "
                    "Delete it, start that room's daemon, and try again."
                ) from error
        found.pop(RoomFiles.of(self._settings).key, None)
        return list(found.values())

    def _folders(self) -> tuple[Path, Path]:
        in_memory = locations.user_runtime_folder() / f"rooms-{_digest(self._people)}"
        return in_memory, self._people.with_name(f"{self._people.name}-rooms")


def _digest(*paths: Path) -> str:
    return hashlib.sha256(b"\0".join(map(os.fsencode, paths))).hexdigest()[:12]
