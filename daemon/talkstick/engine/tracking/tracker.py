"""The fast half: says who speaks in each tick of a window, from the speakers that the reviewer knows."""

from dataclasses import dataclass

import numpy as np

from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.ids import STRANGER
from talkstick.engine.clustering.reviewer import Speakers
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.frontend.recent import SPEECH, Recent
from talkstick.engine.frontend.segmentation import WINDOW_TICKS
from talkstick.engine.frontend.segments import PAUSE_TICKS
from talkstick.engine.interface import LABEL_REACH_SECONDS, Floats, Integers
from talkstick.engine.kernels import kernel
from talkstick.engine.kernels.evidence import TICKS, gather
from talkstick.engine.kernels.hmm import Dynamics, follow
from talkstick.engine.kernels.score import scores
from talkstick.engine.tracking.seats import Bearings

SILENCE = 0
REACH_TICKS = round(LABEL_REACH_SECONDS * TICKS_PER_SECOND) - 1
BRIDGED_TICKS = 4  # A pause no longer than this is part of the turn.

_DYNAMICS = Dynamics(
    in_speech=0.003,
    in_pause=0.1,
    resumed=0.3,
    shared=0.5,
    stranger=0.01,
    strangeness=0.3,
    window=WINDOW_TICKS // 2,
)
_TICK_NATS = 3.0  # No one tick's voice speaks against anyone by more.
_OVERLAP_WEIGHT = 0.3
_LEAST_POSTERIOR = 0.5  # Whoever is less likely than not is not named.
_STRANGER_SPEECH = 0.8  # While nobody is known, a turn that is less surely speech is taken for noise.


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's ticks, with short pauses; the last of those ended at `resumed`."""

    start: int
    resumed: int
    end: int
    speaker: int
    posterior: float


@dataclass(frozen=True, slots=True)
class Decoding:
    """The main speakers' turns from the tick `start` on, and for each tick who speaks over them."""

    start: int
    turns: list[Turn]
    over: Integers

    def pairs(self, start: int) -> Integers:
        """The main and the second speaker [ticks, 2] from the tick `start` on."""
        pairs = np.zeros((len(self.over), 2), np.int64)
        for turn in self.turns:
            pairs[turn.start - self.start : turn.end - self.start, 0] = turn.speaker
        pairs[:, 1] = self.over
        return pairs[start - self.start :]


def decode(recent: Recent, speakers: Speakers, calibration: Calibration, start: int, end: int) -> Decoding:
    speech, over = recent.speech.span(start, end), np.zeros(end - start, np.int64)
    if speech.max() <= SPEECH:
        return Decoding(start, [], over)
    local_speakers = _speaking(recent.local_speakers.span(start, end), speech)
    if not len(speakers.ids):
        first = _turns(start, local_speakers, np.zeros((end - start, 2, 1), np.float32), speakers.ids, over)
        sure = (t for t in first if speech[t[0] - start : t[2] - start].mean() > _STRANGER_SPEECH)
        return Decoding(start, [Turn(*turn) for turn in sure], 0 * over)

    vectors, bandwidth = recent.vectors.span(start, end), recent.bandwidth.span(start, end)
    log_likelihoods = _levelled(vectors @ speakers.slopes + speakers.offsets, local_speakers)
    llrs = _spread(speakers.spans, speakers.llrs, start, end)
    # The latest speech is in no segment yet, and is scored without the voice network.
    fresh = _last_stretch(local_speakers, speakers.spans[-1, 1] + 1 - start)
    if len(fresh) > 1:
        evidence = gather(vectors[fresh], speech[fresh], bandwidth[fresh])
        llrs[fresh] = scores(evidence[None], speakers.totals, calibration.built_in) / len(fresh)
    signatures, places, bearings = recent.places.span(start, end), speakers.places, None
    if places and places.signatures.shape[1] == signatures.shape[1]:
        bearings = Bearings(signatures, places.now if end == recent.now else places, len(speakers.ids))
        llrs += bearings.ratios()
    heard, spoken = recent.segmented.span(start, end), speakers.totals[:, TICKS].copy()
    speaker_posteriors = follow(local_speakers, heard, log_likelihoods, llrs, spoken, _DYNAMICS)
    turns = [Turn(*turn) for turn in _turns(start, local_speakers, speaker_posteriors, speakers.ids, over)]
    if bearings:
        seconds = bearings.seconds(
            np.where(local_speakers[:, 0] < 0, -1, speaker_posteriors[:, 0].argmax(axis=1)), over != 0
        )
        over = np.where(seconds < 0, SILENCE, speakers.ids[seconds])
    return Decoding(start, turns, over)


