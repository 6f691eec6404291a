"""Fits the score's weights by logistic regression, on pairs of stretches within one conversation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special

from talkstick.audio.augmentation import Rng
from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.frontend.pipeline import FrontEnd, all_segments
from talkstick.engine.frontend.segments import Segment
from talkstick.engine.interface import Doubles, Floats, Integers
from talkstick.engine.kernels.score import TERMS, WEIGHTS, terms
from talkstick.formats.rttm import Turn
from talkstick.models.adapter import Models
from talkstick.training.conversations import Conversation, simulated, variants
from talkstick.training.material import Progress, Voices

FOLDS = 4
LEAST_LABELLED_SECONDS = 60  # Less does not give enough pairs of both kinds.
_PURITY = 0.8  # of a segment's ticks must be one person's alone
_PAIRS = 600  # from each conversation
_MOST_SEGMENTS = 40  # on one side of a pair
_LEAST_PAIRS = 1000  # of each kind
_RIDGE = 1e-6  # keeps the weights finite where a term never varies or separates perfectly
# Clustering seeks out a voice's steadiest stretches, which random pairs do not show. Without the voice
# network that would split people, so only this share of the weight is kept.
_STEADINESS_KEPT = 0.25
_STEADINESS = TERMS.index("steadiness")
_VOICE = TERMS.index("voice")


@dataclass(frozen=True, eq=False)
class Pairs:
    """For each pair its `TERMS` and scarcity, whether it is one person, and how much it counts.

    `recording` names the real one that they come from, and is empty for a simulated one.
    """

    terms: Doubles
    same: np.ndarray
    counts: Doubles
    recording: str = ""

    def cost(self, weights: Floats | Doubles) -> float:
        """Cllr, in bits: 0 is perfect, and 1 no better than no evidence."""
        nats = self.terms[:, :-1] @ weights[:-1] / (1 + weights[-1] * self.terms[:, -1])
        return float(-self.counts @ special.log_expit(np.where(self.same, nats, -nats)) / np.log(2))


def labelled_seconds(real: Sequence[Conversation]) -> float:
    """The speech of those conversations that have two people or more to compare."""
    shared = (each.turns for each in real if len({turn.speaker for turn in each.turns}) > 1)
    return sum(turn.end - turn.start for turns in shared for turn in turns)


def gather(
    models: Models, voices: Voices, real: Sequence[Conversation], rng: Rng, progress: Progress
) -> list[Pairs]:
    """Pairs from conversations made of `voices`, and from the `real` ones in several kinds of sound."""

    def pairs(each: Conversation, weight: float = 1, recording: str = "") -> Pairs:
        front_end = FrontEnd(models.reference.front, models.segmentation, models.voice)
        drawn = _pairs(all_segments(front_end, each.samples), each.turns, rng)
        return replace(drawn, counts=weight * drawn.counts, recording=recording)

    made, found = list(simulated(voices, rng)), []
    for done, each in enumerate([*made, *real]):
        progress("Calibration", done, len(made) + len(real))
        if done < len(made):
            found.append(pairs(each))
        else:
            found += [pairs(heard, weight, each.name) for heard, weight in variants(each, rng)]
    return found


def fit(material: Sequence[Pairs], otherwise: Calibration) -> Calibration:
    """The weights with the least Cllr. Those for which the `material` is not enough are as `otherwise`.

    Real and simulated speech count the same: the one shows how a person varies, the other has many people.
    """
    same = np.concatenate([np.zeros(0, bool), *(each.same for each in material)])
    if min(same.sum(), (~same).sum()) < _LEAST_PAIRS:
        return otherwise
    real, made = (
        pooled([each for each in material if bool(each.recording) == kind]) for kind in (True, False)
    )
    everything = pooled([real, made])
    voiceless = replace(everything, terms=everything.terms * (np.arange(len(WEIGHTS)) != _VOICE))
    with_voice = _minimise(everything) if everything.terms[:, _VOICE].any() else otherwise.with_voice
    built_in = _minimise(voiceless)
    built_in[_STEADINESS] *= _STEADINESS_KEPT
    return Calibration(built_in, with_voice)


def folds(material: Sequence[Pairs], otherwise: Calibration) -> Iterator[tuple[list[str], Calibration]]:
    """Some of the real recordings at a time, and the calibration from all else."""
    recordings = sorted({each.recording for each in material} - {""})
    for fold in range(min(FOLDS, len(recordings))):
        held_out = recordings[fold::FOLDS]
        yield held_out, fit([each for each in material if each.recording not in held_out], otherwise)


def pooled(parts: Sequence[Pairs]) -> Pairs:
    """Both answers count the same."""
    parts = [Pairs(np.zeros((0, len(WEIGHTS))), np.zeros(0, bool), np.zeros(0)), *parts]
    found, same, counts = (
        np.concatenate([getattr(each, name) for each in parts]) for name in ("terms", "same", "counts")
    )
    return Pairs(found, same, counts / np.where(same, counts[same].sum(), counts[~same].sum()) / 2)


def _minimise(material: Pairs) -> Floats:
    start, bounds = np.append(np.zeros(len(TERMS)), 1), [(None, None)] * len(TERMS) + [(0, None)]
    found = optimize.minimize(lambda w: material.cost(w) + _RIDGE * w @ w, start, bounds=bounds)
    return np.asarray(found.x, np.float32)


def _pairs(segments: Sequence[Segment], turns: Sequence[Turn], rng: Rng) -> Pairs:
    """Each side is a run of one person's segments, as a meeting would gather them."""
    people = np.array([_speaker(each, turns) for each in segments], str)
    evidence = np.array([each.evidence for each in segments])
    usable, rows, same = np.flatnonzero(people != ""), [], []
    for _ in range(min(_PAIRS, len(usable) * (len(usable) - 1))):
        first, second = rng.choice(usable, 2, replace=False)
        sizes = np.sort(np.exp(rng.uniform(0, np.log(_MOST_SEGMENTS), 2)).astype(int))
        a = _nearest(people == people[first], first, sizes[0], beside=[second])
        b = _nearest(people == people[second], second, sizes[1], beside=a)
        rows.append(terms(evidence[a].sum(axis=0), evidence[b].sum(axis=0)))
        same.append(people[first] == people[second])
    counts = np.full(len(rows), np.sqrt(len(usable)) / max(len(rows), 1))
    return Pairs(np.array(rows).reshape(-1, len(WEIGHTS)), np.array(same, bool), counts)


def _nearest(allowed: np.ndarray, row: int, count: int, *, beside: ArrayLike) -> Integers:
    rows = np.setdiff1d(np.flatnonzero(allowed), beside)
    return np.asarray(rows[np.argsort(abs(rows - row), kind="stable")[:count]])


def _speaker(segment: Segment, turns: Sequence[Turn]) -> str:
    """Whose it is, or "" if that is not clear."""
    times = (segment.ticks + 0.5) / TICKS_PER_SECOND
    shares: dict[str, float] = {}
    for start, end, speaker in turns:
        if start < times[-1] and end > times[0]:
            shares[speaker] = shares.get(speaker, 0) + float(((times >= start) & (times < end)).mean())
    best = max(shares, key=shares.__getitem__, default="")
    return best if 2 * shares.get(best, 0) - sum(shares.values()) >= _PURITY else ""
