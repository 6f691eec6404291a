"""What a table microphone, or a telephone line, makes of a script."""

from collections.abc import Sequence

import numpy as np
import pyroomacoustics
from scipy import signal

from bench.simulation.noises import hiss
from bench.simulation.script import Script
from talkstick.engine.interface import SAMPLE_RATE, Floats

SPEECH_RMS = 0.03
TAIL_SECONDS = 1.0
ROOM_METRES = ((5.0, 4.5, 2.6), (8.0, 6.0, 3.2))
SEAT_METRES = (0.7, 2.0)
TABLE_HEIGHT_METRES = 0.8
MOUTH_HEIGHT_METRES = 1.2
TELEPHONE_FILTER = signal.butter(8, (300.0, 3400.0), "bandpass", fs=SAMPLE_RATE, output="sos")
HANDSET_TILT = 0.4
RESPONSE_SAMPLES = 512


def room_responses(
    distances: Sequence[float], reverberation_seconds: float, rng: np.random.Generator
) -> list[Floats]:
    """Impulse responses from seats at these metres from a table microphone. The far ones are fainter."""
    size = rng.uniform(*ROOM_METRES)
    absorption, order = pyroomacoustics.inverse_sabine(reverberation_seconds, size)
    room = pyroomacoustics.ShoeBox(
        size, fs=SAMPLE_RATE, materials=pyroomacoustics.Material(absorption), max_order=order
    )
    middle = size[:2] / 2 + rng.uniform(-0.2, 0.2, 2)
    room.add_microphone([*middle, TABLE_HEIGHT_METRES])
    angles = 2 * np.pi * (rng.random() + np.arange(len(distances)) / len(distances))
    for distance, angle in zip(distances, angles, strict=True):
        room.add_source(
            [*(middle + distance * np.array([np.cos(angle), np.sin(angle)])), MOUTH_HEIGHT_METRES]
        )
    room.compute_rir()
    lead = pyroomacoustics.constants.get("frac_delay_length") // 2
    responses = [response[lead:] for response in room.rir[0]]
    typical = np.median([np.linalg.norm(response) for response in responses])
    return [np.asarray(response / typical, np.float32) for response in responses]


def handset_responses(count: int, rng: np.random.Generator) -> list[Floats]:
    """Impulse responses of telephones, each with a tilt of its own."""
    impulse = signal.unit_impulse(RESPONSE_SAMPLES)
    tilts = rng.uniform(-HANDSET_TILT, HANDSET_TILT, count)
    return [telephone_band(signal.lfilter([1, tilt], [np.hypot(1, tilt)], impulse)) for tilt in tilts]


def telephone_band(samples: Floats) -> Floats:
    return np.asarray(signal.sosfilt(TELEPHONE_FILTER, samples), np.float32)


def record(script: Script, responses: Sequence[Floats], snr_db: float, rng: np.random.Generator) -> Floats:
    """The script over pink noise. Where there are more people than seats, they share."""
    samples = round((script.end + TAIL_SECONDS) * SAMPLE_RATE)
    sound = hiss(samples, rng) * 10 ** (-snr_db / 20)
    for utterance in script.utterances:
        first = round(utterance.turn.start * SAMPLE_RATE)
        heard = signal.oaconvolve(utterance.samples, responses[utterance.seat % len(responses)])
        sound[first : first + len(heard)] += heard[: samples - first]
    return np.asarray(sound * SPEECH_RMS, np.float32)
