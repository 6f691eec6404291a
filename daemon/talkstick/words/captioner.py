"""From a meeting's sound and timeline to its caption events."""

import concurrent.futures
import itertools
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Floats, far_end_playing
from talkstick.meetings.meeting import Meeting
from talkstick.words.cutting import Cutter, Pace, Utterance
from talkstick.words.interface import Words
from talkstick.words.recognition import Recognition, finished
from talkstick.words.sound import FAR_END, ROOM, RecentSound
from talkstick_protocol import MISSED, Event

STEP_SAMPLES = SAMPLE_RATE // 10
# Each interim caption hears its utterance again from the start, so this sets their cost.
INTERIM_SECONDS = 2.2
FIRST_INTERIM_SECONDS = 1.7
# It ends at the quietest moment this far back, since half a word can send the decoder into a loop.
INTERIM_BACK_SECONDS = (0.35, 0.08)
# Within this time after the sound stops, the diarizer has closed every turn and the cutter has seen it.
SETTLING_SECONDS = 5.0


@dataclass(slots=True)
class _Line:
    """One caption, from its first interim text to its final one."""

    utterance: Utterance
    number: int | None = None  # given when it is first published
    words: Words = field(default_factory=Words)
    interim_until: float | None = None


@dataclass(frozen=True, slots=True)
class _Job:
    line: _Line
    utterance: Utterance
    result: Future[Words]


class Captioner:
    """One meeting's words. `step` is called every `STEP_SAMPLES`, so nothing depends on the size of blocks.

    Positions are the engine's, in samples.
    """

    def __init__(self, recognition: Recognition, pace: Pace) -> None:
        self._recognition, self._pace = recognition, pace
        held_seconds = pace.delay_seconds + pace.longest_seconds + SETTLING_SECONDS
        self._sound = RecentSound(held_seconds)
        self.settling_samples = round((pace.delay_seconds + SETTLING_SECONDS) * SAMPLE_RATE)
        self._cutter: Cutter | None = None
        self._origin = 0.0
        self._closed = False
        self._off_record_until = 0
        self._open: dict[int, _Line] = {}  # by stream
        self._jobs: list[_Job] = []
        self._numbers = itertools.count(1)

    def hear(
        self, end: int, room: Floats, microphones: Floats, channels: Sequence[int], far: Floats | None
    ) -> None:
        """Keep sound that ends at `end`: the room as the engine heard it, its `channels`, and the call."""
        streams = {ROOM: room}
        if len(channels) > 1:
            streams |= dict(zip(channels, microphones.T, strict=True))
        if far is not None:
            streams[FAR_END] = far
        for stream, samples in streams.items():
            # The engine's sound comes in whole steps, and so can reach back to before the last call.
            if len(kept := samples[max(0, self._off_record_until - end + len(samples)) :]):
                self._sound.write(stream, end, kept)

    def leave_out(self, end: int) -> None:
        """The sound up to `end` is off the record, and is not kept."""
        self._off_record_until = end

    def forget_old_sound(self, now: int) -> None:
        """In a pause no new sound takes the place of the old."""
        self._sound.drop_stale(now)

    def step(self, meeting: Meeting) -> list[Event]:
        """The captions that the recogniser has ready, in the order in which they were asked for."""
        self._cut(meeting, last=False)
        events: list[Event] = []
        while self._jobs and self._recognition.is_due(self._jobs[0].result, len(self._jobs)):
            events += self._publish(meeting, self._jobs.pop(0))
        return events

    def close(self, meeting: Meeting) -> list[Future[Words]]:
        """Cut the last utterances. Returns the results that are still to come, for the caller to wait for."""
        self._cut(meeting, last=True)
        self._closed = True
        return [job.result for job in self._jobs]

    def finish(self, meeting: Meeting) -> list[Event]:
        """Every caption that is still open becomes final. After `close`, this does not wait."""
        if not self._closed:
            concurrent.futures.wait(self.close(meeting), self._recognition.patience_seconds)
        jobs, self._jobs = self._jobs, []
        for job in jobs:
            job.result.cancel()
        return [event for job in jobs for event in self._publish(meeting, job)]

    def _cut(self, meeting: Meeting, *, last: bool) -> None:
        if self._closed:
            return
        if self._cutter is None:
            self._cutter, self._origin = Cutter(meeting.timeline, self._quietest, self._pace), meeting.origin
        before, self._open = self._open, {}
        for utterance in self._cutter.cut(last=last):
            line = before.pop(utterance.stream, None) or _Line(utterance)
            line.utterance = utterance
            if utterance.final:
                self._submit(line)
            else:
                self._open[utterance.stream] = line
        for line in before.values():  # Its speech has been revised away, or has moved to another stream.
            self._jobs.append(_Job(line, replace(line.utterance, final=True), finished(Words())))
        for line in self._open.values():
            start, end = line.utterance.heard
            due = start + FIRST_INTERIM_SECONDS
            if line.interim_until is not None:
                due = line.interim_until + INTERIM_SECONDS
            if end >= due and self._recognition.takes_interim():
                line.interim_until = end
                self._submit(line)

    def _submit(self, line: _Line) -> None:
        utterance = line.utterance
        span = [self._position(moment) for moment in utterance.heard]
        stream = utterance.stream
        if not utterance.final:
            earliest, latest = (span[1] - round(back * SAMPLE_RATE) for back in INTERIM_BACK_SECONDS)
            span[1] = self._sound.quietest(stream, earliest, latest)
        # A seat's microphone also hears the loudspeaker, and only the room's mix is free of its echo.
        if stream > ROOM and far_end_playing(self._sound.read(FAR_END, *span)):
            stream = ROOM
        samples = np.trim_zeros(self._sound.read(stream, *span))
        if len(samples) < STEP_SAMPLES:
            result = finished(Words())
        else:
            result = self._recognition.submit(samples, line.words.tokens)
        self._jobs.append(_Job(line, utterance, result))

    def _publish(self, meeting: Meeting, job: _Job) -> list[Event]:
        line, utterance = job.line, job.utterance
        if words := self._recognition.outcome(job.result):
            text, is_news = words.text, utterance.final or words.text not in ("", line.words.text)
            line.words = words if is_news else line.words
        else:
            text, is_news = f"{line.words.text} {MISSED}".strip(), utterance.final
        if not is_news or (not text and line.number is None):
            return []
        line.number = line.number or next(self._numbers)
        start, end = round(utterance.start, 3), round(utterance.end, 3)
        return meeting.caption(line.number, utterance.speaker, start, end, text, final=utterance.final)

    def _position(self, seconds: float) -> int:
        return round((self._origin + seconds) * SAMPLE_RATE)

    def _quietest(self, stream: int, start: float, end: float) -> float:
        position = self._sound.quietest(stream, self._position(start), self._position(end))
        return position / SAMPLE_RATE - self._origin
