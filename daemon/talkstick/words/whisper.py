"""Whisper through faster-whisper, for other languages. It costs as much for a word as for 30 s."""

import math
from pathlib import Path

from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import SettingsError
from talkstick.words.interface import Words

# Without the tokenizer, faster-whisper would ask the hub for one.
FILES = "model.bin", "config.json", "tokenizer.json"

# Other languages take more tokens than English. The limit ends the loops into which the decoder can fall.
_TOKENS_PER_SECOND = 12
_SPARE_TOKENS = 8


class Whisper:
    """Without a `language`, each utterance's is detected."""

    def __init__(self, folder: Path, language: str | None) -> None:
        from faster_whisper import WhisperModel

        self._model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1, num_workers=2)
        if language not in (None, *self._model.supported_languages):
            known = ", ".join(sorted(self._model.supported_languages))
            raise SettingsError(f"language: this Whisper model knows {known}; not {language!r}.")
        self._language = language

    def recognise(self, samples: Floats, draft: tuple[int, ...] = ()) -> Words:
        segments, _ = self._model.transcribe(
            samples,
            language=self._language,
            beam_size=1,
            temperature=0.0,
            without_timestamps=True,
            vad_filter=True,  # Whisper makes up words for music and noise.
            max_new_tokens=math.ceil(len(samples) / SAMPLE_RATE * _TOKENS_PER_SECOND) + _SPARE_TOKENS,
        )
        return Words("".join(segment.text for segment in segments).strip())
