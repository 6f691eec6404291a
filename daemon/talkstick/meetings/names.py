"""What each speaker of a meeting is called."""

from talkstick_protocol import Timeline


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
        names: dict[str, str | None] = {}
        for speaker, name in self._recognised.items():
            resolved = self._timeline.resolve(speaker)
            names[resolved] = name if name and speaker == resolved else names.get(resolved) or name
        return [each for each in (names | self._given).items() if each[1] != self._timeline.name(each[0])]


def _folded(name: str | None) -> str | None:
    return name and name.casefold()
