"""The one piece of code that folds events into who spoke when."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from datetime import datetime, timedelta
from itertools import islice
from typing import Self, TypedDict

from .captions import Captions
from .events import (
    UNKNOWN,
    Caption,
    CaptionLine,
    Event,
    History,
    MeetingEnd,
    MeetingStart,
    RosterEntry,
    SpeakerFloor,
    SpeakerLabel,
    SpeakerMerge,
    SpeakerName,
    SpeakerRevise,
    State,
    Turn,
)
from .record import Record
from .stretches import SILENCE, Stretch, Stretches, Voices

KEPT_STRETCHES = 50_000  # Speech and pauses; a working day of lively talk, in about 2 MB.
HISTORY_TURNS = 1_000
HISTORY_MERGES = 200
HISTORY_CAPTIONS = 50
TIME_DIGITS = 3  # Totals are given to the millisecond.


class HistoryFields(TypedDict):
    """What a `history` event holds beside its envelope."""

    turns: tuple[Turn, ...]
    since: float
    speakers: tuple[str, ...]
    remote: tuple[str, ...]
    roster: tuple[RosterEntry, ...]
    merges: dict[str, str]
    floor: str | None
    started: datetime | None
    captions: tuple[CaptionLine, ...]


def voices_of(item: Turn | SpeakerLabel | SpeakerRevise | History | State) -> Voices:
    """The speakers that a turn or an event names, with their sides."""
    return Voices(item.speakers, item.remote)


class Timeline:
    """One room's current or last meeting. An event of another meeting starts it afresh.

    With `delay`, it is what someone saw who accepts corrections for only that many seconds: labels
    apply from `max(start, at - delay)`, without "unknown", and revisions and merges do not.

    Only the latest `keep` stretches and captions are held, so an endless meeting takes bounded memory; the
    totals still cover all of it. `keep=None` holds everything.
    """

    def __init__(self, *, delay: float | None = None, keep: int | None = KEPT_STRETCHES) -> None:
        self._delay = delay
        self._keep = keep
        self._begin(None)

    def _begin(self, event: Event | None) -> None:
        self.room = event.room if event else ""
        self.meeting = event.meeting if event else None
        self.started: datetime | None = event.time - timedelta(seconds=event.at) if event else None
        self.ended = False
        self.holes: tuple[tuple[float, float], ...] = ()
        self._stretches = Stretches(self._keep)
        self._floor: str | None = None
        self._captions = Captions(self._keep)
        self._origins: dict[str, tuple[bool, int | None, float | None]] = {}
        self._distinct: set[frozenset[str]] = set()
        self._names: dict[str, str] = {}
        self._merges: dict[str, str] = {}

    @classmethod
    def of(cls, events: Iterable[Event], *, delay: float | None = None) -> Self:
        """The whole timeline of a finite run of events, such as a file's."""
        timeline = cls(delay=delay, keep=None)
        for event in events:
            timeline.apply(event)
        return timeline

    @classmethod
    def restore(cls, record: Record) -> Self:
        """The timeline that `record` was made from."""
        timeline = cls(keep=None)
        timeline.room, timeline.meeting, timeline.started = record.room, record.meeting, record.started
        timeline.advance(record.seconds)
        timeline._stretches.forget_before(record.since)
        for turn in record.turns:
            timeline._stretches.paint(turn.start, turn.end, voices_of(turn))
        timeline._captions.put(record.captions)
        timeline._adopt(record.roster)
        timeline.ended, timeline.holes = record.ended, record.holes
        return timeline

    def copy(self) -> Self:
        """One that later events leave alone. It is quick, so another thread can make the record from it."""
        twin = copy(self)
        twin._stretches, twin._origins = self._stretches.copy(), self._origins.copy()
        twin._names, twin._merges = self._names.copy(), self._merges.copy()
        twin._captions, twin._distinct = self._captions.copy(), self._distinct.copy()
        return twin

    @property
    def at(self) -> float:
        """How far the timeline reaches."""
        return self._stretches.now

    @property
    def since(self) -> float:
        """Where the turns that are still held begin."""
        return self._stretches.since

    @property
    def speakers(self) -> tuple[str, ...]:
        """Who is speaking now, main speaker first."""
        return self._stretches.current.speakers

    @property
    def remote(self) -> tuple[str, ...]:
        """Those of `speakers` who are heard over the call."""
        return self._stretches.current.remote

    @property
    def has_words(self) -> bool:
        """Whether it holds any caption."""
        return len(self._captions) > 0

    @property
    def floor(self) -> str | None:
        """Who has the floor."""
        return self._floor and self.resolve(self._floor)

    def apply(self, event: Event) -> None:
        """Fold in the next event."""
        if event.meeting is None:
            self._end()
            return
        if event.meeting != self.meeting:
            self._begin(event)
        if isinstance(event, Caption):  # A file's words may be recognised after its end.
            self._captions.put([event.line])
        if self.ended:
            return
        self.advance(event.at)
        match event:
            case SpeakerLabel() if self._delay is not None:
                placed = tuple(speaker for speaker in event.speakers if speaker != UNKNOWN)
                self._stretches.paint_from(
                    max(event.start, event.at - self._delay), Voices(placed, event.remote)
                )
            case SpeakerName():
                self._name(self.resolve(event.speaker), event.name)
            case SpeakerFloor():
                self._floor = event.speaker
            case MeetingStart():
                self.started = event.started
            case MeetingEnd():
                if self._delay is None and event.roster:
                    self._adopt(event.roster)
                self._end()
            case _ if self._delay is not None:
                pass
            case SpeakerLabel():
                self._stretches.paint_from(event.start, voices_of(event).renamed(self.resolve))
            case SpeakerRevise():
                self._unmerge(event.speakers)
                self._stretches.paint(event.start, event.end, voices_of(event))
            case SpeakerMerge():
                self._merge(event.source, event.into)
            case History():
                self._floor, self.started = event.floor, event.started or self.started
                self._catch_up(event)
            case State():
                self._floor, self.started = event.floor, event.started or self.started
                self._stretches.paint_from(self.at, voices_of(event))
                self._adopt(event.roster)

    def advance(self, at: float) -> None:
        """Let the clock run on to `at`, with the same people speaking."""
        if not self.ended:
            self._stretches.advance(at)

    def locate(
        self, speaker: str, *, remote: bool, channel: int | None, azimuth: float | None = None
    ) -> None:
        """Note where a speaker is heard. Subscribers need not call this: each roster says it."""
        self._origins[speaker] = remote, channel, azimuth

    def distinguish(self, one: str, other: str) -> None:
        """Note that a user has called these two different people. Each roster says this too."""
        self._distinct.add(frozenset((one, other)))

    def reinstate(self, roster: Iterable[RosterEntry], captions: Mapping[int, str]) -> None:
        """After an undo: put speakers back in this order and at these places, and give captions back."""
        totals = self._stretches.totals
        entries = [entry for entry in roster if entry.speaker in totals]
        self._stretches.totals = {entry.speaker: totals[entry.speaker] for entry in entries} | totals
        for entry in entries:
            self.locate(entry.speaker, remote=entry.remote, channel=entry.channel, azimuth=entry.azimuth)
            self._distinct.update(frozenset((entry.speaker, other)) for other in entry.distinct_from)
        for number, speaker in captions.items():
            self._captions.give(number, speaker)

    def resolve(self, speaker: str) -> str:
        """The id that stands for `speaker` after all merges."""
        while speaker in self._merges:
            speaker = self._merges[speaker]
        return speaker

    def aliases(self, speaker: str) -> set[str]:
        """This id, and all that have been merged into it."""
        return {speaker, *(source for source in self._merges if self.resolve(source) == speaker)}

    def resolved(self, speakers: Iterable[str]) -> tuple[str, ...]:
        """The ids that stand for these, each once."""
        return tuple(dict.fromkeys(map(self.resolve, speakers)))

    def knows(self, speaker: str) -> bool:
        """Whether this id has been used in the meeting."""
        return speaker in self._stretches.totals or speaker in self._merges

    def name(self, speaker: str) -> str | None:
        """The speaker's name, if they have one."""
        return self._names.get(self.resolve(speaker))

    def roster(self) -> tuple[RosterEntry, ...]:
        """Everyone who has spoken or is speaking, in order of appearance."""
        totals = ((speaker, round(total, TIME_DIGITS)) for speaker, total in self._stretches.totals.items())
        return tuple(
            self._entry(speaker, max(0.0, seconds))
            for speaker, seconds in totals
            if speaker != UNKNOWN and (seconds > 0 or speaker in self.speakers)
        )

    def entry(self, speaker: str) -> RosterEntry:
        """One speaker's line on the roster."""
        return self._entry(speaker, max(0.0, round(self._stretches.totals.get(speaker, 0.0), TIME_DIGITS)))

    def turns(self, since: float = 0.0) -> list[Turn]:
        """The speech that ends after `since`, in order, "unknown" included."""
        recent = []
        for turn in self.latest_first():
            if turn.end <= since:
                break
            recent.append(turn)
        return recent[::-1]

    def latest_first(self) -> Iterator[Turn]:
        """All speech, going back from now."""
        for start, end, voices in self._stretches.speech_latest_first():
            yield Turn(start=start, end=end, speakers=voices.speakers, remote=voices.remote)

    def stretches_latest_first(self) -> Iterator[Stretch]:
        """Like `latest_first`, as plain tuples, for a quick pass over a long meeting."""
        return self._stretches.speech_latest_first()

    def caption_speakers(self, start: float, end: float) -> dict[int, str]:
        """By number, the speaker that each final caption in a stretch came with, for `reinstate`."""
        lines = (line for line in self._captions.undivided() if line.start < end and start < line.end)
        return {line.caption: self.resolve(line.speaker) for line in lines if line.final}

    def captions(self, limit: int | None = None) -> list[CaptionLine]:
        """The words by start, or the latest `limit` lines, each under the speaker who has its time now."""
        return self._captions.lines(self._stretches, self.resolve, limit)

    def history(self, limit: int = HISTORY_TURNS) -> HistoryFields:
        """The fields of a `history` event that brings another timeline up to this one."""
        turns = tuple(islice(self.latest_first(), limit))[::-1]
        merged = list(islice(reversed(self._merges), HISTORY_MERGES))[::-1]
        return HistoryFields(
            turns=turns,
            since=turns[0].start if len(turns) == limit else self.since,
            speakers=self.speakers,
            remote=self.remote,
            roster=self.roster(),
            merges={source: self.resolve(source) for source in merged},
            floor=self.floor,
            started=self.started,
            captions=self._latest_captions(),
        )

    def record(self, *, turns: bool = True) -> Record:
        """The meeting so far, to be exported. Without `turns` it has no words either, and is quick."""
        return Record(
            room=self.room,
            meeting=self.meeting,
            started=self.started,
            seconds=self.at,
            ended=self.ended,
            since=self.since,
            holes=self.holes,
            roster=self.roster(),
            turns=tuple(self.turns()) if turns else (),
            captions=tuple(self.captions()) if turns else (),
        )

    def _entry(self, speaker: str, seconds: float) -> RosterEntry:
        remote, channel, azimuth = self._origins.get(speaker, (False, None, None))
        remote_seconds = round(self._stretches.remote_totals.get(speaker, 0.0), TIME_DIGITS)
        pairs = (set(map(self.resolve, pair)) for pair in self._distinct)
        others = {other for pair in pairs if speaker in pair for other in pair} - {speaker}
        return RosterEntry(
            speaker=speaker,
            name=self._names.get(speaker),
            seconds=seconds,
            remote=remote or remote_seconds >= seconds > 0,
            remote_seconds=max(0.0, min(remote_seconds, seconds)),
            channel=channel,
            azimuth=azimuth,
            distinct_from=tuple(sorted(others)),
        )

    def _latest_captions(self) -> tuple[CaptionLine, ...]:
        """Whole captions only, since each replaces all that a subscriber holds under its number."""
        lines = self.captions(2 * HISTORY_CAPTIONS)
        numbers = {line.caption for line in lines[-HISTORY_CAPTIONS:]}
        return tuple(line for line in lines if line.caption in numbers)

    def _name(self, speaker: str, name: str | None) -> None:
        if name is None:
            self._names.pop(speaker, None)
        else:
            self._names[speaker] = name

    def _merge(self, source: str, into: str) -> None:
        source, into = self.resolve(source), self.resolve(into)
        if source == into:
            return
        self._merges[source] = into
        self._stretches.rename(source, into)
        if (name := self._names.pop(source, None)) is not None:
            self._names.setdefault(into, name)

    def _unmerge(self, speakers: Iterable[str]) -> None:
        """The daemon names an id that was merged away only once a user has undone that merge."""
        for speaker in speakers:
            self._merges.pop(speaker, None)

    def _catch_up(self, history: History) -> None:
        self._unmerge([*history.merges.values(), *(entry.speaker for entry in history.roster)])
        for source, into in history.merges.items():
            if source in self._merges:
                self._merges[source] = into
            else:
                self._merge(source, into)
        if not self._stretches.has_speech_before(history.since):
            self._stretches.forget_before(history.since)
        self._stretches.paint_from(history.since, SILENCE)
        for turn in history.turns:
            self._stretches.paint(turn.start, turn.end, voices_of(turn))
        self._stretches.paint_from(self.at, voices_of(history))
        self._captions.put(history.captions)
        if history.roster:
            self._adopt(history.roster)

    def _adopt(self, roster: tuple[RosterEntry, ...]) -> None:
        """Take the daemon's totals and names, which also cover what this timeline missed."""
        self._stretches.totals = {entry.speaker: entry.seconds for entry in roster}
        self._stretches.remote_totals = {entry.speaker: entry.remote_seconds for entry in roster}
        self._unmerge(self._stretches.totals)
        self._distinct = {frozenset((each.speaker, other)) for each in roster for other in each.distinct_from}
        for entry in roster:
            self._name(entry.speaker, entry.name)
            self.locate(entry.speaker, remote=entry.remote, channel=entry.channel, azimuth=entry.azimuth)

    def _end(self) -> None:
        self._stretches.paint_from(self.at, SILENCE)
        self._floor = None
        self.ended = self.meeting is not None
