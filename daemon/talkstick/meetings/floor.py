"""Who has the floor: the labels, calmed until a camera could be cut by them."""

from dataclasses import dataclass

from talkstick_protocol import UNKNOWN, Timeline
from talkstick_protocol.timeline import TIME_DIGITS

# The least time between two floors that name someone, by default, and a margin for rounding and delivery.
FLOOR_HOLD_SECONDS = 1.0
MARGIN_SECONDS = 0.05
# A label must stand for this long, which the briefest ones do not.
CONFIRM_SECONDS = 0.15
# Whoever has talked for less than this may only be saying "yes". Nobody takes over while the holder talks.
INTERJECTION_SECONDS = 0.55
# The holder keeps the floor through this much silence, and through this much of a voice not yet placed.
HOLD_SECONDS = 3.0
HOLD_AGAINST_UNKNOWN_SECONDS = 1.5


@dataclass(frozen=True, slots=True)
class Handover:
    """At `at` the floor goes to `speaker`, who has been talking since `start`, or to nobody."""

    at: float
    speaker: str | None
    start: float


class Floor:
    """Plans the next handover whenever the timeline changes, so its time does not depend on block sizes."""

    def __init__(self, timeline: Timeline, hold_seconds: float = FLOOR_HOLD_SECONDS) -> None:
        self.holder: str | None = None
        self._timeline = timeline
        self._planned: Handover | None = None
        self._spacing = hold_seconds + MARGIN_SECONDS
        self._named_at = -self._spacing
        self._held_from = 0.0
        self._challenger: str | None = None
        self._challenged_at = 0.0

    def due(self, before: float) -> Handover | None:
        """The handover that has come due, which is then taken as made. `plan` must follow it."""
        handover = self._planned
        if handover is None or handover.at >= before:
            return None
        self._planned, self.holder, self._held_from = None, handover.speaker, handover.start
        if handover.speaker:
            self._named_at = handover.at
        return handover

    def plan(self, now: float) -> None:
        """Say what will happen if the same people go on speaking."""
        speakers = self._timeline.speakers
        holder = self.holder and self._timeline.resolve(self.holder)
        placed = [] if holder in speakers else [speaker for speaker in speakers if speaker != UNKNOWN]
        if self._challenger not in placed:
            self._challenger, self._challenged_at = next(iter(placed), None), now

        if challenger := self._challenger:
            start = self._began(challenger, now)
            at = max(self._challenged_at + CONFIRM_SECONDS, start + INTERJECTION_SECONDS)
            self._schedule(now, at, challenger, start)
        elif holder is None:
            self._planned = None
        elif holder not in speakers:
            stopped = self._stopped(holder, now)
            hold = HOLD_AGAINST_UNKNOWN_SECONDS if speakers else HOLD_SECONDS
            self._schedule(now, stopped + hold, None, max(0.0, stopped))
        elif holder != self.holder:  # merged; a subscriber to the floor alone must learn the new id
            self._schedule(now, now, holder, self._held_from)
        else:
            self._planned = None

    def _schedule(self, now: float, at: float, speaker: str | None, start: float) -> None:
        at = max(now, at, self._named_at + self._spacing if speaker else 0.0)
        self._planned = Handover(round(at, TIME_DIGITS), speaker, round(start, TIME_DIGITS))

    def _began(self, speaker: str, now: float) -> float:
        """The start of their unbroken speech."""
        began = now
        for turn in self._timeline.latest_first():
            if turn.end < began or speaker not in turn.speakers:
                break
            began = turn.start
        return began

    def _stopped(self, speaker: str, now: float) -> float:
        """The end of their last speech, or long enough ago that it does not matter."""
        long_ago = now - HOLD_SECONDS
        for turn in self._timeline.latest_first():
            if turn.end < long_ago:
                break
            if speaker in turn.speakers:
                return turn.end
        return long_ago
