"""Meetings heard by several microphones: the sets `arrays`, `seats` and `hybrid`.

Voices come from the corpus's `dry`, turn-taking from its `rooms`, and one room from its `responses`. Another
seed gives other rooms and seating. In `hybrid` the last channel is the far end.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyroomacoustics
import soundfile
from pyroomacoustics.directivities import CardioidFamily, DirectionVector
from scipy import signal

from bench.cache import rendered
from bench.corpus import REMOTE_PREFIX, Recording, write_rttm
from bench.simulation.acoustics import SPEECH_RMS
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import FileError
from talkstick.formats.rttm import Turn, read_rttm

SECONDS = 300
POSTURES = 4
FADE_SAMPLES = 240
# The radius in metres, and the number of microphones.
CIRCLES = {"single": (0.0, 1), "puck": (0.032, 4), "ring": (0.1, 8)}


@dataclass(frozen=True)
class Scene:
    name: str
    pattern: str
    """The meeting of `rooms` whose turns are followed."""
    rig: str
    """One of `CIRCLES`, "bar" (2 on the wall), "seats" (6 goosenecks) or "measured" (7, in a real room)."""
    reverberation_seconds: float
    snr_db: float
    moving: bool = False
    """All change seats half-way, and the most talkative walks about."""
    echo_db: float | None = None
    """Every second person is remote, and the loudspeaker has this level at the microphone."""


# A scene's place in this list is part of its seed.
SCENES = [
    Scene("arrays/puck-men", "four-men", "puck", 0.45, 20),
    Scene("arrays/puck-lively", "four-lively", "puck", 0.6, 15),
    Scene("arrays/puck-moving", "four-mixed", "puck", 0.4, 22, moving=True),
    Scene("arrays/bar-women", "four-women", "bar", 0.5, 20),
    Scene("arrays/ring-eight", "eight", "ring", 0.45, 22),
    Scene("seats/four", "four-lively", "seats", 0.5, 30),
    Scene("seats/eight", "eight", "seats", 0.45, 30),
    Scene("hybrid/echo", "four-men", "single", 0.45, 22, echo_db=6),
    Scene("hybrid/cancelled", "four-women", "single", 0.4, 22, echo_db=-25),
    Scene("hybrid/puck-echo", "four-lively", "puck", 0.4, 22, echo_db=3),
    Scene("arrays/measured", "three-office", "measured", 0, 20),
]


class Responses(NamedTuple):
    """Impulse responses, each [taps, microphones]. The last of the chairs is someone on their feet."""

    seated: Floats  # [chairs, postures]
    noises: Floats
    loudspeaker: Floats
    azimuths: np.ndarray  # [chairs, postures], in degrees, seen from the middle of the microphones


class Parts(NamedTuple):
    """A meeting before its echo is added: `room` is [frames, microphones], and speech is at unit level."""

    room: Floats
    far: Floats
    loudspeaker: Floats
    turns: list[Turn]
    azimuths: list[tuple[float, str, float]]  # The start, speaker and degrees of each turn in the room.


def recording(corpus: Path, scene: Scene, seed: int) -> Recording:
    """The scene as FLAC, rendered when it is first asked for."""

    def write(path: Path) -> None:
        rng = generator(scene, seed)
        made = parts(corpus, scene, rng)
        sound = made.room
        if scene.echo_db is not None:
            echo = through(played(made.far, rng), made.loudspeaker)[: len(sound)]
            sound = np.column_stack((sound + echo * 10 ** (scene.echo_db / 20), made.far))
        with soundfile.SoundFile(path, "w", SAMPLE_RATE, sound.shape[1]) as file:
            file.comment = json.dumps(made.azimuths)
            file.write(np.clip(sound * SPEECH_RMS, -1, 1))
        write_rttm(path.with_suffix(".rttm"), made.turns)

    return rendered(f"{seed}/{scene.name}.flac", corpus, Path(__file__), write)


def true_azimuths(made: Recording) -> dict[tuple[float, str], float]:
    """Where each turn of a simulated room came from, in degrees, by its start and speaker."""
    with soundfile.SoundFile(made.audio) as file:
        return {(round(start, 3), who): degrees for start, who, degrees in json.loads(file.comment)}


def geometry(scene: Scene) -> str:
    """The layout of a scene's circle or bar, as `--geometry` takes it."""
    places = _microphones(scene.rig, np.zeros(3), np.zeros((0, 3)))
    return ";".join(f"{x:.4f},{y:.4f}" for x, y, _ in places)


