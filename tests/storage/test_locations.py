"""Where records and the rooms' notes go when the usual runtime folder is out of reach."""

import tempfile
from pathlib import Path

from tests.support.accounts import STRANGER, needs_root, python_as

LIST_OTHER_ROOMS = """
os.environ.update(XDG_RUNTIME_DIR=sys.argv[1], HOME=sys.argv[2])
locations.SHARED_MEMORY = Path(sys.argv[2])
here, there = (Settings(control_socket=f"{sys.argv[2]}/{name}.sock", room=name) for name in ("here", "there"))
Rooms(there).register()
print(*(each.room for each in Rooms(here).others()))
"""
IMPORTS = """
from pathlib import Path
from talkstick.settings import Settings
from talkstick.storage import locations
from talkstick.storage.rooms import Rooms
Settings()
"""


@needs_root
def test_rooms_find_each_other_in_a_sandbox_that_hides_the_users_runtime_folders(tmp_path):
    """The system unit's `ProtectHome` closes /run/user, as pytest's folders are closed to a stranger."""
    with tempfile.TemporaryDirectory() as shared:
        Path(shared).chmod(0o777)
        with python_as(STRANGER.pw_uid, LIST_OTHER_ROOMS, tmp_path, shared, imports=IMPORTS) as process:
            assert process.stdout.read() == "there\n"
