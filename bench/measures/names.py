"""Whose speech carries which name."""

from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf

import numpy as np

from bench.measures.accuracy import Tally, share
from bench.measures.timelines import Output, Reference, events, fold
from talkstick_protocol import SpeakerMerge, SpeakerName, Timeline

FRAMES_PER_SECOND = 100


@dataclass(frozen=True)
class Naming(Tally):
    """Seconds of enrolled people's speech, overlap included, and of the time in which only guests speak.

    A name is wrong while its owner is not speaking.
    """

    enrolled: float = 0.0
    enrolled_right: float = 0.0
    enrolled_wrong: float = 0.0
    guests: float = 0.0
    guests_named: float = 0.0
    waits: list[float] = field(default_factory=list)
    """For each enrolled person, how much they had said when their speech first carried their name."""

    @property
    def right_share(self) -> float:
        return share(self.enrolled_right, self.enrolled)

    @property
    def wrong_share(self) -> float:
        return share(self.enrolled_wrong, self.enrolled)

    @property
    def guest_share(self) -> float:
        return share(self.guests_named, self.guests)


def naming(output: Output, reference: Reference, enrolled: Collection[str], delay: float | None) -> Naming:
    """Score the timeline at `delay`, or the final one. People's names are the reference's speakers."""
    frames = round(reference.seconds * FRAMES_PER_SECOND)
    nobody = np.zeros(frames, bool)
    speaks: dict[str, np.ndarray] = {}
    for start, end, person in reference.turns:
        speaks.setdefault(person, nobody.copy())[_between(start, end)] = True
    shown = _names_shown(output, reference.seconds, delay)
    wrong = np.any([nobody, *(where & ~speaks.get(name, nobody) for name, where in shown.items())], axis=0)

    def seconds(where: np.ndarray) -> float:
        return float(where.sum()) / FRAMES_PER_SECOND

    known = {person: speech for person, speech in speaks.items() if person in enrolled}
    only_guests = np.any([nobody, *speaks.values()], axis=0) & ~np.any([nobody, *known.values()], axis=0)
    total = Naming(guests=seconds(only_guests), guests_named=seconds(only_guests & wrong))
    for person, speech in known.items():
        right = speech & shown.get(person, nobody)
        wait = seconds(speech[: right.argmax()]) if right.any() else inf
        total += Naming(seconds(speech), seconds(right), seconds(speech & wrong), waits=[wait])
    return total


def _names_shown(output: Output, seconds: float, delay: float | None) -> dict[str, np.ndarray]:
    """Where each name stands on the timeline. At a delay, a name reaches back no further than a label."""
    frames = round(seconds * FRAMES_PER_SECOND)
    turns = fold(output, seconds, delay).turns()
    called = {speaker: np.full(frames, "", object) for turn in turns for speaker in turn.speakers}
    known = Timeline()
    for event in events(output, seconds):
        if isinstance(event, SpeakerName | SpeakerMerge):
            known.apply(event)
            since = 0.0 if delay is None else max(event.at - delay, 0.0)
            for speaker, names in called.items():
                names[_between(since, seconds)] = known.name(speaker) or ""

    shown: dict[str, np.ndarray] = {}
    for turn in turns:
        during = _between(turn.start, turn.end)
        for speaker in turn.speakers:
            for name in set(called[speaker][during]) - {""}:
                shown.setdefault(name, np.zeros(frames, bool))[during] |= called[speaker][during] == name
    return shown


def _between(start: float, end: float) -> slice:
    return slice(round(start * FRAMES_PER_SECOND), round(end * FRAMES_PER_SECOND))
