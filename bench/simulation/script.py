"""Who says what when: a conversation before it has any acoustics."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bench.simulation.voices import Voice
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.formats.rttm import Turn

OPENING_SECONDS = 0.5
SHORTEST_TURN_SECONDS = 0.3
LONGEST_TURN_SECONDS = 25.0
INTERRUPTION_SECONDS = (0.2, 1.5)
ASIDE_SECONDS = (0.3, 1.5)
LULL_SECONDS = (2.0, 7.0)


@dataclass(frozen=True)
class Utterance:
    turn: Turn
    samples: Floats
    seat: int


@dataclass
class Script:
    """Nothing is said twice, unless `repeat` lets a voice start again when it has run out."""

    repeat: bool = False
    utterances: list[Utterance] = field(default_factory=list)
    end: float = OPENING_SECONDS
    _next_frame: Counter[str] = field(default_factory=Counter)
    _seats: dict[str, int] = field(default_factory=dict)

    @property
    def turns(self) -> list[Turn]:
        return sorted(utterance.turn for utterance in self.utterances)

    def left(self, voice: Voice) -> float:
        """The seconds that `voice` has not said yet."""
        return voice.speech.seconds_from(self._next_frame[voice.name])

    def say(
        self, voice: Voice, seconds: float, *, gap: float = 0.5, gain_db: float = 0, seat: int | None = None
    ) -> Turn:
        """Add a turn `gap` seconds after all others; a negative gap is overlap. People keep their seats."""
        if self.repeat and self.left(voice) < seconds:
            self._next_frame[voice.name] = 0
        if not self.left(voice):
            raise ValueError(f"{voice.name} has nothing left to say")
        samples, self._next_frame[voice.name] = voice.speech.cut(self._next_frame[voice.name], seconds)
        start = round(self.end + gap, 3)
        turn = Turn(start, round(start + len(samples) / SAMPLE_RATE, 3), voice.name)
        own_seat = self._seats.setdefault(voice.name, len(self._seats))
        samples *= 10 ** (gain_db / 20)
        self.utterances.append(Utterance(turn, samples, own_seat if seat is None else seat))
        self.end = max(self.end, turn.end)
        return turn


@dataclass(frozen=True)
class Manner:
    """How a group takes turns. Lengths are log-normal; the shares are of all turns."""

    median_turn_seconds: float
    turn_spread: float
    gap_seconds: tuple[float, float]
    interrupted_share: float = 0.0
    aside_share: float = 0.0
    lull_share: float = 0.0


ORDERLY = Manner(5.0, 0.8, (0.1, 1.5), interrupted_share=0.1, aside_share=0.15, lull_share=0.12)
LIVELY = Manner(3.0, 0.9, (0.0, 1.0), interrupted_share=0.35, aside_share=0.5, lull_share=0.05)
TELEPHONE = Manner(10.0, 0.45, (0.1, 1.1))


def improvise(voices: Sequence[Voice], manner: Manner, seconds: float, rng: np.random.Generator) -> Script:
    """Take turns for `seconds`, or until only one person has anything left to say."""
    script = Script()
    floor: Turn | None = None

    def choose() -> Voice | None:
        others = [voice for voice in voices if floor is None or voice.name != floor.speaker]
        left = np.array([script.left(voice) for voice in others])
        left[left < 1] = 0
        return others[rng.choice(len(others), p=left / left.sum())] if left.any() else None

    while script.end < seconds and (voice := choose()):
        gap = rng.uniform(*(LULL_SECONDS if rng.random() < manner.lull_share else manner.gap_seconds))
        if floor and rng.random() < manner.interrupted_share:
            own_end = max((turn.end for turn in script.turns if turn.speaker == voice.name), default=0)
            room = min((floor.end - floor.start) / 2, script.end - own_end)
            gap = -min(rng.uniform(*INTERRUPTION_SECONDS), room)
        length = manner.median_turn_seconds * rng.lognormal(sigma=manner.turn_spread)
        floor = script.say(voice, min(max(length, SHORTEST_TURN_SECONDS), LONGEST_TURN_SECONDS), gap=gap)
        # An aside falls after any interruption's overlap, and ends before the turn does.
        earliest, latest = floor.start + INTERRUPTION_SECONDS[1], floor.end - 2 * ASIDE_SECONDS[1]
        if earliest < latest and rng.random() < manner.aside_share and (listener := choose()):
            script.say(listener, rng.uniform(*ASIDE_SECONDS), gap=rng.uniform(earliest, latest) - script.end)
    return script
