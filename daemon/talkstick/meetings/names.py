"""What each speaker of a meeting is called."""

from collections.abc import Iterator
from itertools import product

from talkstick_protocol import RosterEntry, Timeline


class Names:
    """A name that was given, or taken away, by hand outranks one that the engine has recognised."""

    def __init__(self, timeline: Timeline) -> None:
        self._timeline = timeline
        self._given: dict[str, str | None] = {entry.speaker: entry.name for entry in timeline.roster()}
        # By the engine's ids, which may be two for a speaker whom a user has merged.
        self._recognised: dict[str, str | None] = {}

    def give(self, speaker: str, name: str | None) -> None:
        self._given[speaker] = name

    def recognise(self, speaker: str, name: str | None) -> None:
        self._recognised[speaker] = name

    def differ(self, one: str, other: str) -> bool:
        """Whether they have two names, of which a user gave at least one."""
        names = {_folded(self._timeline.name(speaker)) for speaker in (one, other)} - {None}
        return len(names) == 2 and (one in self._given or other in self._given)

    def typed(self) -> list[str]:
        """The speakers whose name a user has given."""
        return [speaker for speaker, name in self._given.items() if name]

    def differing(self) -> Iterator[tuple[str, str]]:
        """Every pair that `differ`s."""
        named = [speaker for speaker in self._current() if self._timeline.name(speaker)]
        return (pair for pair in product(self._given, named) if self.differ(*pair))

    def restore(self, speaker: str, name: str | None) -> None:
        """After an undo. The name counts as given unless it is the one that is recognised."""
        self._given.pop(speaker, None)
        self._recognised.setdefault(speaker, None)
        if self._current().get(speaker) != name:
            self._given[speaker] = name

    def merge_by_hand(self, source: str, into: str) -> None:
        """`into` keeps its name, whoever gave it, and gets that of `source` if it has none."""
        if self._timeline.name(into):
            self._given.pop(source, None)
        elif self._timeline.name(source):
            self._given.pop(into, None)

    def merge(self, source: str, into: str) -> None:
        if source in self._given:
            name = self._given.pop(source)
            if name or not self._timeline.name(into):
                self._given[into] = self._given.get(into) or name

    def merge_recognised(self, source: str, into: str) -> None:
        """The engine will say no more of `source`."""
        name = self._recognised.pop(source, None)
        self._recognised[into] = self._recognised.get(into) or name

    def forget(self, name: str) -> None:
        for names in (self._given, self._recognised):
            names.update({speaker: None for speaker in names if _folded(names[speaker]) == _folded(name)})

    def news(self) -> list[tuple[str, str | None]]:
        """Each speaker whose name is not what the timeline has."""
        return [each for each in self._current().items() if each[1] != self._timeline.name(each[0])]

    def _current(self) -> dict[str, str | None]:
        names: dict[str, str | None] = {}
        for speaker, name in self._recognised.items():
            resolved = self._timeline.resolve(speaker)
            names[resolved] = name if name and speaker == resolved else names.get(resolved) or name
        return names | self._given


def without_name(roster: tuple[RosterEntry, ...], name: str) -> tuple[RosterEntry, ...]:
    """Names are matched whatever their case."""
    return tuple(
        entry.model_copy(update={"name": None}) if _folded(entry.name) == _folded(name) else entry
        for entry in roster
    )


def _folded(name: str | None) -> str | None:
    return name and name.casefold()
