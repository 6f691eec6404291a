"""Reads the segmentation network: better speech detection, overlap, and which stretches are one voice."""

from collections.abc import Callable
from itertools import count, permutations

import numpy as np

from talkstick.engine.frontend.features import TICK_SAMPLES
from talkstick.engine.frontend.recent import SPEECH, Recent
from talkstick.engine.interface import Floats

Segmentation = Callable[[Floats, Floats, int], tuple[Floats, Floats]]
"""Runs the network on samples from an LSTM state, up to a checkpoint that is given as a sample.

Returns log-probabilities [frames, CLASSES], and the state at the checkpoint. A network that cannot go on from
a state returns `NO_STATE`.
"""
NO_STATE = np.zeros(0, np.float32)

# Which of the window's three local speakers talk in each class.
_POWERSET = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
_ORDERS = np.array(list(permutations(range(3))))
CLASSES = len(_POWERSET)
# Whether nobody, one person or two talk in each class. Unlike who talks, this means the same in every window.
_HEAD_COUNTS = np.eye(3, dtype=np.float32)[_POWERSET.sum(axis=1).astype(int)]
FRAME_SAMPLES = 270
_FIELD_SAMPLES = 991

WINDOW_TICKS = 60
STEP_TICKS = 5
# While one person talks on, the network goes on from its LSTM state and hears only this tail, at a quarter of
# the cost. It was trained on 10 s, so a whole window renews the state after at most this many ticks.
_TAIL_TICKS, _RENEWAL_TICKS = 10, 25
_REWRITTEN_TICKS = 35  # Nearer to a window's start, earlier windows knew better.
# A tick's head count is the mean of the windows that heard it. It weighs less this near to a window's end.
_CONTEXT_TICKS = 10
_CALM_ACTIVITY = 0.2  # A second local speaker who is more active than this takes a whole window.
_OVERLAP_THRESHOLD = 0.4  # The network misses far more overlap than it invents.
_NETWORK_WEIGHT = 0.7  # The rest of the voice activity comes from the built-in detector.


def frame_count(samples: int) -> int:
    return (samples - _FIELD_SAMPLES) // FRAME_SAMPLES + 1


