"""TNO's speech activity detection: a two-state Viterbi GMM decoder, and some smoothing."""

import numpy as np
from numpy.typing import NDArray

from talkstick.baselines.framing import SILENCE_DB
from talkstick.baselines.plp import DIMENSIONS, deltas
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.interface import Doubles, Floats
from talkstick.engine.kernels import kernel

DECODER_DIMENSIONS = 2 * DIMENSIONS

# Published.
PRIOR_ODDS_NONSPEECH = 0.01
TRANSITION_RATIO = 1e-5

# Left open by the slides; see docs/baselines.md.
BRIDGED_PAUSE_FRAMES = 50
SHORTEST_SPEECH_FRAMES = 30
LEVEL_PERCENTILE = 95


def decoder_features(features: Floats) -> Floats:
    """12 PLP + energy + deltas [T, 26] of one recording, with the energy relative to its loud frames."""
    levelled = features.copy()
    if (heard := ~is_digital_zero(features)).any():
        levelled[:, -1] -= np.percentile(features[heard, -1], LEVEL_PERCENTILE)
    return np.hstack([levelled, deltas(levelled)])


def is_digital_zero(features: Floats) -> NDArray[np.bool_]:
    """Frames [T] of a mute or a gap, which neither model has learnt."""
    return features[:, -1] < (SILENCE_DB + 1) * float(np.log(10)) / 10


def speech_regions(features: Floats, speech: Gmm, nonspeech: Gmm) -> list[tuple[int, int]]:
    """Where a recording's `features` [T, 13] are speech, as (start, end) frame numbers."""
    frames = decoder_features(features)
    odds = speech.log_likelihoods(frames) - nonspeech.log_likelihoods(frames) - np.log(PRIOR_ODDS_NONSPEECH)
    switch_cost = -float(np.log(TRANSITION_RATIO))
    odds[is_digital_zero(features)] = -switch_cost
    edges = np.flatnonzero(np.diff(viterbi(odds, switch_cost), prepend=False, append=False))
    regions: list[tuple[int, int]] = []
    for start, end in edges.reshape(-1, 2).tolist():
        if regions and start - regions[-1][1] <= BRIDGED_PAUSE_FRAMES:
            start = regions.pop()[0]
        regions.append((start, end))
    return [(start, end) for start, end in regions if end - start >= SHORTEST_SPEECH_FRAMES]


@kernel
def viterbi(log_odds: Doubles, switch_cost: float) -> NDArray[np.bool_]:
    """The maximum likelihood state sequence [T], True for speech, from each frame's odds for speech."""
    # With two states, all that matters is how far the best path into speech leads the other.
    lead = np.empty(len(log_odds))
    carried = 0.0
    for t in range(len(log_odds)):
        lead[t] = carried + log_odds[t]
        carried = min(max(lead[t], -switch_cost), switch_cost)
    states = np.empty(len(log_odds), np.bool_)
    state = carried > 0
    for t in range(len(log_odds) - 1, -1, -1):
        if abs(lead[t]) > switch_cost:
            state = lead[t] > 0
        states[t] = state
    return states
