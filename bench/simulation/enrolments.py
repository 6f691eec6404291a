"""Meetings in which some people have enrolled, elsewhere and with other words, and the rest are guests."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import numpy as np
from pyannote.core import Segment
from scipy import signal

from bench.corpus import Recording, find_recordings
from bench.measures.timelines import Reference, annotate
from bench.simulation import acoustics, meetings
from bench.simulation.noises import hiss, unit_level
from bench.simulation.script import LIVELY, ORDERLY, improvise
from bench.simulation.voices import Speech, Voice, held_out_voices, strangers
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.formats.rttm import Turn

ENROLMENT_SECONDS = 15
SHORTEST_BYSTANDER_SECONDS = 11.0
OFFICE_SEATS_METRES = (0.6, 0.9, 1.2, 1.6)
OFFICE_REVERBERATION_SECONDS = 0.4
OFFICE_SNR_DB = 25.0
# A sample that is cut from a meeting keeps this far from others' speech and its echo.
CLEARANCE_SECONDS = 0.3
SHORTEST_PIECE_SECONDS = 1.5
PEOPLE_PER_MEETING = 4
STRANGERS_MEETINGS = 7
BRIEF_GUESTS = 3
ABSENT_STRANGERS = 50

Sample = Callable[[], Floats]
"""Makes a person's enrolment sample. The same object always gives the same sound."""


@dataclass(frozen=True)
class Trial:
    """A meeting, the samples of those in it who have enrolled, and of people who are not in it."""

    sound: Floats
    reference: Reference
    enrolled: Mapping[str, Sample]
    absent: Mapping[str, Sample]


class _AfterEnrolment(Voice):
    """A voice without the words that it enrolled with."""

    @cached_property
    def speech(self) -> Speech:
        return Speech.tighten(read_all(self.path)[ENROLMENT_SECONDS * SAMPLE_RATE :])


def _after_enrolment(voice: Voice) -> Voice:
    return _AfterEnrolment(voice.path, voice.sex, voice.recorded_seconds)


