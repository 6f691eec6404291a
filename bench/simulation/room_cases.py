"""Small recordings in a measured room: quick turns, children, a crowd, a late channel, a change of rate.

Each case exists for several sets of voices, as `rapid-1`, `rapid-2` and so on. `rapid-1-control` is the same
without the cause.
"""

import csv
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.random import default_rng
from scipy import signal

from bench.cache import rendered
from bench.corpus import Recording, write_rttm
from bench.simulation.sounds import Sound, ffmpeg, level, load, noisy, rounds
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.formats.rttm import Turn

Case = tuple[Sound, list[Turn]]

# Readers of the corpus's `dry`.
TRIOS = [("1088", "163", "1898"), ("3526", "118", "1970")]
RAPID_PAIRS = [("1088", "163"), ("3526", "1970"), ("118", "2136")]
ENROLLING_PAIRS = [("1088", "163"), ("3526", "118"), ("118", "2136")]
FAMILIES = [("1088", "3526", "1970"), ("1898", "226", "19")]  # An adult, then two who become children.
CROWD_SEEDS = [0, 1]
CROWD_SIZE = 22

LATE_SECONDS = 0.2
CHILD_SPEED = 1.3
RATE_DROPS_AT_SECONDS = 33
FRAME_SAMPLES = 320
ENCODERS = {".aac": ["-c:a", "aac", "-f", "adts"], ".ogg": ["-c:a", "libvorbis", "-f", "ogg"]}


def recording(corpus: Path, name: str, suffix: str = ".wav") -> Recording:
    """One of `NAMES`, made when it is first asked for. `rate-switch` takes the suffix `.aac` or `.ogg`."""
    stem = name.removesuffix("-control")
    kind, _, number = stem.rpartition("-")
    make, voices = CASES[kind]
    control = name != stem

    def write(path: Path) -> None:
        sound, turns = make(corpus, voices[int(number) - 1], control)
        if kind == "rate-switch":
            before, after = np.split(noisy(sound), [RATE_DROPS_AT_SECONDS * SAMPLE_RATE])
            later_rate = 48_000 if control else 16_000
            path.write_bytes(_encoded(before, 48_000, suffix) + _encoded(after, later_rate, suffix))
        else:
            soundfile.write(path, noisy(sound).clip(-1, 1), SAMPLE_RATE)
        write_rttm(path.with_suffix(".rttm"), turns)

    return rendered(name + suffix, corpus, Path(__file__), write)


def _three(corpus: Path, people: Sequence[str], _control: bool = True, microphone: int = 0) -> Case:
    return _talk(corpus, _readers(corpus, people), rounds(people, 4), microphone=microphone)


def _late_channel(corpus: Path, people: Sequence[str], control: bool) -> Case:
    """Two microphones hear the whole room, and the second one's sound arrives late."""
    (left, turns), (right, _) = (_three(corpus, people, microphone=number) for number in (0, 3))
    late = 0 if control else int(LATE_SECONDS * SAMPLE_RATE)
    return np.column_stack((left, np.pad(right, (late, 0))[: len(right)])), turns


def _rapid(corpus: Path, people: Sequence[str], control: bool) -> Case:
    """36 turns of 0.8 to 1.6 s, with next to no pause."""
    plan = rounds(people, 4) if control else rounds(people, 18, 0.8, 1.6)
    return _talk(corpus, _readers(corpus, people), plan, pause_seconds=0.05)


def _two_voices(corpus: Path, people: Sequence[str], control: bool) -> Case:
    """A sample for enrolment in which two people say three sentences each. In the control they speak once."""
    voices = {who: sound[100 * SAMPLE_RATE :] for who, sound in _readers(corpus, people).items()}
    plan = [(who, 7.5) for who in people] if control else [(who, 2.5) for who in people] * 3
    return _talk(corpus, voices, plan)