class Segmenter:
    """Runs the network every `STEP_TICKS`, unless the room is quiet."""

    def __init__(self, network: Segmentation, recent: Recent) -> None:
        self._network, self._recent = network, recent
        self._built_in = np.zeros(_REWRITTEN_TICKS, np.float32)
        self._head_counts = np.zeros((WINDOW_TICKS, 3), np.float32)  # weighted sums over windows
        self._new_numbers = count(1)
        self._classes = np.zeros((0, CLASSES), np.float32)  # since the last whole window's start
        self._state, self._ran, self._renewed = NO_STATE, 0, 0

    def step(self, speech: Floats) -> bool:
        """Merge the built-in detector's latest `speech` with the network's. Returns whether that ran."""
        recent, first = self._recent, self._recent.now - _REWRITTEN_TICKS
        self._built_in[:-1], self._head_counts[:-1] = self._built_in[1:], self._head_counts[1:]
        self._built_in[-len(speech) :], self._head_counts[-1] = speech, 0
        before, latest = recent.local_speakers.span(recent.now - 2)
        latest[0] = before[0]
        merged = recent.speech.span(first)
        due = recent.now % STEP_TICKS == 0 and max(merged[-len(speech) :].max(), speech.max()) > SPEECH
        if due:
            self._read()
        by_network = 1 - self._mean_head_counts(_REWRITTEN_TICKS)[:, 0]
        merged[:] = self._built_in + _NETWORK_WEIGHT * recent.segmented.span(first) * (
            by_network - self._built_in
        )
        return bool(due)

    def _read(self) -> None:
        recent, fresh = self._recent, min(self._run(), _REWRITTEN_TICKS)
        classes = self._classes[-WINDOW_TICKS:]
        start = recent.now - len(classes)
        active, local_speakers = classes @ _POWERSET, recent.local_speakers.span(start)
        numbers = self._numbers(
            active, local_speakers, recent.speech.span(start) * recent.segmented.span(start)
        )
        weights = np.minimum(np.arange(fresh, 0, -1), _CONTEXT_TICKS)
        self._head_counts[-fresh:] += weights[:, None] * (classes[-fresh:] @ _HEAD_COUNTS)
        pairs = _follow(active, self._mean_head_counts(len(classes))[:, 2] > _OVERLAP_THRESHOLD)
        local_speakers[-fresh:] = np.append(numbers, 0)[pairs[-fresh:]]
        recent.segmented.span(recent.now - fresh)[:] = True

    def _mean_head_counts(self, ticks: int) -> Floats:
        """The probabilities [ticks, 3] for the latest ticks, or zeros for one that no window has heard."""
        sums = self._head_counts[-ticks:]
        return np.asarray(sums / (sums.sum(axis=1, keepdims=True) + np.float32(1e-9)))

    def _run(self) -> int:
        """Bring the classes up to now. Returns how many ticks the network has heard."""
        now = self._recent.now
        goes_on = len(self._state) and now == self._ran + STEP_TICKS and now < self._renewed + _RENEWAL_TICKS
        if goes_on and len(self._classes) > _TAIL_TICKS and _is_calm(self._classes[-_TAIL_TICKS:]):
            ticks, state, kept = _TAIL_TICKS, self._state, self._classes[: STEP_TICKS - _TAIL_TICKS]
        else:  # A shorter window does better than a padded one.
            ticks, state, kept, self._renewed = min(now, WINDOW_TICKS), NO_STATE, self._classes[:0], now
        samples = self._recent.samples.span(now - ticks).ravel()
        frames, self._state = self._network(samples, state, (ticks + STEP_TICKS - _TAIL_TICKS) * TICK_SAMPLES)
        self._classes, self._ran = np.concatenate((kept, _by_tick(np.exp(frames), ticks))), now
        return ticks

    def _numbers(self, active: Floats, local_speakers: np.ndarray, speech: Floats) -> list[int]:
        """For each local speaker of the window [ticks, 3], the number that it had before, or a new one."""
        known = np.append(np.setdiff1d(local_speakers, 0), [-1, -1, -1])
        shared = (active * speech[:, None]).T @ (local_speakers[:, :, None] == known).any(axis=1)
        likeliest = np.argsort(-shared.sum(axis=0), kind="stable")[:3]
        order = likeliest[_ORDERS[shared[np.arange(3), likeliest[_ORDERS]].sum(axis=1).argmax()]]
        return [
            int(known[column]) if shared[local, column] > SPEECH else next(self._new_numbers)
            for local, column in enumerate(order)
        ]


def _is_calm(classes: Floats) -> bool:
    """Whether one local speaker talks alone throughout, with no pause and no sign of anyone else."""
    active = classes @ _POWERSET
    others = np.delete(active, active.sum(axis=0).argmax(), axis=1)
    return bool(others.max() < _CALM_ACTIVITY and np.count_nonzero(classes[:, 0] > SPEECH) < 2)


def _by_tick(frames: Floats, ticks: int) -> Floats:
    """The mean [ticks, CLASSES] of the frames whose middles lie in each tick."""
    middles = np.arange(len(frames)) * FRAME_SAMPLES + _FIELD_SAMPLES // 2
    firsts = np.searchsorted(middles, np.arange(ticks) * TICK_SAMPLES)
    sums = np.add.reduceat(frames, firsts)
    return np.asarray(sums / sums.sum(axis=1, keepdims=True))


def _follow(active: Floats, overlap: np.ndarray) -> np.ndarray:
    """The main and the second local speaker [ticks, 2], or -1, from how likely each [ticks, 3] speaks.

    The main one stays so for as long as it speaks, and until another does.
    """
    ranked = np.argsort(-active, axis=1)[:, :2].tolist()
    audible = active.max(axis=1) > SPEECH / 2
    main, pairs = ranked[audible.argmax()][0], []
    for (first, second), sounding, both in zip(ranked, audible.tolist(), overlap.tolist(), strict=True):
        if sounding and not (both and main == second):
            main = first
        pairs.append((main, first + second - main if both and main in (first, second) else -1))
    return np.array(pairs)
