"""The fast half: a sticky HMM over the speakers says who speaks in each tick of a window."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit

from talkstick.engine.hearing.features import TICKS_PER_SECOND
from talkstick.engine.hearing.recent import SAME_VOICE, Recent
from talkstick.engine.hearing.segments import SPEECH, SURELY_A_VOICE, sureness
from talkstick.engine.interface import LABEL_REACH_SECONDS, Floats
from talkstick.engine.kernels.hmm import posteriors
from talkstick.engine.speakers.bank import FIRST_ID
from talkstick.engine.speakers.evidence import unembedded
from talkstick.engine.speakers.reviewer import Reviewer
from talkstick.engine.speakers.speakers import Speakers
from talkstick.engine.tracking.naming import Namer

SILENCE, STRANGER = 0, -1  # beside the speakers' ids, which count from 1
REACH_TICKS = round(LABEL_REACH_SECONDS * TICKS_PER_SECOND) - 1
BRIDGED_TICKS = 9  # A pause no longer than this is part of the turn.
_BREAK_TICKS = 3  # After a longer one, though, it might have been anybody.

# Ticks are not independent, so each counts for less; most of all while the meeting has taught little.
_FIRST_WEIGHT, _LAST_WEIGHT = 0.15, 0.6
_OVERLAP_DISCOUNT = 0.7
_TICK_NATS = 3.0  # No one tick speaks against anyone by more.
# The probability that the speaker is drawn afresh at a tick, by its cue: none, other voice, same voice.
_SWITCH_IN_SPEECH = np.array([0.005, 0.8, 0.004], np.float32)
_SWITCH_IN_PAUSE = np.array([0.1, 0.8, 0.06], np.float32)

# Speech that fits its likeliest speaker worse than this is a stranger's.
_REVIEWED_NATS = -4.5
_UNREVIEWED_NATS = -2.5
_NAMED_NATS = -0.5  # A wrong name is worse than none.
_STRANGER_SPEECH = 0.8  # While nobody is known, a turn that is less surely speech is taken for noise.
_DOUBT_NATS = 1.0  # A fit this far under zero halves the confidence.

_OVERLAP = 0.5  # the probability from which a second speaker is shown
_DISTINCT_NATS = -4.0  # An id that may be the main speaker's duplicate is never shown beside it.
_PARTNER_DOUBT = 0.02


@dataclass(frozen=True, slots=True)
class Turn:
    """One speaker's ticks, with short pauses; the last of those ended at `resumed`.

    `speaker` is an id or `STRANGER`. `posterior` sets them against the others who are known, and `confidence`
    also against a voice that is not.
    """

    start: int
    resumed: int
    end: int
    speaker: int
    posterior: float
    confidence: float


@dataclass(frozen=True, slots=True)
class Decoding:
    """The main speakers' turns from the tick `start` on, and for each tick who speaks over them."""

    start: int
    turns: list[Turn]
    over: np.ndarray

    def pairs(self, start: int) -> np.ndarray:
        """The main and the second speaker [ticks, 2] from the tick `start` on."""
        pairs = np.zeros((len(self.over), 2), np.int64)
        for turn in self.turns:
            pairs[turn.start - self.start : turn.end - self.start, 0] = turn.speaker
        pairs[:, 1] = self.over
        return pairs[start - self.start :]


