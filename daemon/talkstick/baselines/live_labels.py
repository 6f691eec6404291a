"""Decisions for a method that names a segment only after it has ended.

Speech is labelled at once with the best guess. When its segment's speaker is known, whatever was guessed
wrongly is revised, so the final timeline owes nothing to the guesses.
"""

from dataclasses import dataclass

from talkstick.baselines.framing import FRAMES_PER_SECOND, Indices
from talkstick.engine.interface import LABEL_REACH_SECONDS, UNKNOWN, Decision, Label, Revise

# A turn's short pauses belong to the turn, on the timeline though not in the models.
BRIDGED_PAUSE_FRAMES = 50


@dataclass(slots=True)
class _Stretch:
    start: int
    end: int
    speaker: str


class LiveLabels:
    """`at` is in seconds; all other times are frame numbers."""

    def __init__(self) -> None:
        self._unsettled: list[_Stretch] = []
        self._speaking = False
        self._guess = UNKNOWN
        self._confidence = 0.0

    def hear(self, at: float, speech: Indices, position: int) -> list[Decision]:
        """Take the newest frames of speech. All frames before `position` have been classified."""
        decisions: list[Decision] = []
        for number in speech.tolist():
            decisions += self._notice_pause(at, number)
            if not self._speaking:
                decisions.append(self._begin(at, number))
            self._unsettled[-1].end = number + 1
        return decisions + self._notice_pause(at, position)

    def guess(self, at: float, speaker: str, confidence: float) -> list[Decision]:
        """Change the guess for the open segment, as far back in this stretch as a label may reach."""
        changed = speaker != self._guess
        self._guess, self._confidence = speaker, confidence
        if not (changed and self._speaking):
            return []
        current = self._unsettled[-1]
        start = max(current.start, round((at - LABEL_REACH_SECONDS) * FRAMES_PER_SECOND) + 1)
        end, current.end = current.end, start
        label = self._begin(at, start)
        self._unsettled[-1].end = end
        return [label]

    def settle(self, at: float, end: int, speaker: str) -> list[Decision]:
        """All unsettled speech before `end` was `speaker`."""
        wrong: list[_Stretch] = []
        for stretch in self._unsettled:
            stop = min(stretch.end, end)
            if stretch.start < stop and stretch.speaker != speaker:
                if wrong and wrong[-1].end == stretch.start:
                    wrong[-1].end = stop
                else:
                    wrong.append(_Stretch(stretch.start, stop, speaker))
            stretch.start = max(stretch.start, end)
        self._unsettled = [stretch for stretch in self._unsettled if stretch.end > end]
        return [
            Revise(at, stretch.start / FRAMES_PER_SECOND, stretch.end / FRAMES_PER_SECOND, (speaker,))
            for stretch in wrong
        ]

    def fall_silent(self, at: float) -> list[Decision]:
        """End the stretch of speech, if there is one."""
        if not self._speaking:
            return []
        self._speaking = False
        return [Label(at, self._unsettled[-1].end / FRAMES_PER_SECOND, (), 1.0)]

    def _notice_pause(self, at: float, position: int) -> list[Decision]:
        paused = self._speaking and position - self._unsettled[-1].end > BRIDGED_PAUSE_FRAMES
        return self.fall_silent(at) if paused else []

    def _begin(self, at: float, start: int) -> Label:
        self._speaking = True
        self._unsettled.append(_Stretch(start, start, self._guess))
        return Label(at, start / FRAMES_PER_SECOND, (self._guess,), self._confidence)
