"""Small recordings of what goes wrong in the field: voices that change, little speech, awkward containers.

They need the `ffmpeg` program, with its rubberband filter.
"""

import csv
import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import default_rng
from scipy import linalg, signal

from bench.cache import rendered
from bench.corpus import Recording, write_rttm
from bench.simulation.acoustics import TELEPHONE_FILTER
from bench.simulation.sounds import Sound, ffmpeg, level, load, noisy, rounds
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.formats.rttm import Turn, read_rttm

Person = tuple[str, str]  # A meeting of the corpus's `rooms`, and someone in it.
Plan = Sequence[tuple[Person, float]]
Case = tuple[Sound, list[Turn]]

TRIO = [("four-mixed", who) for who in ("1088", "163", "1898")]
WOMEN = [("four-women", who) for who in ("3526", "1970", "226")]
SIX = [("eight", who) for who in ("1898", "163", "1867", "2136", "3526", "226")]
CHAIR = ("three-office", "118")
PAUSE_SECONDS = 0.4
ECHO_SECONDS = 0.2
VOICE_CHANGES_AT_SECONDS = 30
SUPPRESSOR_STARTS_AT_SECONDS = 33
SUPPRESSOR = (
    "afftdn=nr=30:nf=-35,agate=threshold=0.02:ratio=9:range=0.001:release=80,dynaudnorm=f=100:g=5:m=30"
)
LEAD_IN_SOUNDS = ("music-strings", "doing-the-dishes", "person-sneeze")
LEAD_IN_SECONDS = 60
SHORT_ANSWERS = 10
GUESTS = 18
GAP_AT_SECONDS, GAP_SECONDS = 23, 8
TRACK_LATE_SECONDS = 4


def recording(corpus: Path, name: str) -> Recording:
    """One of `CASES` or `CONTAINERS`, made when it is first asked for."""
    if name in CONTAINERS:
        suffix, write = CONTAINERS[name]
        return rendered(name + suffix, corpus, Path(__file__), partial(write, corpus))

    def write_wav(path: Path) -> None:
        sound, turns = CASES[name](corpus)
        soundfile.write(path, sound.clip(-1, 1), SAMPLE_RATE)
        write_rttm(path.with_suffix(".rttm"), turns)

    return rendered(f"{name}.wav", corpus, Path(__file__), write_wav)


def _three(corpus: Path, change: Callable[[Sound], Sound] | None = None) -> Case:
    return _noisy_talk(corpus, rounds(TRIO, 5), change)


def _suppressed(corpus: Path) -> Case:
    sound, turns = _three(corpus)
    first = SUPPRESSOR_STARTS_AT_SECONDS * SAMPLE_RATE
    return np.r_[sound[:first], _filtered(sound, SUPPRESSOR)[first:]], turns


def _lead_in(corpus: Path) -> Case:
    each = LEAD_IN_SECONDS // len(LEAD_IN_SOUNDS) * SAMPLE_RATE
    lead = [level(load(corpus / "nonspeech" / f"{name}.opus")[:each]) for name in LEAD_IN_SOUNDS]
    sound, turns = _noisy_talk(corpus, rounds(TRIO, 3))
    return np.r_[noisy(np.concatenate(lead)), sound], _later(turns, LEAD_IN_SECONDS)


def _short_answers(corpus: Path) -> Case:
    asks, answers = TRIO[:2]
    opening = [(asks, 6.0), (answers, 6.0), (asks, 5.0), (answers, 5.0)]
    return _noisy_talk(corpus, opening + [(asks, 3.5), (answers, 0.45)] * SHORT_ANSWERS)


def _ten_seconds(corpus: Path) -> Case:
    plan = rounds(WOMEN[:2], 8)
    for place, seconds in (14, 3), (10, 4), (6, 3):
        plan.insert(place, (WOMEN[2], seconds))
    return _noisy_talk(corpus, plan)


