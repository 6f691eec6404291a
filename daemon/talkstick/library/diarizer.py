"""The one path from samples to the protocol's events, for the library, `file`, the daemon and benchmarks."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from talkstick.audio.convert import Converter
from talkstick.engine.geometry import Geometry
from talkstick.engine.interface import (
    SAMPLE_RATE,
    Decision,
    Engine,
    Floats,
    Label,
    Method,
    Name,
    Origin,
    Revise,
    Voiceprint,
)
from talkstick.library import arguments
from talkstick.library.engines import create_engine
from talkstick.library.timeline import Timeline
from talkstick.meetings.meeting import Meeting, Stamper
from talkstick.models.adapter import Models
from talkstick.words import recognisers
from talkstick.words.captioner import STEP_SAMPLES, Captioner
from talkstick.words.cutting import LIVE, OFFLINE
from talkstick.words.interface import Recogniser, Words
from talkstick.words.recognition import Inline, Recognition, Threaded
from talkstick_protocol import Event
from talkstick_protocol.commands import clean_name
from talkstick_protocol.timeline import KEPT_STRETCHES

SLICE_SECONDS = 10  # A longer block is heard in parts, so that it is never copied whole.


class Diarizer:
    """Hears one meeting, block by block, and says who is speaking. docs/library.md has every argument.

    It has no socket or clock, and its events do not depend on how the sound is cut into blocks. Only
    `captions` that are `offline` use threads: these are all final, and come about a minute of sound later.
    `engine` stands in for the arguments from `models` to `geometry`; `stamp` lets `seq` span meetings.
    """

    def __init__(
        self,
        rate: int = SAMPLE_RATE,
        channels: int | Sequence[int] = 1,
        *,
        models: str | PathLike[str] | Models | None = None,
        method: str = Method.DEFAULT,
        max_speakers: int | None = None,
        speakers: int | None = None,
        geometry: str | Geometry | None = None,
        people: str | PathLike[str] | Mapping[str, Voiceprint] | None = None,
        floor_hold_seconds: float = 1.0,
        captions: bool | Recogniser | Recognition = False,
        recogniser: str = recognisers.MOONSHINE,
        language: str | None = None,
        offline: bool = False,
        room: str = "room",
        started: datetime | Callable[[], datetime] | None = None,
        wait_for_speech: bool = False,
        endless: bool = False,
        engine: Engine | None = None,
        stamp: Stamper | None = None,
    ) -> None:
        self._rate, self._channels = arguments.rate(rate), arguments.channels(channels)
        self._started = started if callable(started) else arguments.moment(started)
        self._hold_seconds = _seconds(floor_hold_seconds, "floor_hold_seconds")
        if captions is True:
            captions = recognisers.load(_models_folder(models), recogniser, language)
        self._captioner = _captioner(captions, offline=offline)
        if engine is None:
            method, most = arguments.method(method), arguments.max_speakers(max_speakers)
            exactly, geometry = arguments.speakers(speakers, most), arguments.geometry(geometry)
            models = arguments.models(models)
            engine = create_engine(models, method, max_speakers=most, speakers=exactly, geometry=geometry)
        self._engine = engine
        if people is not None:
            self.recognise(arguments.people(people, models))
        self.meeting: Meeting | None = None
        self._stamp = stamp or Stamper(room)
        self._wait_for_speech = wait_for_speech
        self._timeline = Timeline(keep=KEPT_STRETCHES if endless else None)
        self._converters: list[Converter] = []  # the room's and, while there is one, the far end's
        self._early: list[Decision] = []
        self._frames = self._samples = 0  # given, and passed on to the engine
        self._finished = False

    @property
    def timeline(self) -> Timeline:
        """The meeting so far, with every event folded in."""
        return self._timeline

    @property
    def seconds(self) -> float:
        """How much has been fed or skipped."""
        return self._frames / self._rate

    @property
    def place_in_use(self) -> bool:
        """Whether where a voice comes from helps to tell the speakers apart."""
        return self._engine.place_in_use

    def feed(
        self, block: ArrayLike, far: ArrayLike | None = None, *, off_record: bool = False
    ) -> list[Event]:
        """Hear [frames] or [frames, channels]. `far` [frames] is what a call played meanwhile.

        Sound that is `off_record` gets speakers but no captions.
        """
        self._check_open()
        streams = [arguments.block(block, len(self._channels), "block")]
        if far is not None:
            streams.append(arguments.block(far, 1, "far"))
            if len(streams[1]) != len(streams[0]):
                raise ValueError(
                    f"far has {len(streams[1])} frames and block {len(streams[0])}; they must agree."
                )
        if off_record and self._captioner:
            self._captioner.leave_out(math.ceil((self._frames + len(streams[0])) * SAMPLE_RATE / self._rate))
        events: list[Event] = []
        if len(streams) != len(self._converters):
            events += self._flush()
            self._converters = [Converter(self._rate, stream.shape[1]) for stream in streams]
        for parts in _slices(streams, SLICE_SECONDS * self._rate):
            self._frames += len(parts[0])
            events += self._hear(*map(Converter.__call__, self._converters, parts))
        return events

    def skip(self, frames: int) -> list[Event]:
        """Let a hole in the sound pass, as silence. A long one costs no more than a short one."""
        self._check_open()
        frames = arguments.whole(frames, "frames", least=0)
        events = self._flush()
        self._frames += frames
        gap = max(0, round(self._frames * SAMPLE_RATE / self._rate) - self._samples)
        end = self._samples + gap
        if self._captioner:
            for part in _steps(self._samples, min(gap, self._captioner.settling_samples)):
                events += self._let_pass(part.stop - part.start) + self._caption()
            self._captioner.forget_old_sound(end)
        return events + self._let_pass(end - self._samples)

    def use_channels(self, channels: int | Sequence[int]) -> list[Event]:
        """The blocks to come have these channels, as when another microphone is plugged in."""
        self._check_open()
        if channels == self._channels or (numbers := arguments.channels(channels)) == self._channels:
            return []
        events, self._channels = self._flush(), numbers
        return events

    def finish(self, reason: str = "input") -> list[Event]:
        """Decide what is still open, and end the meeting. Nothing may be fed afterwards."""
        self._check_open()
        events = self._flush() + self._tell(self._engine.finish())
        self._finished = True
        captioner, self._captioner = self._captioner, None
        if captioner and self.meeting:
            events += captioner.finish(self.meeting)
        return events + (self.meeting.end(reason) if self.meeting else [])

    def close_captions(self) -> list[Future[Words]]:
        """For the daemon: write down no more, and return what `finish` would otherwise wait for."""
        return self._captioner.close(self.meeting) if self._captioner and self.meeting else []

    def recognise(self, people: Mapping[str, Voiceprint]) -> None:
        """Replace the enrolled people."""
        self._engine.recognise(people)

    def name(self, speaker: str, name: str | None) -> list[Event]:
        """Name a speaker, or with None take their name away."""
        return self._running().name(speaker, None if name is None else clean_name(name))

    def merge(self, source: str, into: str) -> list[Event]:
        """Two ids are one person, who is `into` from now on."""
        return self._running().merge(source, into)

    def assign(self, start: float, end: float, speaker: str, source: str | None = None) -> list[Event]:
        """Give the speech in a stretch, or `source`'s part of it, to `speaker`, who may be "new"."""
        return self._running().assign(start, end, speaker, source)

    def _running(self) -> Meeting:
        self._check_open()
        if self.meeting is None:
            raise ValueError("Nobody has spoken yet.")
        return self.meeting

    def _check_open(self) -> None:
        if self._finished:
            raise ValueError("This Diarizer has finished. Make a new one for the next meeting.")

    def _flush(self) -> list[Event]:
        converters, self._converters = self._converters, []
        return self._hear(*(converter.flush() for converter in converters)) if converters else []

    def _hear(self, samples: Floats, far: Floats | None = None) -> list[Event]:
        if not len(samples):
            return []
        far = None if far is None else far.reshape(-1)
        events: list[Event] = []
        # The meeting tells the engine of names and corrections, which must not wait for a long block to end.
        for part in _steps(self._samples, len(samples)):
            room, played = samples[part], None if far is None else far[part]
            self._samples += len(room)
            events += self._tell(self._engine.feed(room, played))
            if self._captioner:
                self._captioner.hear(self._samples, self._engine.room_sound(), room, self._channels, played)
                events += self._caption()
        return events

    def _let_pass(self, samples: int) -> list[Event]:
        self._samples += samples
        return self._tell(self._engine.skip(samples))

    def _caption(self) -> list[Event]:
        if self._captioner and self.meeting and self._samples % STEP_SAMPLES == 0:
            return self._captioner.step(self.meeting)
        return []

    def _tell(self, decisions: list[Decision]) -> list[Event]:
        events: list[Event] = []
        if self.meeting is None:
            origin = at = 0.0
            if self._wait_for_speech:
                speech = next((d for d in decisions if isinstance(d, Label | Revise) and d.speakers), None)
                at = speech.at if speech else np.inf
                self._early += [d for d in decisions if d.at < at and isinstance(d, Name | Origin)]
                if speech is None:
                    return events
                origin = speech.start
                early = [replace(decision, at=at) for decision in self._early]
                decisions = early + [decision for decision in decisions if decision.at >= at]
            self.meeting = Meeting(
                self._stamp,
                self._timeline,
                origin,
                self._engine.correct,
                keep_apart=self._engine.keep_apart,
                protect=self._engine.protect,
                hold_seconds=self._hold_seconds,
            )
            started = self._started() if callable(self._started) else self._started
            events.append(self.meeting.start(at, started and started + timedelta(seconds=origin)))
        return events + self.meeting.hear(decisions, self._samples / SAMPLE_RATE, self._channels)