def generator(scene: Scene, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, SCENES.index(scene)])


def parts(corpus: Path, scene: Scene, rng: np.random.Generator) -> Parts:
    pattern = read_rttm(corpus / "rooms" / f"{scene.pattern}.rttm", exact=True)
    turns = [turn._replace(end=min(turn.end, SECONDS)) for turn in pattern if turn.start < SECONDS - 0.2]
    people = sorted(
        {turn.speaker for turn in pattern},
        key=lambda who: (-sum(end - start for start, end, speaker in turns if speaker == who), who),
    )
    remote = people[1::2] if scene.echo_db is not None else []
    chairs = 8 if len(people) > 4 else 4
    heard = _measured(corpus, chairs, rng) if scene.rig == "measured" else _simulated(scene, chairs, rng)
    dry = {who: _read(corpus / "dry" / f"{who}.opus") for who in people}
    dry = {who: sound / sound.std() * 10 ** (rng.uniform(-4, 4) / 20) for who, sound in dry.items()}
    cursor = {who: int(rng.integers(len(sound))) for who, sound in dry.items()}

    length = SECONDS * SAMPLE_RATE
    room, far = np.zeros((length + 2 * SAMPLE_RATE, heard.seated.shape[-1]), "f"), np.zeros(length, "f")
    azimuths = []
    for start, end, who in turns:
        first, steps = int(start * SAMPLE_RATE), np.arange(int((end - start) * SAMPLE_RATE))
        fade = np.minimum(1, np.minimum(steps, steps[::-1]) / FADE_SAMPLES)
        said = np.take(dry[who], cursor[who] + steps, mode="wrap") * fade
        said = (said * 10 ** (rng.uniform(-2, 2) / 20)).astype("f")
        cursor[who] += len(said)
        if who in remote:
            far[first : first + len(said)] += said[: length - first]
            continue
        chair = people.index(who)
        if scene.moving:
            chair = -1 if chair == 0 and rng.random() < 0.5 else (chair + (start > SECONDS / 2)) % chairs
        posture = rng.integers(POSTURES)
        azimuths.append((start, who, float(heard.azimuths[chair, posture])))
        wet = through(said, heard.seated[chair, posture])
        room[first : first + len(wet)] += wet
    room = room[:length]
    noise = np.sum([through(_pink(length, rng), response)[:length] for response in heard.noises], axis=0)
    room += (noise / noise.std() + 0.2 * rng.standard_normal(room.shape, np.float32)) * 10 ** (
        -scene.snr_db / 20
    )
    if remote:
        far = signal.sosfilt(signal.butter(6, (100, 7000), "band", fs=SAMPLE_RATE, output="sos"), far)
    named = [turn._replace(speaker=REMOTE_PREFIX * (turn.speaker in remote) + turn.speaker) for turn in turns]
    return Parts(room, far.astype("f"), heard.loudspeaker, named, azimuths)


def played(far: Floats, rng: np.random.Generator) -> Floats:
    """What a loudspeaker makes of it that distorts, lags by 40 to 250 ms, and runs on its own clock."""
    fine = pyroomacoustics.resample(np.tanh(far / 6) * 6, SAMPLE_RATE, 4 * SAMPLE_RATE)
    clock = np.arange(len(far)) * (1 + rng.uniform(-6e-5, 6e-5)) - rng.uniform(0.04, 0.25) * SAMPLE_RATE
    return np.asarray(np.interp(4 * clock, np.arange(len(fine)), fine, 0, 0), np.float32)


def through(sound: Floats, response: Floats) -> Floats:
    """At the level of `sound` on the microphone that hears it best."""
    wet = signal.oaconvolve(sound[:, None], response, axes=0)
    return np.asarray(wet * np.sqrt((sound**2).sum() / (wet**2).sum(0).max()))


