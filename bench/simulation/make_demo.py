# /// script
# requires-python = ">=3.11"
# dependencies = ["huggingface-hub", "numpy", "piper-tts==1.8.0", "soundfile", "soxr"]
# ///
"""Synthesise the bundled demo conversation and its reference.

Run with `uv run --script bench/simulation/make_demo.py`: Piper goes into a throw-away environment.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

FOLDER = Path(__file__).parents[2] / "daemon/talkstick/demo"
REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
VOICES = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
    "cori": "en/en_GB/cori/high/en_GB-cori-high.onnx",
}
TURNS = [
    ("ljspeech", "Good morning, everyone. Today we have to settle the plan for the new library, "
                 "and agree on a date for the opening."),
    ("john", "Thank you. The builders finished the roof on Friday, and they expect to have "
             "the windows in by the end of next week."),
    ("ljspeech", "That is better than I had hoped. Does it mean that we could move the books "
                 "before the summer holidays begin?"),
    ("cori", "I would be careful about that. The shelves have not been ordered yet, "
             "and the supplier usually needs about six weeks."),
    ("john", "We could borrow the old shelves from the school. They are not pretty, "
             "but they would easily do until the autumn."),
    ("cori", "In that case I have no objection, as long as somebody measures them first "
             "and finds a van that is large enough."),
    ("ljspeech", "Then let us aim for the second Saturday in June. Who would like to write "
                 "to the mayor and the local newspaper?"),
    ("john", "I can do that this afternoon, and I will ask the bakery on the corner "
             "whether they would give us coffee and cake."),
    ("cori", "Lovely. I shall draw up a list of volunteers, and send it round to you both "
             "before we meet again on Thursday."),
]  # fmt: skip

RATE = 16_000
SEED = 0
SPEECH_RMS = 0.06
NOISE_RMS = 0.001
QUIET_AMPLITUDE = 0.01
GAP_SECONDS = (0.3, 0.6)
MARGIN_SECONDS = 1.0
OPUS_COMPRESSION = 0.92  # libsndfile's scale; about 26 kbit/s


def load_voices() -> dict[str, Any]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime
    from piper import PiperVoice

    onnxruntime.set_seed(SEED)
    return {
        name: PiperVoice.load(
            hf_hub_download(REPOSITORY, path, revision=REVISION),
            hf_hub_download(REPOSITORY, path + ".json", revision=REVISION),
        )
        for name, path in VOICES.items()
    }


def say(voice: Any, text: str) -> NDArray[np.float32]:
    """One turn at `RATE` and `SPEECH_RMS`, with no silence at either end."""
    speech = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text)])
    speech = soxr.resample(speech, voice.config.sample_rate, RATE)
    speech *= SPEECH_RMS / speech.std()
    loud = np.flatnonzero(np.abs(speech) > QUIET_AMPLITUDE)
    return np.asarray(speech[loud[0] : loud[-1]], np.float32)


def room_noise(samples: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Pink noise, level below 50 Hz."""
    hertz = np.fft.rfftfreq(samples, 1 / RATE)
    noise = np.fft.irfft(np.fft.rfft(rng.standard_normal(samples)) / np.sqrt(hertz.clip(50)), samples)
    return np.asarray(noise * NOISE_RMS / noise.std())


def main() -> None:
    rng = np.random.default_rng(SEED)
    voices = load_voices()
    margin = np.zeros(round(MARGIN_SECONDS * RATE), np.float32)
    parts, lines = [margin], []
    for name, text in TURNS:
        speech = say(voices[name], text)
        start, seconds = sum(map(len, parts)) / RATE, len(speech) / RATE
        lines.append(f"SPEAKER conversation 1 {start:.3f} {seconds:.3f} <NA> <NA> {name} <NA> <NA>\n")
        parts += [speech, np.zeros(round(rng.uniform(*GAP_SECONDS) * RATE), np.float32)]
    audio = np.concatenate([*parts, margin])
    soundfile.write(
        FOLDER / "conversation.opus",
        audio + room_noise(len(audio), rng),
        RATE,
        format="OGG",
        subtype="OPUS",
        compression_level=OPUS_COMPRESSION,
    )
    (FOLDER / "conversation.rttm").write_text("".join(lines))


if __name__ == "__main__":
    main()