def _seconds(given: float, what: str) -> float:
    if not 0 <= given < math.inf:
        raise ValueError(f"{what} must be 0 or more seconds, not {given}.")
    return given


def _models_folder(models: str | PathLike[str] | Models | None) -> Path:
    """Loaded models do not say where they came from, so then it is the settings' folder."""
    if isinstance(models, str | PathLike):
        return Path(models).expanduser()
    from talkstick import settings

    return settings.load().models


def _captioner(captions: bool | Recogniser | Recognition, *, offline: bool) -> Captioner | None:
    if captions is False:
        return None
    if isinstance(captions, Recogniser):
        captions = Threaded(captions) if offline else Inline(captions)
    if not isinstance(captions, Recognition):
        raise TypeError(f"captions must be True, False or a recogniser, not {type(captions).__name__}.")
    return Captioner(captions, OFFLINE if offline else LIVE)


def _steps(position: int, count: int) -> Iterator[slice]:
    """Cuts the `count` samples that follow `position` wherever a step of `STEP_SAMPLES` ends."""
    for end in range(STEP_SAMPLES - position % STEP_SAMPLES, count + STEP_SAMPLES, STEP_SAMPLES):
        if count:
            yield slice(max(0, end - STEP_SAMPLES), min(end, count))


def _slices(streams: list[arguments.Block], size: int) -> Iterator[list[Floats]]:
    for start in range(0, len(streams[0]), size):
        yield [arguments.floats(stream[start : start + size]) for stream in streams]
