"""Moonshine (Jeffries et al., 2024) on onnxruntime. Its cost follows the length of the sound."""

import json
import math
import re
from pathlib import Path

import numpy as np

from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.words.interface import Words

FILES = ENCODER, DECODER, VOCABULARY = "encoder.onnx", "decoder.onnx", "tokenizer.json"

_START, _END = 1, 2
# Nobody speaks faster. The limit ends the loops into which the decoder can fall.
_TOKENS_PER_SECOND = 6.5
_SPARE_TOKENS = 3
_LEVEL_RMS = 0.07
_SHORTEST_SAMPLES = SAMPLE_RATE // 2


class Moonshine:
    """Greedy decoding. Raises whatever onnxruntime or json does for a damaged file."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime  # Without a network or a recogniser, it is never loaded.

        from talkstick.models import runtime

        self._pieces = _pieces(folder / VOCABULARY)
        self._encoder = runtime.Session(folder / ENCODER)
        options = runtime.options()
        # Otherwise the output layer's weights are converted from integers again for every token.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        self._decoder = onnxruntime.InferenceSession(folder / DECODER, options, ["CPUExecutionProvider"])
        self._empty_cache = {
            each.name: np.zeros((1, each.shape[1], 0, each.shape[3]), np.float32)
            for each in self._decoder.get_inputs()
            if each.name.startswith("past_key_values")
        }
        self._own_keys = [name for name in self._empty_cache if ".decoder." in name]
        self._decode(np.zeros(_SHORTEST_SAMPLES, np.float32), (), 1)  # The files must fit each other.

    def recognise(self, samples: Floats, draft: tuple[int, ...] = ()) -> Words:
        level = float(np.sqrt(np.mean(np.square(samples))))
        levelled = samples * np.float32(_LEVEL_RMS / max(level, 1e-6))
        padded = np.pad(levelled, (0, max(0, _SHORTEST_SAMPLES - len(samples))))
        limit = math.ceil(len(samples) / SAMPLE_RATE * _TOKENS_PER_SECOND) + _SPARE_TOKENS
        tokens = self._decode(padded, draft[:limit], limit)
        text = b"".join(self._pieces.get(token, b"") for token in tokens).decode(errors="ignore")
        # It often forgets the capital after a full stop.
        text = re.sub(r"(?<=\w\w[.?!] )[a-z]", lambda letter: letter[0].upper(), text)
        return Words(text.strip(), tuple(tokens))

    def _decode(self, samples: Floats, draft: tuple[int, ...], limit: int) -> list[int]:
        """The draft is checked in one pass and kept as far as it is right, as in speculative decoding."""
        encoded = self._encoder.outputs(samples)[0]
        logits, cache = self._step([_START, *draft], encoded, None)
        chosen = logits.argmax(axis=1).tolist()
        right = next((index for index, token in enumerate(draft) if token != chosen[index]), len(draft))
        tokens = chosen[: right + 1]
        cache |= {name: np.ascontiguousarray(cache[name][:, :, : right + 1]) for name in self._own_keys}
        while tokens[-1] != _END and len(tokens) < limit:
            logits, grown = self._step(tokens[-1:], encoded, cache)
            cache |= {name: grown[name] for name in self._own_keys}
            tokens.append(int(logits.argmax()))
        return tokens[:-1] if tokens[-1] == _END else _without_loop(tokens)

    def _step(
        self, tokens: list[int], encoded: Floats, cache: dict[str, Floats] | None
    ) -> tuple[Floats, dict[str, Floats]]:
        """The logits [tokens, vocabulary] of what follows each token, and the attention's keys and values."""
        inputs = {
            "input_ids": np.array([tokens], np.int64),
            "encoder_hidden_states": encoded,
            "use_cache_branch": np.array([cache is not None]),
        }
        logits, *present = self._decoder.run(None, inputs | (cache or self._empty_cache))
        return logits[0], dict(zip(self._empty_cache, present, strict=True))


def _without_loop(tokens: list[int]) -> list[int]:
    """Tokens that ran into the limit, up to where they only repeat themselves."""
    end = len(tokens)
    for period in range(1, len(tokens) // 2 + 1):
        start = len(tokens)
        while start > period and tokens[start - 1] == tokens[start - 1 - period]:
            start -= 1
        if len(tokens) - start >= period:
            end = min(end, start)
    return tokens[:end]


def _pieces(path: Path) -> dict[int, bytes]:
    """The UTF-8 bytes of each token of a SentencePiece vocabulary, without the special ones."""
    vocabulary: dict[str, int] = json.loads(path.read_bytes())["model"]["vocab"]
    return {
        token: bytes.fromhex(piece[3:5])
        if re.fullmatch("<0x..>", piece)
        else piece.replace("\u2581", " ").encode()
        for piece, token in vocabulary.items()
        if token > _END
    }
