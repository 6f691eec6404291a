"""Puts enrolled people's names to speakers. A wrong name is worse than none."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from talkstick.engine.interface import Floats, Voiceprint
from talkstick.engine.speakers.evidence import NARROW, SIZE, TICKS, Evidence, agreement
from talkstick.engine.speakers.speakers import Speakers


@dataclass(frozen=True, slots=True)
class _Bar:
    """The cosine that a name takes. Only embeddings are compared: the rest changes with the room.

    It is higher for little speech, which comes near one of many enrolled people by chance.
    """

    wide: float
    narrow: float
    per_scarcity: float


_BUILT_IN = _Bar(wide=0.72, narrow=0.85, per_scarcity=0.5)
_WITH_VOICE = _Bar(wide=0.59, narrow=0.82, per_scarcity=0.3)
_LEAD = 0.05  # over the next best person
_HOLD = 0.04  # A name that is on display stays this far under the bar.


class Namer:
    """`names` goes by id. `due` says that `changes` may have something to tell."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.due = False
        self._people: list[str] = []
        self._wide = self._narrow = np.zeros((0, SIZE), np.float32)

    def know(self, people: Mapping[str, Voiceprint]) -> None:
        self._people, self.due = list(people), True
        self._wide = np.array([each.wide for each in people.values()], np.float32).reshape(-1, SIZE)
        self._narrow = np.array([each.narrow for each in people.values()], np.float32).reshape(-1, SIZE)

    def merge(self, source: int, into: int) -> None:
        if name := self.names.pop(source, None):
            self.names.setdefault(into, name)

    def changes(self, speakers: Speakers) -> dict[int, str | None]:
        """The ids whose name is no longer what it was. No two have the same."""
        before, self.names, self.due = self.names, {}, False
        if self._people and speakers.ids:
            margins = self._margins(speakers.totals)
            # Of two ids that both are one person, the one that speaks more carries the name.
            for speaker in np.argsort(-speakers.totals[:, TICKS]):
                each, name = speakers.ids[speaker], self._people[margins[speaker].argmax()]
                second, best = np.sort(np.append(margins[speaker], -np.inf))[-2:]
                needed = -_HOLD if before.get(each) == name else 0
                if min(best, best - second - _LEAD) > needed and name not in self.names.values():
                    self.names[each] = name
        changed = (each for each in before | self.names if self.names.get(each) != before.get(each))
        # Withdrawals go first, so that a name which moves is never in two places.
        return {each: self.names.get(each) for each in sorted(changed, key=lambda each: each in self.names)}

    def _margins(self, totals: Evidence) -> Floats:
        """How far each speaker and person [K, people] are over the bar."""
        margins = np.empty((len(totals), len(self._people)), np.float32)
        telephone = totals[:, NARROW] > totals[:, TICKS] / 2
        for rows, prints in ((~telephone, self._wide), (telephone, self._narrow)):
            found = agreement(totals[rows], prints)
            cosines, bar = (found.voice, _WITH_VOICE) if found.voice.any() else (found.embedding, _BUILT_IN)
            needed = bar.wide + (bar.narrow - bar.wide) * found.narrow + bar.per_scarcity * found.scarcity
            margins[rows] = cosines - needed
        return margins
