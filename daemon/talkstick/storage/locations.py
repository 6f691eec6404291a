"""Where records are kept: in the machine's memory, and on the disk only if there is to be an archive."""

import hashlib
import os
from pathlib import Path

from talkstick.errors import FileError
from talkstick.settings import APP, Settings
from talkstick.storage.record_store import RecordStore

SECONDS_PER_DAY = 86_400
SHARED_MEMORY = Path("/dev/shm")


def recent(settings: Settings) -> RecordStore:
    """Outlives the daemon, but not a reboot. Each control socket has its own."""
    socket = settings.control_socket.absolute()
    name = hashlib.sha256(os.fsencode(socket)).hexdigest()[:12]
    return RecordStore(_runtime_folder(socket) / "records" / f"{name}.sqlite3", settings.keep_record_seconds)


def archive(settings: Settings) -> RecordStore:
    """Once it is turned off it takes no more, and what it has is kept for as long as was promised."""
    return RecordStore(
        settings.state / "archive.sqlite3", settings.archive_days * SECONDS_PER_DAY, archive=True
    )


def _runtime_folder(socket: Path) -> Path:
    if socket.is_relative_to("/run") and socket.parent != Path("/run"):
        return socket.parent
    return user_runtime_folder()


def user_runtime_folder() -> Path:
    """In the machine's memory, and the same for all of this account's daemons."""
    usual = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}")
    if os.access(usual, os.W_OK):
        return usual / APP
    # As in a container, or in the system unit's sandbox.
    # Anyone can make a folder here, so it must be known to be this user's.
    folder = SHARED_MEMORY / f"{APP}-{os.getuid()}"
    try:
        folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError as error:
        raise FileError(
            f"{folder}: {error.strerror}. Set XDG_RUNTIME_DIR to a folder for records."
        ) from error
    if status.st_uid != os.getuid() or status.st_mode & 0o077:
        raise FileError(f"{folder} is not this user's alone. Set XDG_RUNTIME_DIR to a folder for records.")
    return folder
