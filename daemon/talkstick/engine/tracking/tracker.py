"""The fast half: says who speaks in each tick of a window, from the speakers that the reviewer knows."""

from dataclasses import dataclass

import numpy as np

from talkstick.engine.clustering.calibration import Calibration
from talkstick.engine.clustering.ids import STRANGER
from talkstick.engine.clustering.reviewer import Speakers
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.frontend.recent import SPEECH, SURE_SPEECH, Recent
from talkstick.engine.frontend.segments import PAUSE_TICKS
from talkstick.engine.interface import LABEL_REACH_SECONDS, Floats, Integers
from talkstick.engine.kernels.evidence import TICKS, gather
from talkstick.engine.kernels.hmm import Dynamics, follow
from talkstick.engine.kernels.score import scores
from talkstick.engine.tracking import ticks
from talkstick.engine.tracking.seats import PlaceMatch
from talkstick.engine.tracking.verification import unlike, unverified

SILENCE = 0
REACH_TICKS = round(LABEL_REACH_SECONDS * TICKS_PER_SECOND) - 1
# A pause no longer than this is part of the turn, as in most corpora's labels. The built-in detector alone
# loses soft syllables, so the pauses that it hears are longer than they were.
BRIDGED_TICKS, BRIDGED_TICKS_BUILT_IN = 4, 8

_DYNAMICS = Dynamics(switch_in_speech=0.001, switch_in_pause=0.1, stranger_odds=0.01, stranger_nats=0.3)
_MOST_TICK_NATS = 1.5  # No single tick's built-in embedding speaks against anyone by more than this.
_OVERLAP_WEIGHT = 0.3  # The embedding of two voices at once says little about either.
# A sound that may be no speech at all may be nobody's. Each tick counts against every known speaker by this
# many nats for each unit that its voice activity is under `SURE_SPEECH`.
_DOUBT_NATS = 3.0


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
    """`protected` are the ids that have a name. A voice that can be nobody known is `provisional`."""

    def __init__(self, recent: Recent, calibration: Calibration, bridged_ticks: int) -> None:
        self._bridged_ticks = bridged_ticks
        self._recent, self._calibration = recent, calibration
        self.protected: frozenset[int] = frozenset()
        self.vouched: dict[int, int] = {}  # the tick before which an id needs no verification
        self.voiceprints: dict[int, Floats] = {}  # of the ids that were recognised
        self.provisional = STRANGER

    def decode(self, speakers: Speakers, start: int, end: int) -> Decoding:
        speech = self._recent.speech.span(start, end)
        if speech.max() <= SPEECH:
            return Decoding(start, [], np.zeros(end - start, np.int64))
        local = ticks.sounding(self._recent.local_speakers.span(start, end), speech > SPEECH)
        if len(speakers.ids):
            who, posteriors = self._identify(speakers, local, start, end)
        else:
            who, posteriors = (local >= 0) * np.array([self.provisional, SILENCE]), speech
        turns = [
            Turn(start + first, start + last, speaker, posterior)
            for first, last, speaker, posterior in ticks.turns(
                who[:, 0].copy(), posteriors, self._bridged_ticks
            )
        ]
        return Decoding(start, turns, who[:, 1])

    def _identify(self, speakers: Speakers, local: Integers, start: int, end: int) -> tuple[Integers, Floats]:
        """The main and the second speaker [T, 2], and the main one's posterior [T]."""
        segments = ticks.covering(speakers.spans, start, end)
        llrs = self._voice_llrs(speakers, segments, local, start)
        llrs -= _DOUBT_NATS * (SURE_SPEECH - self._recent.speech.span(start, end)).clip(0)[:, None]
        if place := self._place_match(speakers, start, end):
            llrs += place.llrs()
        log_likelihoods = self._log_likelihoods(speakers, local, start, end)
        posteriors = follow(local, log_likelihoods, llrs, _DYNAMICS)

        best = posteriors.argmax(axis=2)
        who = np.where(local < 0, SILENCE, np.append(speakers.ids, STRANGER)[best])
        who[(who[:, 1] == who[:, 0]) & (who[:, 1] > 0), 1] = STRANGER
        if place:
            who[:, 1] = place.second_speakers(np.where(local[:, 0] < 0, -1, best[:, 0]), who[:, 1].copy())
        who[(who == STRANGER) & (local[:, 1:] >= 0)] = self.provisional

        for k, speaker in enumerate(speakers.ids.tolist()):
            if speaker in self.protected and (claimed := who == speaker).any():
                segment_llrs = np.where(segments < 0, np.nan, speakers.llrs[segments, k])
                if speaker in self.voiceprints:
                    foreign = unlike(speakers.segments[segments], self.voiceprints[speaker])
                    segment_llrs[foreign & (segments >= 0)] = -np.inf
                changes = self._recent.changes.span(start, end)
                doubtful = unverified(local, claimed, changes, segment_llrs, llrs[:, k])
                doubtful[: max(self.vouched.get(speaker, 0) - start, 0)] = False
                who[doubtful] = STRANGER
        return who, posteriors[:, 0].max(axis=1)

    def _log_likelihoods(self, speakers: Speakers, local: Integers, start: int, end: int) -> Floats:
        """Of each tick's vector under each speaker's Gaussian [T, K], less the best speaker's."""
        found = self._recent.vectors.span(start, end) @ speakers.slopes + speakers.offsets
        found = np.maximum(found - found.max(axis=1, keepdims=True), -_MOST_TICK_NATS)
        found[local[:, 1] >= 0] *= _OVERLAP_WEIGHT
        return np.asarray(found)

    def _place_match(self, speakers: Speakers, start: int, end: int) -> PlaceMatch | None:
        signatures, places = self._recent.places.span(start, end), speakers.places
        if not places or places.signatures.shape[1] != signatures.shape[1]:
            return None
        return PlaceMatch(signatures, places, speakers.ids)

    def _voice_llrs(self, speakers: Speakers, segments: Integers, local: Integers, start: int) -> Floats:
        """Each tick's share [T, K] of its segment's scores against the speakers."""
        recent = self._recent
        shares = (segments >= 0) / speakers.segments[segments, TICKS]
        llrs = (speakers.llrs[segments] * shares[:, None]).astype(np.float32)
        # The latest speech is in no segment yet, and is scored without the voice network.
        fresh = ticks.last_stretch(local, speakers.spans[-1, 1] + 1 - start, PAUSE_TICKS)
        if len(fresh) > 1:
            tracks = recent.vectors, recent.speech, recent.bandwidth
            evidence = gather(*(track.span(start)[fresh] for track in tracks))
            llrs[fresh] = scores(evidence[None], speakers.totals, self._calibration.built_in) / len(fresh)
        return np.asarray(llrs)
