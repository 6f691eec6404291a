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
from talkstick.engine.kernels.evidence import TICKS, gather
from talkstick.engine.kernels.hmm import Dynamics, follow
from talkstick.engine.kernels.score import scores
from talkstick.engine.tracking import ticks
from talkstick.engine.tracking.seats import Bearings
from talkstick.engine.tracking.verification import unverified

SILENCE = 0
REACH_TICKS = round(LABEL_REACH_SECONDS * TICKS_PER_SECOND) - 1
BRIDGED_TICKS = 4  # A pause no longer than this is part of the turn, as in most corpora's labels.

_DYNAMICS = Dynamics(
    in_speech=0.003,
    in_pause=0.1,
    resumed=1.0,
    shared=0.5,
    stranger=0.01,
    strangeness=0.3,
    window=WINDOW_TICKS // 2,
)
_TICK_NATS = 3.0  # No one tick's voice speaks against anyone by more.
_OVERLAP_WEIGHT = 0.3
_STRANGER_SPEECH = 0.8  # While nobody is known, a turn that is less surely speech is taken for noise.


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's ticks, with short pauses."""

    start: int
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


class Tracker:
    """`protected` are the ids that have a name. `spare` is the id for a voice that can be nobody known."""

    def __init__(self, recent: Recent, calibration: Calibration) -> None:
        self._recent, self._calibration = recent, calibration
        self.protected: frozenset[int] = frozenset()
        self.spare = STRANGER

    def decode(self, speakers: Speakers, start: int, end: int) -> Decoding:
        speech = self._recent.speech.span(start, end)
        if speech.max() <= SPEECH:
            return Decoding(start, [], np.zeros(end - start, np.int64))
        local = ticks.sounding(self._recent.local_speakers.span(start, end), speech > SPEECH)
        if len(speakers.ids):
            who, posteriors = self._identify(speakers, local, start, end)
        else:
            who, posteriors = (local >= 0) * [self.spare, SILENCE], np.full(len(local), 0.5, np.float32)
        turns = [
            Turn(start + first, start + last, speaker, posterior)
            for first, last, speaker, posterior in ticks.turns(who[:, 0].copy(), posteriors, BRIDGED_TICKS)
            if len(speakers.ids) or speech[first:last].mean() > _STRANGER_SPEECH
        ]
        return Decoding(start, turns, who[:, 1])

    def _identify(self, speakers: Speakers, local: Integers, start: int, end: int) -> tuple[Integers, Floats]:
        """The main and the second speaker [T, 2], and the main one's posterior [T]."""
        recent, known = self._recent, len(speakers.ids)
        segments = ticks.covering(speakers.spans, start, end)
        log_likelihoods = recent.vectors.span(start, end) @ speakers.slopes + speakers.offsets
        log_likelihoods = np.maximum(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True), -_TICK_NATS)
        log_likelihoods[local[:, 1] >= 0] *= _OVERLAP_WEIGHT
        llrs = self._voice_llrs(speakers, segments, local, start)
        signatures, places, bearings = recent.places.span(start, end), speakers.places, None
        if places and places.signatures.shape[1] == signatures.shape[1]:
            bearings = Bearings(signatures, places.now if end == recent.now else places, known)
            llrs += bearings.ratios()
        heard, spoken = recent.segmented.span(start, end), speakers.totals[:, TICKS].copy()
        posteriors = follow(local, heard, log_likelihoods, llrs, spoken, _DYNAMICS)

        best = posteriors.argmax(axis=2)
        best[:, 1] = np.where(known > 1, posteriors[:, 1, :-1].argmax(axis=1), best[:, 1])
        who = np.where(local < 0, SILENCE, np.append(speakers.ids, STRANGER)[best])
        who[:, 1] = np.where((who[:, 1] == who[:, 0]) & (who[:, 1] > 0), STRANGER, who[:, 1])
        if bearings:
            seconds = bearings.seconds(np.where(local[:, 0] < 0, -1, best[:, 0]), who[:, 1] != SILENCE)
            who[:, 1] = np.where(seconds < 0, SILENCE, speakers.ids[seconds])
        who[(who == STRANGER) & (local[:, 1:] >= 0)] = self.spare
        for k, speaker in enumerate(speakers.ids.tolist()):
            if speaker in self.protected and (claimed := who == speaker).any():
                segment_llrs = np.where(segments < 0, np.nan, speakers.llrs[segments, k])
                changes = recent.changes.span(start, end)
                who[unverified(local, claimed, changes, segment_llrs, llrs[:, k])] = STRANGER
        return who, posteriors[:, 0].max(axis=1)

    def _voice_llrs(self, speakers: Speakers, segments: Integers, local: Integers, start: int) -> Floats:
        """Each tick's share [T, K] of its segment's scores against the speakers."""
        recent = self._recent
        shares = (segments >= 0) / speakers.lengths[segments]
        llrs = (speakers.llrs[segments] * shares[:, None]).astype(np.float32)
        # The latest speech is in no segment yet, and is scored without the voice network.
        fresh = ticks.last_stretch(local, speakers.spans[-1, 1] + 1 - start, PAUSE_TICKS)
        if len(fresh) > 1:
            tracks = recent.vectors, recent.speech, recent.bandwidth
            evidence = gather(*(track.span(start)[fresh] for track in tracks))
            llrs[fresh] = scores(evidence[None], speakers.totals, self._calibration.built_in) / len(fresh)
        return llrs
