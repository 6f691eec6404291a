"""Puts enrolled people's names to speakers. A wrong name is worse than none."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from talkstick.engine.interface import Floats, Integers, Voiceprint
from talkstick.engine.kernels.evidence import EMBEDDING, NARROW, SIZE, TICKS, VOICE, Evidence, has_voice


class _Bar(NamedTuple):
    """The cosine that a name takes, given endless speech.

    Only embeddings are compared: the rest changes with the room.
    """

    part: slice
    cosine: float


_BUILT_IN, _WITH_VOICE = _Bar(EMBEDDING, 0.7), _Bar(VOICE, 0.59)
# The nearest stranger comes as near on a second of speech as on a minute, and one odd segment nearer. So the
# bar is higher by this much for one tick of speech, and by a tenth of it for one second.
_BREVITY_MARGIN = 0.5
# Score normalisation: the bar rises by this share of how much nearer than usual the runner-up is.
_NORMALISATION = 0.5
# How near the nearest of many strangers comes. It stands in for them where few people are enrolled.
_USUAL_STRANGER, _USUAL_STRANGER_NARROW = 0.35, 0.55
_LEAD = 0.05  # over the runner-up
_HOLD = 0.04  # A name that is on display stays this far under the bar.


class Namer:
    """`names` goes by id."""

    def __init__(self) -> None:
        self.names: dict[int, str] = {}
        self.know({})

    def know(self, people: Mapping[str, Voiceprint]) -> None:
        self._people = list(people)
        prints = np.array([(each.wide, each.narrow) for each in people.values()], np.float32).reshape(
            -1, 2, SIZE
        )
        self._bar = _WITH_VOICE if has_voice(prints) else _BUILT_IN
        self._prints = _unit(prints[..., self._bar.part].transpose(1, 0, 2))

    @property
    def voiceprints(self) -> dict[int, Floats]:
        """Both unit embeddings [2, D] of each named id's person. Built-in ones cannot judge a segment."""
        named = (item for item in self.names.items() if item[1] in self._people and self._bar is _WITH_VOICE)
        return {speaker: self._prints[:, self._people.index(name)] for speaker, name in named}

    def merge(self, source: int, into: int) -> None:
        if name := self.names.pop(source, None):
            self.names.setdefault(into, name)

    def changes(self, ids: Integers, totals: Evidence) -> dict[int, str | None]:
        """The `ids` whose name is no longer what it was. No two have the same."""
        before, self.names = self.names, {}
        # Of two ids that both are one person, the one that speaks more carries the name.
        for speaker in np.argsort(-totals[:, TICKS]) if self._people else ():
            each, (name, margin) = int(ids[speaker]), self._likeliest(totals[speaker])
            if margin > (-_HOLD if before.get(each) == name else 0) and name not in self.names.values():
                self.names[each] = name
        changed = (each for each in before | self.names if self.names.get(each) != before.get(each))
        # Withdrawals go first, so that a name which moves is never in two places.
        return {each: self.names.get(each) for each in sorted(changed, key=lambda each: each in self.names)}

    def _likeliest(self, total: Evidence) -> tuple[str, float]:
        """The nearest person, and how far they are over the bar."""
        bar, narrow = self._bar, total[NARROW] > total[TICKS] / 2
        cosines = self._prints[int(narrow)] @ _unit(total[bar.part])
        usual = _USUAL_STRANGER_NARROW if narrow else _USUAL_STRANGER
        second, best = np.partition(np.append(cosines, [usual, -1]), -2)[-2:]
        needed = bar.cosine + _BREVITY_MARGIN / total[TICKS]
        needed += _NORMALISATION * (max(second, usual) - _USUAL_STRANGER)
        return self._people[cosines.argmax()], float(best - max(needed, second + _LEAD))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + np.float32(1e-9)))
