"""Cuts the timeline into utterances: one speaker each, short enough for a recogniser, and cut between words.

Each stream of sound is cut on its own, and no sample of a stream goes into two utterances. So people who
talk at once all get their words if each has a stream, and on a shared stream no word is written twice.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from talkstick.words.sound import FAR_END, ROOM
from talkstick_protocol import UNKNOWN, Timeline

# The recogniser also hears this much of the silence on either side, since labels clip soft sounds.
MARGIN_SECONDS = 0.25
# Where one voice follows another, the true boundary is within this of the labelled one.
BOUNDARY_SECONDS = 0.25
# A shorter run of another id within speech is the tracker's flicker, or too little to recognise.
SHORTEST_TURN_SECONDS = 0.5
SHORTEST_SPEECH_SECONDS = 0.25
# A few words alone are often misheard, and take little time to recognise. So they wait longer for more.
PHRASE_SECONDS, HESITATION_SECONDS = 2.5, 0.2

Quietest = Callable[[int, float, float], float]
"""Gives the quietest moment of a stream between two times."""


@dataclass(frozen=True, slots=True)
class Pace:
    """How long the cutter waits. Waiting gives the recogniser context and the diarizer time to revise."""

    delay_seconds: float
    """Turns are cut once they are this old."""
    pause_seconds: float
    """A pause of this length ends an utterance."""
    longest_seconds: float
    """An utterance that reaches this length is cut at the quietest moment of its second half."""


LIVE = Pace(delay_seconds=0.0, pause_seconds=0.5, longest_seconds=10.0)
OFFLINE = Pace(delay_seconds=40.0, pause_seconds=1.0, longest_seconds=20.0)


@dataclass(frozen=True, slots=True)
class Utterance:
    """`speaker` talks from `start` to `end`, and the recogniser hears `stream` over the wider `heard`."""

    stream: int
    speaker: str
    start: float
    end: float
    heard: tuple[float, float]
    final: bool


@dataclass(slots=True)
class _Run:
    speaker: str
    start: float
    end: float


class Cutter:
    """Times are on the meeting's clock."""

    def __init__(self, timeline: Timeline, quietest: Quietest, pace: Pace) -> None:
        self._timeline, self._quietest, self._pace = timeline, quietest, pace
        self._finished: list[Utterance] = []  # the recent ones
        self._cut_until: dict[int, float] = {}

    def cut(self, *, last: bool = False) -> list[Utterance]:
        """The utterances that have ended since the last call, and each stream's open one so far."""
        now = self._timeline.at - self._pace.delay_seconds
        since = now - self._pace.longest_seconds - 2 * self._pause_after(0)
        if last:
            now = self._timeline.at
        self._finished = [each for each in self._finished if each.end > since]
        utterances: list[Utterance] = []
        for stream, runs in self._runs(since, now).items():
            utterances += self._utterances(stream, runs, now, last=last)
        self._finished += [each for each in utterances if each.final]
        return sorted(utterances, key=lambda each: each.start)

    def _runs(self, since: float, now: float) -> dict[int, list[_Run]]:
        """Who has each stream. Of two who talk at once on one, it stays with the one who had it."""
        runs: defaultdict[int, list[_Run]] = defaultdict(list)
        seats = {entry.speaker: entry.channel for entry in self._timeline.roster() if entry.channel}
        for turn in self._timeline.turns(since):
            if turn.start >= now:
                break
            voices: defaultdict[int, list[str]] = defaultdict(list)
            for speaker in turn.speakers:
                voices[FAR_END if speaker in turn.remote else seats.get(speaker, ROOM)].append(speaker)
            alone = len(turn.speakers) - len(turn.remote) == 1
            for stream, speakers in voices.items():
                before = runs[stream][-1] if runs[stream] else None
                speaker = before.speaker if before and before.speaker in speakers else speakers[0]
                start = max(turn.start, since)
                start = max(start, self._last_cut(stream, speaker, start, alone=alone))
                end = min(turn.end, now)
                if before and (before.speaker, before.end) == (speaker, start):
                    before.end = end
                elif start < end:
                    runs[stream].append(_Run(speaker, start, end))
        return runs

    def _last_cut(self, stream: int, speaker: str, start: float, *, alone: bool = False) -> float:
        """Up to where the speech that goes on at `start` has been cut already.

        Speech can move to another of the room's streams, as when a seat is found, and is not cut again there.
        """
        cut = self._cut_until.get(stream, -math.inf)
        for done in self._finished:
            if FAR_END not in (stream, done.stream) and done.heard[0] <= max(start, cut):
                if self._timeline.resolve(done.speaker) == speaker:
                    cut = max(cut, done.heard[1])
                elif alone:
                    cut = max(cut, done.end)
        return cut

    def _utterances(self, stream: int, runs: list[_Run], now: float, *, last: bool) -> Iterator[Utterance]:
        while runs:
            count = self._count_together(runs)
            start, end = runs[0].start, runs[count - 1].end
            cut = self._last_cut(stream, runs[0].speaker, start)
            # What the last cut left over of the sound belongs to this utterance, unless a pause lay between.
            heard_from = cut if start - cut < 2 * MARGIN_SECONDS else start - MARGIN_SECONDS
            following = runs[count].start if count < len(runs) else None
            longest = self._pace.longest_seconds
            final = True
            if end - start >= longest:
                heard_to = self._quietest(stream, start + longest / 2, start + longest - BOUNDARY_SECONDS)
            elif following is not None and following - end < 2 * MARGIN_SECONDS:
                earliest = max(end - BOUNDARY_SECONDS, (start + end) / 2)
                heard_to = self._quietest(stream, earliest, following + BOUNDARY_SECONDS)
            else:
                heard_to = min(end + MARGIN_SECONDS, now)
                final = last or following is not None or now - end >= self._pause_after(end - start)
            own = [replace(run, end=min(run.end, heard_to)) for run in runs[:count] if run.start < heard_to]
            if sum(run.end - run.start for run in own) >= SHORTEST_SPEECH_SECONDS:
                yield Utterance(stream, _main_speaker(own), start, own[-1].end, (heard_from, heard_to), final)
                if final:
                    self._cut_until[stream] = heard_to
            rest = runs if end - start >= longest else runs[count:]
            runs = [replace(run, start=max(run.start, heard_to)) for run in rest if run.end > heard_to]

    def _pause_after(self, seconds: float) -> float:
        """The pause that ends an utterance of this length."""
        return self._pace.pause_seconds + (HESITATION_SECONDS if seconds < PHRASE_SECONDS else 0.0)

    def _count_together(self, runs: list[_Run]) -> int:
        """How many of the first runs make one utterance."""
        speaker = None
        for index, run in enumerate(runs):
            end = runs[index - 1].end
            if index and run.start - end >= self._pause_after(end - runs[0].start):
                return index
            if run.end - run.start < SHORTEST_TURN_SECONDS:
                continue
            # A voice is often "unknown" before it is placed, so that time goes with what follows it.
            if speaker not in (None, UNKNOWN, run.speaker):
                while runs[index - 1].speaker != speaker:
                    index -= 1
                return index
            speaker = run.speaker
        return len(runs)


def _main_speaker(runs: list[_Run]) -> str:
    seconds: defaultdict[str, float] = defaultdict(float)
    for run in runs:
        seconds[run.speaker] += run.end - run.start
    return max(seconds, key=lambda speaker: (speaker != UNKNOWN, seconds[speaker]))
