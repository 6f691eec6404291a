"""Whole meetings and calls, written as a corpus that the benchmark reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
import soxr

from bench.corpus import write_rttm
from bench.report import track
from bench.simulation import acoustics
from bench.simulation.script import LIVELY, ORDERLY, TELEPHONE, improvise
from bench.simulation.voices import Voice, held_out_voices
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError
from talkstick.formats.rttm import Turn

LONGEST_SECONDS = 230.0
# A voice with this much recorded can carry a meeting; one with less is a guest.
REGULAR_SECONDS = 55.0
GUEST_SECONDS = 10.0
REVERBERATION_SECONDS = (0.3, 0.6)
ROOM_SNR_DB = (15.0, 25.0)
LINE_SNR_DB = 32.0
LINE_RATE = 8_000
# The sexes of the regulars, and the number of guests.
MEETING_CASTS = [
    ("FFMM", 0),
    ("FFFF", 0),
    ("MMMM", 0),
    ("FMM", 0),
    ("FFMM", 4),
    ("FFM", 2),
    ("FFMMM", 1),
    ("FMM", 3),
]
CALL_CASTS = [("MMM", 0), ("FFM", 0), ("FFMM", 2)]


def cast(voices: Sequence[Voice], sexes: str, guests: int, rng: np.random.Generator) -> list[Voice]:
    """Regulars of the given sexes, in that order, and then the guests."""
    shuffled = [voices[index] for index in rng.permutation(len(voices))]
    regulars = {
        sex: [voice for voice in shuffled if voice.sex == sex and voice.recorded_seconds >= REGULAR_SECONDS]
        for sex in set(sexes)
    }
    brief = [voice for voice in shuffled if GUEST_SECONDS <= voice.recorded_seconds < REGULAR_SECONDS]
    if len(brief) < guests or any(len(regulars[sex]) < sexes.count(sex) for sex in regulars):
        raise FileError(
            f"too few held-out voices for {sexes} of {REGULAR_SECONDS:.0f} s each and {guests} guests"
        )
    return [regulars[sex].pop() for sex in sexes] + brief[:guests]


def meeting(voices: Sequence[Voice], number: int, seed: int) -> tuple[Floats, list[Turn]]:
    """Every other meeting is a lively one."""
    rng = np.random.default_rng([seed, number])
    people = cast(voices, *MEETING_CASTS[number % len(MEETING_CASTS)], rng)
    script = improvise(people, LIVELY if number % 2 else ORDERLY, LONGEST_SECONDS, rng)
    distances = rng.uniform(*acoustics.SEAT_METRES, len(people)).tolist()
    responses = acoustics.room_responses(distances, rng.uniform(*REVERBERATION_SECONDS), rng)
    return acoustics.record(script, responses, rng.uniform(*ROOM_SNR_DB), rng), script.turns


def call(voices: Sequence[Voice], number: int, seed: int) -> tuple[Floats, list[Turn]]:
    rng = np.random.default_rng([seed, number, LINE_RATE])
    people = cast(voices, *CALL_CASTS[number % len(CALL_CASTS)], rng)
    script = improvise(people, TELEPHONE, LONGEST_SECONDS, rng)
    return acoustics.record(
        script, acoustics.handset_responses(len(people), rng), LINE_SNR_DB, rng
    ), script.turns


def write_corpus(voices_folder: Path, folder: Path, seed: int) -> None:
    """One meeting for each cast in `folder/rooms`, and one call for each in `folder/calls`."""
    voices = held_out_voices(voices_folder)
    for number in track(range(len(MEETING_CASTS)), "Meetings"):
        save(folder / "rooms" / f"meeting-{number + 1}.opus", *meeting(voices, number, seed))
    for number in track(range(len(CALL_CASTS)), "Calls"):
        save(folder / "calls" / f"call-{number + 1}.opus", *call(voices, number, seed), LINE_RATE)


def save(path: Path, sound: Floats, turns: Sequence[Turn], rate: int = SAMPLE_RATE) -> None:
    """Write `path` as Opus, with its reference beside it."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"{path.parent}: {error.strerror}") from error
    soundfile.write(path, soxr.resample(sound, SAMPLE_RATE, rate), rate, format="OGG", subtype="OPUS")
    write_rttm(path.with_suffix(".rttm"), turns)