def _microphones(rig: str, middle: np.ndarray, chairs: np.ndarray) -> np.ndarray:
    if rig == "bar":
        return np.array([[0.15, middle[1] + side, 1.1] for side in (-0.04, 0.04)])
    if rig == "seats":  # With four people two are unused, and with eight two are shared.
        between = chairs[-4:].reshape(2, 2, 3).mean(axis=1)
        places = [*chairs[:4], *between]
        return np.array([at + 0.45 * (middle - at) / np.linalg.norm(middle - at) for at in places])
    radius, count = CIRCLES[rig]
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.asarray(middle + radius * np.column_stack((np.cos(angles), np.sin(angles), 0 * angles)))


def _simulated(scene: Scene, count: int, rng: np.random.Generator) -> Responses:
    size = np.array([rng.uniform(5, 8), rng.uniform(4.2, 5.5), 2.8])
    middle = np.array([size[0] / 2 + 0.3, size[1] / 2 - 0.2, 0.8])
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False) + rng.uniform(0, 1)
    angles += rng.uniform(-0.25, 0.25, count)
    along, across = rng.uniform(1.1, 1.8, count), rng.uniform(0.9, 1.3, count)
    chairs = middle + np.column_stack((along * np.cos(angles), across * np.sin(angles), np.full(count, 0.4)))
    absorption, order = pyroomacoustics.inverse_sabine(scene.reverberation_seconds, size)
    room = pyroomacoustics.ShoeBox(
        size, fs=SAMPLE_RATE, materials=pyroomacoustics.Material(absorption), max_order=min(order, 30)
    )
    room.add_microphone_array(_microphones(scene.rig, middle, chairs).T)
    for chair, angle in zip(chairs, angles, strict=True):
        for _ in range(POSTURES):  # People lean and turn their heads.
            facing = DirectionVector(angle + np.pi + rng.uniform(-1.4, 1.4), degrees=False)
            room.add_source(chair + rng.uniform(-0.15, 0.15, 3), directivity=CardioidFamily(facing, p=0.7))
    for height in [1.6] * POSTURES + [2.5, 0.3, 2.0]:  # Someone on their feet, and three noises.
        room.add_source(np.append(rng.uniform(0.5, size[:2] - 0.5), height))
    room.add_source([0.3, middle[1], 1.0])
    room.compute_rir()
    taps = max(len(each) for row in room.rir for each in row)
    padded = [[np.pad(each, (0, taps - len(each))) for each in row] for row in room.rir]
    responses = np.array(padded, "f").transpose(1, 2, 0)
    responses *= 10 ** (rng.uniform(-1.5, 1.5, len(padded)).astype("f") / 20)  # No two capsules are equal.
    x, y, _ = (np.array([source.position for source in room.sources[:-4]]) - room.mic_array.R.mean(axis=1)).T
    azimuths = np.degrees(np.arctan2(y, x)).reshape(count + 1, POSTURES) % 360
    seated = responses[:-4].reshape(count + 1, POSTURES, taps, -1)
    return Responses(seated, responses[-4:-1], responses[-1], azimuths)


def _measured(corpus: Path, count: int, rng: np.random.Generator) -> Responses:
    """A real room, with a source every 30 degrees at two distances."""

    def read(name: str) -> Floats:
        return _read(corpus / "responses" / f"{name}.flac")

    angles = (rng.integers(12) + np.arange(count + 1) * 12 // (count + 1)) % 12 * 30
    seated = [[read(f"S{angle:03}-{cm}") for cm in (150, 200) * (POSTURES // 2)] for angle in angles]
    noises = np.array([read(f"SBG{corner}") for corner in (1, 2, 3)])
    return Responses(np.array(seated), noises, read("SBG4"), np.repeat(angles[:, None], POSTURES, axis=1))


def _pink(samples: int, rng: np.random.Generator) -> Floats:
    hertz = np.fft.rfftfreq(samples, 1 / SAMPLE_RATE)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(samples)) / np.sqrt(np.maximum(hertz, 100)), samples)
    return np.asarray(noise / noise.std(), np.float32)


def _read(path: Path) -> Floats:
    if not path.is_file():
        raise FileError(f"{path}: there is no such file; the sets with several microphones are made from it")
    return np.asarray(soundfile.read(path, dtype="float32")[0])