def _one_off_guests(corpus: Path) -> Case:
    with (corpus / "voices" / "index.tsv").open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines, delimiter="\t"))
    guests = [row["file"] for row in rows if row["file"].startswith("libri") and float(row["seconds"]) > 12]
    said = []
    for number, name in enumerate(guests[:GUESTS]):
        chair = _speech(corpus, CHAIR)[number * 3 * SAMPLE_RATE :][: 3 * SAMPLE_RATE]
        guest = _reverberate(load(corpus / "voices" / name)[SAMPLE_RATE // 2 :][: 6 * SAMPLE_RATE])
        said += [("chair", chair), (f"g{number:02}", guest)]
    sound, turns = _in_turn(said, opening_seconds=0)
    return noisy(sound), turns


def _whisper(sound: Sound) -> Sound:
    """Noise through the voice's LPC envelope."""
    size, hop, order = 512, 128, 18
    window, noise = signal.get_window("hann", size), default_rng(2).normal(size=len(sound))
    sound, whispered = signal.lfilter([1, -0.97], [1], sound), np.zeros(len(sound))
    for first in range(0, len(sound) - size, hop):
        span = slice(first, first + size)
        frame = sound[span] * window
        lags = np.correlate(frame, frame, "full")[size - 1 : size + order]
        lags[0] += 1e-9
        predictor = linalg.solve_toeplitz(lags[:-1], lags[1:])
        gain = np.sqrt(lags[0] - predictor @ lags[1:])
        whispered[span] += window * signal.lfilter([gain], [1, *-predictor], noise[span])
    return level(whispered, -10)


def _shout(sound: Sound) -> Sound:
    return level(_filtered(sound, "rubberband=pitch=1.35:formant=preserved,highshelf=f=1000:g=6"), 10)


def _phone(sound: Sound) -> Sound:
    return level(signal.sosfilt(TELEPHONE_FILTER, sound))


def _reverberate(sound: Sound, seconds: float = 0.4) -> Sound:
    times = np.arange(int(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    tail = default_rng(5).normal(size=len(times)) * 10 ** (-3 * times / seconds) * (times > 0.005)
    return level(signal.fftconvolve(sound, np.r_[1, 0.7 * tail[1:] / np.linalg.norm(tail)])[: len(sound)])


# The references of these three are on the container's clock, as a player shows it.


def _two_tracks(corpus: Path, path: Path) -> None:
    sound, turns = _talk(corpus, rounds(TRIO[:2], 5))
    second = _during(turns[1::2], len(sound))
    _contain(path, [sound * ~second, sound * second], turns, after=["-map", "0", "-map", "1", "-c:a", "aac"])


def _gap(corpus: Path, path: Path) -> None:
    sound, turns = _talk(corpus, rounds(TRIO[:2], 5))
    at = GAP_AT_SECONDS
    before = [turn._replace(end=min(turn.end, at)) for turn in turns if turn.start < at]
    after = [turn._replace(start=max(turn.start, at)) for turn in turns if turn.end > at]
    jump = ["-af", f"asetpts='PTS+gte(T,{at})*{GAP_SECONDS}/TB'", "-c:a", "libopus"]
    _contain(path, [sound], before + _later(after, GAP_SECONDS), after=jump)


def _late_track(corpus: Path, path: Path) -> None:
    sound, turns = _talk(corpus, rounds(TRIO[:2], 5))
    video = ["-f", "lavfi", "-i", "color=s=64x64:r=2:d=62", "-itsoffset", str(TRACK_LATE_SECONDS)]
    codecs = ["-c:v", "mpeg4", "-c:a", "flac"]
    _contain(path, [sound], _later(turns, TRACK_LATE_SECONDS), before=video, after=codecs)


def _contain(
    path: Path, tracks: list[Sound], turns: list[Turn], *, before: Sequence[str] = (), after: Sequence[str]
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        inputs = []
        for number, track in enumerate(tracks):
            soundfile.write(wav := f"{scratch}/{number}.wav", noisy(track), SAMPLE_RATE)
            inputs += ["-i", wav]
        ffmpeg(*before, *inputs, *after, f"file:{path}")
    write_rttm(path.with_suffix(".rttm"), turns)


def _noisy_talk(corpus: Path, plan: Plan, change: Callable[[Sound], Sound] | None = None) -> Case:
    sound, turns = _talk(corpus, plan, change)
    return noisy(sound), turns


def _talk(corpus: Path, plan: Plan, change: Callable[[Sound], Sound] | None = None) -> Case:
    """Each speaks for so many seconds. `change` alters the first person's voice after a while."""
    said, used, now = [], dict.fromkeys((person for person, _ in plan), 0), 1.0
    for person, seconds in plan:
        count = int(seconds * SAMPLE_RATE)
        sound = np.take(_speech(corpus, person), used[person] + np.arange(count), mode="wrap")
        if change and person == plan[0][0] and now >= VOICE_CHANGES_AT_SECONDS:
            sound = change(sound)
        said.append((person[1], sound))
        used[person] += count
        now += count / SAMPLE_RATE + PAUSE_SECONDS
    return _in_turn(said, opening_seconds=1)


def _in_turn(said: Iterable[tuple[str, Sound]], *, opening_seconds: int) -> Case:
    parts, turns, now = [np.zeros(opening_seconds * SAMPLE_RATE)], [], float(opening_seconds)
    for speaker, sound in said:
        parts += [sound, np.zeros(int(PAUSE_SECONDS * SAMPLE_RATE))]
        turns.append(Turn(now, now + len(sound) / SAMPLE_RATE, speaker))
        now = turns[-1].end + PAUSE_SECONDS
    return np.concatenate(parts), turns


@cache
def _speech(corpus: Path, person: Person) -> Sound:
    """All that one person of a room says alone."""
    room, who = person
    audio = corpus / "rooms" / f"{room}.opus"
    sound, turns = load(audio), read_rttm(audio.with_suffix(".rttm"), exact=True)
    own = _during((turn for turn in turns if turn.speaker == who), len(sound))
    others = (turn._replace(end=turn.end + ECHO_SECONDS) for turn in turns if turn.speaker != who)
    edges = np.diff(own & ~_during(others, len(sound)), prepend=False, append=False)
    runs = np.flatnonzero(edges).reshape(-1, 2)
    return level(np.concatenate([sound[first:end] for first, end in runs if end - first > SAMPLE_RATE]))


def _during(turns: Iterable[Turn], samples: int) -> np.ndarray:
    inside = np.zeros(samples, bool)
    for start, end, _ in turns:
        inside[int(start * SAMPLE_RATE) : int(end * SAMPLE_RATE)] = True
    return inside


def _later(turns: Iterable[Turn], seconds: float) -> list[Turn]:
    return [Turn(start + seconds, end + seconds, speaker) for start, end, speaker in turns]


def _filtered(sound: Sound, graph: str) -> Sound:
    raw = ["-f", "f32le", "-ar", str(SAMPLE_RATE), "-ac", "1"]
    output = ffmpeg(*raw, "-i", "-", "-af", graph, *raw, "-", data=sound.astype("f4").tobytes())
    return np.pad(np.frombuffer(output, "f4"), (0, len(sound)))[: len(sound)]


CASES: dict[str, Callable[[Path], Case]] = {
    "three": _three,
    "phone": partial(_three, change=_phone),
    "suppressed": _suppressed,
    "lead-in": _lead_in,
    "short-answers": _short_answers,
    "six": partial(_noisy_talk, plan=rounds(SIX, 3)),
    "ten-seconds": _ten_seconds,
    "one-off-guests": _one_off_guests,
    "shout": partial(_three, change=_shout),
    "whisper": partial(_three, change=_whisper),
}
CONTAINERS = {
    "gap": (".webm", _gap),
    "late-track": (".mkv", _late_track),
    "two-tracks": (".mp4", _two_tracks),
}
