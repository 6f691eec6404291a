"""Speakers' ids. The engine counts in numbers, and a user who makes a new speaker brings an id of letters."""

from talkstick.engine.interface import UNKNOWN

STRANGER = -1


class Ids:
    """Numbers count from 1, and are never used again. Users know the pairs in `apart` to be two people."""

    def __init__(self) -> None:
        self._texts = {STRANGER: UNKNOWN}
        self._numbers = {UNKNOWN: STRANGER}
        self._made = 0
        self.corrected: set[int] = set()  # the ids that users have merged, or given speech to
        self.apart: set[frozenset[int]] = set()

    def new(self) -> int:
        self._made += 1
        return self.number(str(self._made))

    def number(self, text: str) -> int:
        number = self._numbers.setdefault(text, len(self._numbers))
        self._texts[number] = text
        return number

    def text(self, number: int) -> str:
        return self._texts[number]