class Trials:
    """Every other person in a meeting has enrolled; `swap` makes it the other half."""

    def __init__(self, corpus: Path, seconds: float, *, swap: bool = False) -> None:
        self._corpus, self._seconds, self._swap = corpus, seconds, swap
        self._held_out = held_out_voices(corpus / "voices")
        self._office = acoustics.room_responses(
            OFFICE_SEATS_METRES, OFFICE_REVERBERATION_SECONDS, np.random.default_rng(0)
        )
        self._cuts: dict[str, dict[Path, Sample]] = {}
        for recording in find_recordings(corpus / "rooms"):
            for person in sorted({turn.speaker for turn in recording.turns}):
                pieces = _alone(recording, person)
                if sum(piece.duration for piece in pieces) >= ENROLMENT_SECONDS:
                    sample = partial(_cut, recording.audio, pieces)
                    self._cuts.setdefault(person, {})[recording.audio] = sample

        unheard = [v.path for v in self._held_out if v.recorded_seconds >= SHORTEST_BYSTANDER_SECONDS]
        self._strangers = strangers(corpus / "crowd")
        self._seated = STRANGERS_MEETINGS * (PEOPLE_PER_MEETING + BRIEF_GUESTS)
        unheard += [voice.path for voice in self._strangers[self._seated :][:ABSENT_STRANGERS]]
        self._everyone: dict[str, Sample] = {path.stem: self._in_office(path) for path in unheard}
        self._everyone |= {person: next(iter(cuts.values())) for person, cuts in self._cuts.items()}

    @cached_property
    def makers(self) -> dict[str, Callable[[], Trial]]:
        """What makes each trial, by SET/NAME."""
        makers: dict[str, Callable[[], Trial]] = {}
        for folder in "rooms", "calls":
            for recording in (
                find_recordings(self._corpus / folder) if (self._corpus / folder).is_dir() else ()
            ):
                makers[f"{folder}/{recording.audio.stem}"] = partial(self._recorded, recording)
        for recording in find_recordings(self._corpus / "words") if (self._corpus / "enrol").is_dir() else ():
            makers[f"words/{recording.audio.stem}"] = partial(
                with_own_samples, recording, self._corpus / "enrol"
            )
        for number, people in enumerate(self._readers(PEOPLE_PER_MEETING)):
            makers[f"simulated/meeting-{number + 1}"] = partial(self._meeting, number, people, self._everyone)
        for number in range(STRANGERS_MEETINGS):
            makers[f"strangers/meeting-{number + 1}"] = partial(self._of_strangers, number)
        return makers

    def simulated(self, size: int = PEOPLE_PER_MEETING) -> Iterator[Trial]:
        """Meetings of the held-out voices that have enough to say, who enrol in an office."""
        for number, people in enumerate(self._readers(size)):
            yield self._meeting(number, people, self._everyone)

    def _readers(self, size: int) -> list[list[Voice]]:
        voices = [
            _after_enrolment(v) for v in self._held_out if v.recorded_seconds >= meetings.REGULAR_SECONDS
        ]
        return [voices[number * size :][:size] for number in range(len(voices) // size)]

    def _recorded(self, recording: Recording) -> Trial:
        """The start of a recording of the corpus. People enrol from another of `rooms`."""
        samples = {
            person: sample
            for person, cuts in self._cuts.items()
            for source, sample in reversed(cuts.items())
            if source != recording.audio
        }
        return self._trial(read_all(recording.audio, max_seconds=self._seconds), recording.turns, samples)

    def _of_strangers(self, number: int) -> Trial:
        """People of many languages on their own devices. Those who say least are always guests."""
        people = self._strangers[number : self._seated : STRANGERS_MEETINGS]
        regulars, brief = people[:PEOPLE_PER_MEETING], people[PEOPLE_PER_MEETING:]
        samples = {voice.name: self._in_office(voice.path) for voice in regulars}
        return self._meeting(number, [*map(_after_enrolment, regulars), *brief], samples)

    def _meeting(self, number: int, people: Sequence[Voice], samples: Mapping[str, Sample]) -> Trial:
        rng = np.random.default_rng(number)
        script = improvise(people, LIVELY if number % 2 else ORDERLY, self._seconds, rng)
        distances = rng.uniform(*acoustics.SEAT_METRES, len(people)).tolist()
        room = acoustics.room_responses(distances, rng.uniform(*meetings.REVERBERATION_SECONDS), rng)
        sound = acoustics.record(script, room, rng.uniform(*meetings.ROOM_SNR_DB), rng)
        return self._trial(sound, script.turns, samples)

    def _trial(self, sound: Floats, turns: Sequence[Turn], samples: Mapping[str, Sample]) -> Trial:
        present = {turn.speaker for turn in turns}
        seconds = len(sound) / SAMPLE_RATE
        heard = [turn._replace(end=min(turn.end, seconds)) for turn in turns if turn.start < seconds]
        able = sorted({turn.speaker for turn in heard} & set(samples))
        enrolled = {person: samples[person] for person in able[self._swap :: 2]}
        absent = {person: sample for person, sample in self._everyone.items() if person not in present}
        return Trial(sound, Reference(heard, seconds), enrolled, absent)

    def _in_office(self, path: Path) -> Sample:
        def sample() -> Floats:
            rng = np.random.default_rng(list(path.stem.encode()))
            spoken = read_all(path, max_seconds=ENROLMENT_SECONDS)
            heard = signal.oaconvolve(spoken, self._office[rng.integers(len(self._office))])[: len(spoken)]
            noise = hiss(len(spoken), rng) * 10 ** (-OFFICE_SNR_DB / 20)
            return np.asarray((unit_level(heard) + noise) * acoustics.SPEECH_RMS, np.float32)

        return sample


def with_own_samples(recording: Recording, folder: Path) -> Trial:
    """A whole meeting. Those who have a sample in `folder` have enrolled, and nobody else has."""
    sound, present = read_all(recording.audio), {turn.speaker for turn in recording.turns}
    enrolled = {path.stem: partial(read_all, path) for path in folder.iterdir() if path.stem in present}
    return Trial(sound, Reference(recording.turns, len(sound) / SAMPLE_RATE), enrolled, {})


def _alone(recording: Recording, person: str) -> list[Segment]:
    """The stretches in which only this person is heard."""
    own = annotate(turn for turn in recording.turns if turn.speaker == person)
    others = annotate(
        Turn(start - CLEARANCE_SECONDS, end + CLEARANCE_SECONDS, speaker)
        for start, end, speaker in recording.turns
        if speaker != person
    )
    pieces = own.get_timeline().support().extrude(others.get_timeline().support())
    return [piece for piece in pieces if piece.duration >= SHORTEST_PIECE_SECONDS]


_decoded = cache(read_all)


def _cut(audio: Path, pieces: Sequence[Segment]) -> Floats:
    sound = _decoded(audio)
    parts = [sound[round(piece.start * SAMPLE_RATE) : round(piece.end * SAMPLE_RATE)] for piece in pieces]
    return np.concatenate(parts)[: ENROLMENT_SECONDS * SAMPLE_RATE].copy()