@kernel
def _speaking(local_speakers: Integers, speech: Floats) -> Integers:
    """`local_speakers` [T, 2], with -1 for one that is silent."""
    result = np.full_like(local_speakers, -1)
    for t in range(len(local_speakers)):
        if speech[t] > SPEECH:
            result[t, 0], result[t, 1] = local_speakers[t, 0], local_speakers[t, 1] or -1
    return result


@kernel
def _levelled(log_likelihoods: Floats, local_speakers: Integers) -> Floats:
    for t in range(len(local_speakers)):
        best, weight = log_likelihoods[t].max(), 1 if local_speakers[t, 1] < 0 else _OVERLAP_WEIGHT
        for k in range(log_likelihoods.shape[1]):
            log_likelihoods[t, k] = weight * max(log_likelihoods[t, k] - best, -_TICK_NATS)
    return log_likelihoods


@kernel
def _spread(spans: Integers, by_segment: Floats, start: int, end: int) -> Floats:
    """Each segment's scores, shared among its ticks [T, K]."""
    llrs = np.zeros((end - start, by_segment.shape[1]), np.float32)
    for n in range(len(spans)):
        for tick in range(max(spans[n, 0], start), min(spans[n, 1] + 1, end)):
            for k in range(by_segment.shape[1]):
                llrs[tick - start, k] = by_segment[n, k]
    return llrs


@kernel
def _last_stretch(local_speakers: Integers, first: int) -> Integers:
    """The ticks, from `first` on, of the last voice that spoke alone, back to a pause."""
    ticks, count = np.empty(len(local_speakers), np.int64), 0
    for t in range(len(local_speakers) - 1, max(first, 0) - 1, -1):
        if local_speakers[t, 0] >= 0 and local_speakers[t, 1] < 0:
            if count and (
                ticks[count - 1] - t > PAUSE_TICKS + 1 or local_speakers[t, 0] != local_speakers[ticks[0], 0]
            ):
                break
            ticks[count] = t
            count += 1
    return ticks[:count]


@kernel
def _turns(
    start: int, local_speakers: Integers, speaker_posteriors: Floats, ids: Integers, over: Integers
) -> list[tuple[int, int, int, int, float]]:
    """The fields of each of the main speakers' turns. Fills `over` with the second speakers."""
    turns = [(0, 0, 0, 0, 0.0)][:0]
    for t in range(len(local_speakers)):
        for slot in range(2):
            if local_speakers[t, slot] >= 0:
                best = speaker_posteriors[t, slot].argmax()
                who, probability = (
                    ids[best]
                    if best < len(ids) and speaker_posteriors[t, slot, best] >= _LEAST_POSTERIOR
                    else STRANGER,
                    float(speaker_posteriors[t, slot, best]),
                )
                if slot:
                    over[t] = who
                elif turns and turns[-1][3] == who and start + t - turns[-1][2] <= BRIDGED_TICKS:
                    first, resumed, end, _, posterior = turns[-1]
                    resumed = start + t if start + t - end >= PAUSE_TICKS - 1 else resumed
                    turns[-1] = (first, resumed, start + t + 1, who, max(posterior, probability))
                else:
                    turns.append((start + t, start + t, start + t + 1, who, probability))
    return turns
