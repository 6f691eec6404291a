"""`talkstick`, with a worker that misbehaves while the file in $FAULT_FILE says "hang" or "die"."""

import os
import time
from pathlib import Path
from typing import Any

from talkstick.cli import main
from talkstick.service.room import Room
from talkstick_protocol import Event

_feed = Room.feed


def feed(room: Room, *sound: Any, **details: Any) -> list[Event]:
    while (fault := Path(os.environ["FAULT_FILE"]).read_text()) == "hang":
        time.sleep(0.05)
    if fault == "die":
        raise RuntimeError("the worker was made to fail")
    return _feed(room, *sound, **details)


if __name__ == "__main__":
    Room.feed = feed  # type: ignore[method-assign, assignment]
    main()
