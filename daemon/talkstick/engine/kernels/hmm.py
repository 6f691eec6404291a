"""Who speaks in each tick: a sticky hidden Markov model for each local speaker."""

from typing import NamedTuple

import numpy as np

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.kernels import kernel


class Dynamics(NamedTuple):
    """The HMM's constants. The first two are the probability that a tick draws the speaker afresh.

    `stranger_odds` is the prior of someone unknown, against whom each tick counts `stranger_nats`.
    """

    switch_in_speech: float
    switch_in_pause: float
    stranger_odds: float
    stranger_nats: float


@kernel
def posteriors(log_likelihoods: Floats, switching: Floats, prior: Floats) -> Floats:
    """Pr(state | all observations) [T, K], from `log_likelihoods` [T, K].

    Before step t the state is drawn afresh from `prior` with probability `switching[t]`, and else stays.
    """
    steps, states = log_likelihoods.shape
    likelihoods, result = np.empty((steps, states)), np.empty_like(log_likelihoods)
    belief = prior.astype(np.float64)
    for t in range(steps):
        best = log_likelihoods[t].max()
        for k in range(states):
            likelihoods[t, k] = np.exp(max(log_likelihoods[t, k] - best, -30.0))
            belief[k] = (belief[k] + switching[t] * (prior[k] - belief[k])) * likelihoods[t, k]
        total = belief.sum()
        for k in range(states):
            result[t, k] = belief[k] = belief[k] / total
    belief[:] = 1
    for t in range(steps - 1, -1, -1):
        total = fresh = 0.0
        for k in range(states):
            total += result[t, k] * belief[k]
            fresh += prior[k] * likelihoods[t, k] * belief[k]
        for k in range(states):
            result[t, k] *= belief[k] / total
            belief[k] = (1 - switching[t]) * likelihoods[t, k] * belief[k] / fresh + switching[t]
    return result


@kernel
def follow(local_speakers: Integers, log_likelihoods: Floats, llrs: Floats, dynamics: Dynamics) -> Floats:
    """Pr(speaker) [T, 2, K + 1] for both `local_speakers` [T, 2] of each tick. The last is a stranger.

    A local speaker of -1 is silent. Two who speak at once are hardly ever one person.
    `log_likelihoods` [T, K] only rank the known speakers, and `llrs` [T, K] set them against a stranger.
    """
    steps, known = log_likelihoods.shape
    result = np.zeros((steps, 2, known + 1), np.float32)
    prior = np.empty(known + 1, np.float32)
    for k in range(known + 1):
        prior[k] = (1 / known if k < known else dynamics.stranger_odds) / (1 + dynamics.stranger_odds)
    for local in _longest_first(local_speakers):
        ticks, slots = np.nonzero(local_speakers == local)
        switching = np.ones(len(ticks), np.float32)
        fits = np.full((len(ticks), known + 1), -np.inf, np.float32)
        for n, t in enumerate(ticks):
            if n:
                pause = 1 - (1 - dynamics.switch_in_pause) ** (t - ticks[n - 1] - 1)
                switching[n] = max(dynamics.switch_in_speech, pause)
            for k in range(known):
                taken = min(result[t, 1 - slots[n], k], 1)
                fits[n, k] = log_likelihoods[t, k] + llrs[t, k] + np.log(1.001 - taken)
        # A stranger fits the log-likelihoods as well as whoever they point to.
        likeliest = posteriors(fits, switching, prior)
        for n, t in enumerate(ticks):
            fits[n, known] = -dynamics.stranger_nats
            for k in range(known):
                fits[n, known] += likeliest[n, k] * log_likelihoods[t, k]
        speaker_posteriors = posteriors(fits, switching, prior)
        for n, t in enumerate(ticks):
            for k in range(known + 1):
                result[t, slots[n], k] = speaker_posteriors[n, k]
    return result


@kernel
def _longest_first(local_speakers: Integers) -> list[int]:
    """The local speakers, by how many ticks they speak alone."""
    numbers, alone = [0][:0], [0][:0]
    for t in range(len(local_speakers)):
        for local in local_speakers[t]:
            if local >= 0:
                if local not in numbers:
                    numbers.append(local)
                    alone.append(0)
                alone[numbers.index(local)] += local_speakers[t, 1] < 0
    ordered = [0][:0]
    while numbers:
        longest = alone.index(max(alone))
        ordered.append(numbers.pop(longest))
        alone.pop(longest)
    return ordered