class Tracker:
    def __init__(self, recent: Recent, speakers: Speakers, reviewer: Reviewer, namer: Namer) -> None:
        self._recent, self._speakers, self._reviewer, self._namer = recent, speakers, reviewer, namer

    def decode(self, start: int, end: int) -> Decoding:
        recent, speakers = self._recent, self._speakers
        speech = recent.speech.span(start, end)
        speaking = speech > SPEECH
        spoken, over = speaking.nonzero()[0], np.zeros(end - start, np.int64)
        cues = recent.cue.span(start, end)
        if not len(spoken) or not speakers.ids:
            return Decoding(start, list(_first_turns(start, spoken, speech, cues)), over)

        scores, overlap = self._scores(start, end), recent.overlap.span(start, end)
        switching = np.where(speaking, _SWITCH_IN_SPEECH[cues], _SWITCH_IN_PAUSE[cues])
        weights = speech * (1 - _OVERLAP_DISCOUNT * overlap)
        chances = posteriors(scores * weights[:, None], switching, speakers.prior)
        best = chances.argmax(axis=1)

        turns: list[Turn] = []
        for run in _runs(spoken, best[spoken]):
            turns += self._place(start + run, int(best[run[0]]), float(chances[run, best[run[0]]].max()))
        both = spoken[overlap[spoken] > _OVERLAP]
        for run in _runs(both, best[both]):
            over[run] = self._second(start, run, int(best[run[0]]), scores, chances)
        return Decoding(start, turns, over)

    def _scores(self, start: int, end: int) -> Floats:
        """How well each speaker fits each tick [T, K], with the reviewer's verdicts on the segments in it."""
        speakers, bank = self._speakers, self._reviewer.bank
        weight = _FIRST_WEIGHT + (_LAST_WEIGHT - _FIRST_WEIGHT) * speakers.trust
        scores = weight * speakers.log_likelihoods(self._recent.vectors.span(start, end))
        rows = bank.between(start, end)
        for (first, last), verdict in zip(
            bank.spans[rows].tolist(), self._reviewer.verdicts[rows], strict=True
        ):
            scores[max(first - start, 0) : last - start] += verdict / (last - first)
        clipped: Floats = np.maximum(scores - scores.max(axis=1, keepdims=True), -_TICK_NATS)
        return clipped

    def _place(self, ticks: np.ndarray, speaker: int, posterior: float) -> Iterator[Turn]:
        """The likeliest known speaker gets these ticks, as far as the last piece that sounds like them."""
        who = self._speakers.ids[speaker]
        starts, fits, least = self._fits(ticks, speaker)
        fitting = max((index + 1 for index, fit in enumerate(fits) if fit >= least), default=0)
        cut = [0, *ticks.searchsorted(starts[1:]), len(ticks)][fitting]
        if cut:
            yield _turn(ticks[:cut], who, posterior, posterior * expit(fits[fitting - 1] + _DOUBT_NATS))
        if cut < len(ticks):
            yield _turn(ticks[cut:], STRANGER, posterior, expit(-fits[-1]))

    def _fits(self, ticks: np.ndarray, speaker: int) -> tuple[np.ndarray, list[float], float]:
        """Where the pieces of a turn start, how well each fits `speaker` in nats, and how well it must."""
        speakers, bank = self._speakers, self._reviewer.bank
        rows, named = bank.between(ticks[0], ticks[-1]), speakers.ids[speaker] in self._namer.names
        starts = bank.spans[rows, 0]
        if not len(starts):
            heard = unembedded(self._recent.vectors.span(ticks[0])[ticks - ticks[0]])
            fits = speakers.same_voice(heard, speakers.totals[speaker, None])[0]
            return ticks[:1], fits.tolist(), _NAMED_NATS if named else _UNREVIEWED_NATS
        verdicts = self._reviewer.verdicts[rows]
        if named and self._recent.now - ticks[-1] <= REACH_TICKS:
            # A name is about to be shown: a segment that its id has just learned must not vouch for itself.
            verdicts = speakers.same_voice(bank.evidence[rows], speakers.totals, bank.owners[rows])
        return starts, verdicts[:, speaker].tolist(), _NAMED_NATS if named else _REVIEWED_NATS

    def _second(self, start: int, ticks: np.ndarray, main: int, scores: Floats, chances: Floats) -> int:
        """Who speaks over `main`: by how the two sound together, and who that voice was when it was alone."""
        speakers = self._speakers
        votes = np.log(speakers.prior) + scores[ticks].sum(axis=0) / np.sqrt(len(ticks))
        offsets = self._recent.partner.span(start)[ticks]
        alone = (ticks + offsets)[offsets != 0]
        alone = alone[(alone >= 0) & (alone < len(chances))]
        if len(alone):
            votes += np.log(chances[alone].mean(axis=0) + _PARTNER_DOUBT)
        alike = speakers.same_voice(speakers.totals[main, None], speakers.totals)[0] > _DISTINCT_NATS
        votes[alike] = votes[main] = -np.inf
        second = speakers.ids[votes.argmax()]
        guess = not len(alone) and second in self._namer.names
        return STRANGER if guess or votes.max() == -np.inf else second


def _first_turns(start: int, spoken: np.ndarray, speech: Floats, cues: np.ndarray) -> Iterator[Turn]:
    """While nobody is known, a voice can only be the first speaker's, so it need not wait for a review.

    That takes the segmentation network's word: the built-in detector alone mistakes a moment of music.
    """
    for run in _runs(spoken, 0 * spoken):
        if (mean := float(speech[run].mean())) > _STRANGER_SPEECH:
            sure = sureness(speech[run]) >= SURELY_A_VOICE and (cues[run] == SAME_VOICE).any()
            yield _turn(start + run, FIRST_ID if sure else STRANGER, 0.0, mean if sure else 0.0)


def _turn(ticks: np.ndarray, speaker: int, posterior: float, confidence: float) -> Turn:
    listed = ticks.tolist()
    resumed = next(
        (b for a, b in zip(listed[-2::-1], listed[::-1], strict=False) if b - a > _BREAK_TICKS), listed[0]
    )
    return Turn(listed[0], resumed, listed[-1] + 1, speaker, posterior, float(confidence))


def _runs(ticks: np.ndarray, who: np.ndarray) -> list[np.ndarray]:
    """`ticks`, cut where `who` changes or a long pause lies between."""
    if not len(ticks):
        return []
    cuts = ((who[1:] != who[:-1]) | (ticks[1:] - ticks[:-1] > BRIDGED_TICKS + 1)).nonzero()[0] + 1
    return [ticks[first:last] for first, last in pairwise([0, *cuts.tolist(), len(ticks)])]
