"""Reads the segmentation network: better speech detection, overlap, and where the voice changes."""

from collections.abc import Callable

import numpy as np

from talkstick.engine.hearing.features import TICK_SAMPLES
from talkstick.engine.hearing.recent import OTHER_VOICE, SAME_VOICE, Recent
from talkstick.engine.interface import Floats

Segmentation = Callable[[Floats], Floats]
"""From samples to log-probabilities [frames, CLASSES]."""

# Which of the window's three voices speak in each class.
_VOICES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32)
CLASSES = len(_VOICES)
_FRAME_SAMPLES = 270
_FIELD_SAMPLES = 991

WINDOW_TICKS = 50
STEP_TICKS = 5
_EDGE_TICKS = 15  # So near a window's start, earlier windows knew better.
_WAKING_SPEECH = 0.5
_WAKING_TICKS = 7
_TRUST = 0.6  # against the built-in speech detector
_NEWS = 0.6  # the share of a window's opinion, against those of the windows before


def frame_count(samples: int) -> int:
    return (samples - _FIELD_SAMPLES) // _FRAME_SAMPLES + 1


class Segmenter:
    """Runs the network on the latest window every `STEP_TICKS`, unless the room is quiet."""

    def __init__(self, network: Segmentation, recent: Recent) -> None:
        self._network, self._recent = network, recent
        self._built_in = np.zeros(WINDOW_TICKS, np.float32)
        self._heard = np.full(WINDOW_TICKS, np.nan, np.float32)

    def step(self, speech: Floats) -> bool:
        """Merge the built-in detector's latest `speech` with the network's. Returns whether that ran."""
        recent = self._recent
        self._built_in[:-1], self._heard[:-1] = self._built_in[1:], self._heard[1:]
        self._built_in[-len(speech) :], self._heard[-1] = speech, np.nan
        merged = recent.speech.span(recent.now - WINDOW_TICKS)
        due = recent.now % STEP_TICKS == 0 and (
            max(merged[-_WAKING_TICKS:].max(), speech.max()) > _WAKING_SPEECH
        )
        if due:
            self._listen()
        both = _TRUST * self._heard + (1 - _TRUST) * self._built_in
        merged[_EDGE_TICKS:] = np.where(np.isnan(both), self._built_in, both)[_EDGE_TICKS:]
        return bool(due)

    def _listen(self) -> None:
        recent = self._recent
        start = max(recent.now - WINDOW_TICKS, 0)  # A shorter window does better than a padded one.
        classes = _by_tick(np.exp(self._network(recent.samples.span(start).ravel())), recent.now - start)
        fresh = slice(_EDGE_TICKS if start else 0, None)
        heard, overlap = self._heard[-len(classes) :], recent.overlap.span(start)
        news = np.where(np.isnan(heard), 1, _NEWS)
        overlap[fresh] += (news * (classes[:, 4:].sum(axis=1) - overlap))[fresh]
        heard[fresh] = (news * (1 - classes[:, 0]) + (1 - news) * np.nan_to_num(heard))[fresh]
        cue, partner = _follow(classes @ _VOICES, classes[:, 1:4])
        recent.cue.span(start)[fresh] = cue[fresh]
        recent.partner.span(start)[fresh] = partner[fresh]


def _by_tick(frames: Floats, ticks: int) -> Floats:
    """The mean [ticks, CLASSES] of the frames whose middles lie in each tick."""
    middles = np.arange(len(frames)) * _FRAME_SAMPLES + _FIELD_SAMPLES // 2
    firsts = np.searchsorted(middles, np.arange(ticks) * TICK_SAMPLES)
    sums = np.add.reduceat(frames, firsts)
    return np.asarray(sums / sums.sum(axis=1, keepdims=True))


def _follow(active: Floats, alone: Floats) -> tuple[np.ndarray, np.ndarray]:
    """`Recent.cue` and `Recent.partner`, from how likely each voice [ticks, 3] speaks, and speaks alone.

    The main voice stays so for as long as it speaks.
    """
    cue, partner = np.zeros((2, len(active)), np.int8)
    clearest = [
        int(tick) if alone[tick, voice] > 0.5 else None for voice, tick in enumerate(alone.argmax(axis=0))
    ]
    main = None
    for tick, chances in enumerate(active.tolist()):
        ranked = sorted(range(3), key=chances.__getitem__, reverse=True)
        if main is not None:
            cue[tick] = SAME_VOICE
        if chances[ranked[0]] > 0.5 and (main is None or chances[main] < 0.5):
            if main is not None:
                cue[tick] = OTHER_VOICE
            main = ranked[0]
        if (elsewhere := clearest[ranked[ranked[0] == main]]) is not None:
            partner[tick] = elsewhere - tick
    return cue, partner