def _children(corpus: Path, people: Sequence[str], control: bool) -> Case:
    """An adult and two stand-ins for children: women played faster, which lifts pitch and formants."""
    voices = _readers(corpus, people)
    for who in () if control else people[1:]:
        voices[who] = signal.resample_poly(voices[who], 100, round(100 * CHILD_SPEED))
    return _talk(corpus, voices, rounds(people, 4))


def _crowd(corpus: Path, seed: int, _control: bool) -> Case:
    """Everyone speaks twice, for 3.6 s."""
    with (corpus / "crowd" / "index.tsv").open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    talkative = [Path(row["file"]).stem for row in rows if float(row["seconds"]) > 25]
    people = default_rng(seed).permutation(talkative)[:CROWD_SIZE].tolist()
    plan = [(who, 3.6) for who in people + default_rng(9).permutation(people).tolist()]
    return _talk(corpus, {who: _speech(corpus / "crowd" / f"{who}.opus") for who in people}, plan)


def _talk(
    corpus: Path,
    voices: Mapping[str, Sound],
    plan: Sequence[tuple[str, float]],
    *,
    pause_seconds: float = 0.4,
    microphone: int = 0,
) -> Case:
    """Plays each (person, seconds) in turn, each person from a seat of their own."""
    seated = partial(_seated, corpus, microphone)
    heard = {who: seated(seat, dry) for seat, (who, dry) in enumerate(voices.items())}
    sound = np.zeros(int((1.5 + sum(seconds + pause_seconds for _, seconds in plan)) * SAMPLE_RATE))
    turns, used, now = [], dict.fromkeys(voices, 0), 1.0
    for who, seconds in plan:
        count = int(seconds * SAMPLE_RATE)
        said = np.take(heard[who], used[who] + np.arange(count), mode="wrap")
        sound[int(now * SAMPLE_RATE) :][:count] = said
        turns.append(Turn(now, now + seconds, who))
        used[who] += count
        now += seconds + pause_seconds
    return sound, turns


def _seated(corpus: Path, microphone: int, seat: int, sound: Sound) -> Sound:
    degrees = seat % 4 * 90 + seat % 12 // 4 * 30
    response = load(corpus / "responses" / f"S{degrees:03}-150.flac")[:, microphone]
    return level(signal.fftconvolve(sound, response)[: len(sound)])


def _readers(corpus: Path, people: Iterable[str]) -> dict[str, Sound]:
    return {who: _speech(corpus / "dry" / f"{who}.opus") for who in people}


@cache
def _speech(path: Path) -> Sound:
    """One person's file, without its pauses."""
    sound = load(path)
    frames = sound[: len(sound) // FRAME_SAMPLES * FRAME_SAMPLES].reshape(-1, FRAME_SAMPLES)
    decibels = 10 * np.log10((frames**2).mean(axis=1) + 1e-12)
    loud = decibels > np.percentile(decibels, 95) - 25
    return level(frames[np.convolve(loud, np.ones(9), "same") > 0].ravel())


def _encoded(sound: Sound, rate: int, suffix: str) -> bytes:
    raw = ["-f", "f32le", "-ar", str(SAMPLE_RATE), "-ac", "1", "-i", "-"]
    return ffmpeg(*raw, "-ar", str(rate), *ENCODERS[suffix], "-", data=sound.astype("f4").tobytes())


CASES: dict[str, tuple[Callable[[Path, Any, bool], Case], Sequence[object]]] = {
    "rapid": (_rapid, RAPID_PAIRS),
    "children": (_children, FAMILIES),
    "crowd": (_crowd, CROWD_SEEDS),
    "late-channel": (_late_channel, TRIOS),
    "rate-switch": (_three, TRIOS),
    "two-voices": (_two_voices, ENROLLING_PAIRS),
}
# The cases with the cause, by kind. Each but `crowd` also has a control.
NAMES = {kind: [f"{kind}-{n + 1}" for n in range(len(voices))] for kind, (_, voices) in CASES.items()}
