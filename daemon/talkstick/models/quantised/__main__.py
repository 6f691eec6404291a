"""`python -m talkstick.models.quantised KIND ORIGINAL` makes a faster copy of a network, and checks it.

It writes the copy's arrays to standard output as `.npz`, or a `refusal` that says why there is no copy.
"""

import io
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soxr

from talkstick.audio import augmentation
from talkstick.audio.files import read_all
from talkstick.engine.frontend.features import narrow_band
from talkstick.engine.frontend.segmentation import NO_STATE
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.models.filter_bank import filter_bank
from talkstick.models.networks import SegmentationNetwork, VoiceNetwork
from talkstick.models.quantised import segmentation, voice
from talkstick.models.quantised.cache import Arrays, refusal
from talkstick.models.quantised.original import Original

SPEECH = Path(__file__).parents[2] / "demo" / "conversation.opus"

_CALIBRATION_CLIPS = 40
_CHECKED_SECONDS = 15  # at the end of `SPEECH`, which calibration does not hear
_LEAST_SHARE_OF_FRAMES = 0.98  # that get the original's class
_LEAST_COSINE = 0.97  # with the original's embedding
_TOO_FAR = refusal("its output in 8 bits is too far from the original's")


def quantise_segmentation(path: Path, original: Original, speech: Floats) -> Arrays:
    arrays = {
        "graph": _bytes(segmentation.other_layers(original).SerializeToString()),
        **segmentation.first_layer(original),
    }
    copy, exact = SegmentationNetwork.compose(arrays), SegmentationNetwork.compose(path)
    same = [
        np.equal(*(network(clip, NO_STATE, len(clip) // 2)[0].argmax(axis=1) for network in (copy, exact)))
        for clip in _trials(speech, (2, 5, 5))
    ]
    return arrays if np.concatenate(same).mean() >= _LEAST_SHARE_OF_FRAMES else _TOO_FAR


def quantise_voice(path: Path, original: Original, speech: Floats) -> Arrays:
    features = map(filter_bank, _varied(speech[: -_CHECKED_SECONDS * SAMPLE_RATE]))
    arrays = {"graph": _bytes(voice.rebuild(original, features).SerializeToString())}
    copy, exact = VoiceNetwork.compose(arrays), VoiceNetwork.compose(path)
    pairs = [(copy(clip), exact(clip)) for clip in _trials(speech, (1.5, 2, 2.5, 3, 5))]
    cosines = [ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs) for ours, theirs in pairs]
    return arrays if np.min(cosines) >= _LEAST_COSINE else _TOO_FAR


def _bytes(graph: bytes) -> np.ndarray:
    return np.frombuffer(graph, np.uint8)


def _trials(speech: Floats, seconds: tuple[float, ...]) -> list[Floats]:
    ends = np.cumsum(np.multiply(seconds, SAMPLE_RATE)).astype(int)
    return np.split(speech[-_CHECKED_SECONDS * SAMPLE_RATE :], ends)[:-1]


def _varied(speech: Floats) -> Iterator[Floats]:
    """Clips of `speech` as other people would sound, in rooms, in noise and on the telephone."""
    rng = np.random.default_rng(0)
    for index in range(_CALIBRATION_CLIPS):
        length = int(rng.uniform(0.8, 2) * SAMPLE_RATE)
        clip = speech[rng.integers(len(speech) - length) :][:length]
        clip = augmentation.reverberate(soxr.resample(clip, rng.uniform(0.85, 1.2), 1), rng)
        if index % 3:
            noise = np.resize(augmentation.noise(rng, length / SAMPLE_RATE), len(clip))
            clip = clip + noise * np.float32(clip.std() / noise.std() * 10 ** rng.uniform(-2, -0.3))
        yield narrow_band(clip) if index % 4 == 1 else clip


def main(kind: str, path: Path) -> None:
    make = {SegmentationNetwork.kind: quantise_segmentation, VoiceNetwork.kind: quantise_voice}[kind]
    original, speech = Original(path), read_all(SPEECH)
    try:
        arrays = make(path, original, speech)
    except (OSError, MemoryError):
        raise  # It may work another time, so no answer is to be kept.
    except Exception:  # Another architecture can fail anywhere, and in onnxruntime with no narrower class.
        arrays = refusal("it has another architecture")
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, **arrays)
    sys.stdout.buffer.write(packed.getbuffer())


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
