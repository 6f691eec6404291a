"""Why something failed, for people who have only the page: no paths, and no commands to type."""

from talkstick_protocol import ProtocolError, RefusedError, UnreachableError
from talkstick_protocol.commands import Refusal

NEEDS_LINK = "This screen needs its link. Ask whoever looks after this room for it."
STOPPED = "The recording was stopped. Nothing was stored."
REMEDIES = {
    "name_taken": "This name is taken. Choose another or, if it is you, tick “Replace my earlier recording”.",
    "paused": "Nothing was recorded, since listening is paused. Tap Resume first.",
    "stopped": STOPPED,
    "gone": "This record is not kept. It was deleted or has expired, or nobody was heard in its meeting.",
}


def in_plain_words(failure: ProtocolError | Refusal) -> str:
    """The page's own remedy if it has one, and else the daemon's word."""
    if isinstance(failure, Refusal):
        return REMEDIES.get(failure.reason or "", failure.message)
    if isinstance(failure, RefusedError):
        return REMEDIES.get(failure.reason or "", str(failure))
    if isinstance(failure, UnreachableError):
        return "Talkstick does not answer on the room's computer. Try again in a moment."
    return str(failure)
