"""Who speaks in each tick: a sticky hidden Markov model for each voice of the segmentation network."""

from typing import NamedTuple

import numpy as np

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.kernels import kernel


class Dynamics(NamedTuple):
    """The chance that the speaker is drawn afresh at a tick of speech, and at a tick of a pause.

    Over a pause within one of the network's voices it is `resumed` at most. Two of its voices that are
    within `window` ticks are one speaker only by the factor `shared`, and never while both speak.
    `stranger` is the prior odds of someone unknown, against whom each tick counts `strangeness` nats.
    """

    in_speech: float
    in_pause: float
    resumed: float
    shared: float
    stranger: float
    strangeness: float
    window: int


@kernel
def posteriors(log_likelihoods: Floats, switching: Floats, priors: Floats) -> Floats:
    """Pr(state | all observations) [T, K], from `log_likelihoods` [T, K].

    Before step t the state is drawn afresh from `priors[t]` with probability `switching[t]`, and else stays.
    """
    steps, states = log_likelihoods.shape
    likelihoods, result = np.empty((steps, states)), np.empty_like(log_likelihoods)
    belief = priors[0].astype(np.float64)
    for t in range(steps):
        best = log_likelihoods[t].max()
        for k in range(states):
            likelihoods[t, k] = np.exp(max(log_likelihoods[t, k] - best, -30.0))
            belief[k] = (belief[k] + switching[t] * (priors[t, k] - belief[k])) * likelihoods[t, k]
        total = belief.sum()
        for k in range(states):
            result[t, k] = belief[k] = belief[k] / total
    belief[:] = 1
    for t in range(steps - 1, -1, -1):
        total = fresh = 0.0
        for k in range(states):
            total += result[t, k] * belief[k]
            fresh += priors[t, k] * likelihoods[t, k] * belief[k]
        for k in range(states):
            result[t, k] *= belief[k] / total
            belief[k] = (1 - switching[t]) * likelihoods[t, k] * belief[k] / fresh + switching[t]
    return result


@kernel
def follow(
    local_speakers: Integers,
    heard: np.ndarray,
    log_likelihoods: Floats,
    llrs: Floats,
    spoken: Floats,
    dynamics: Dynamics,
) -> Floats:
    """Pr(speaker) [T, 2, K + 1] for both `local_speakers` [T, 2] of each tick. The last is a stranger.

    A local speaker of -1 is silent. `heard` [T] marks the ticks that the segmentation network has heard.
    `log_likelihoods` [T, K] only rank the known speakers, and `llrs` [T, K] set them against a stranger.
    `spoken` [K] is how much each has said.
    """
    steps, known = log_likelihoods.shape
    result = np.zeros((steps, 2, known + 1), np.float32)
    prior = np.full(known + 1, dynamics.stranger)
    prior[:known] = np.sqrt(spoken) / np.sqrt(spoken).sum()
    free = np.ones((steps, known + 1), np.float32)
    for voice in _longest_first(local_speakers):
        ticks, slots = np.nonzero(local_speakers == voice)
        switching = np.ones(len(ticks), np.float32)
        priors = np.empty((len(ticks), known + 1), np.float32)
        fits = np.full((len(ticks), known + 1), -np.inf, np.float32)
        for n in range(len(ticks)):
            t = ticks[n]
            if n:
                pause = 1 - (1 - dynamics.in_pause) ** (t - ticks[n - 1] - 1)
                switching[n] = max(dynamics.in_speech, min(pause, dynamics.resumed) if heard[t] else pause)
            total = 0.0
            for k in range(known + 1):
                priors[n, k] = prior[k] * free[t, k]
                total += priors[n, k]
            for k in range(known + 1):
                priors[n, k] /= total
            for k in range(known):
                fits[n, k] = (
                    log_likelihoods[t, k] + llrs[t, k] + np.log(1.001 - min(result[t, 1 - slots[n], k], 1))
                )
        # A stranger fits the relative evidence as well as whoever it points to.
        likeliest = posteriors(fits, switching, priors)
        for n in range(len(ticks)):
            fits[n, known] = -dynamics.strangeness
            for k in range(known):
                fits[n, known] += likeliest[n, k] * log_likelihoods[ticks[n], k]
        speaker_posteriors = posteriors(fits, switching, priors)
        for k in range(known + 1):
            share = 0.0
            for n in range(len(ticks)):
                result[ticks[n], slots[n], k] = speaker_posteriors[n, k]
                share += speaker_posteriors[n, k] / len(ticks)
            if voice and k < known:
                for t in range(max(ticks[0] - dynamics.window, 0), min(ticks[-1] + dynamics.window, steps)):
                    free[t, k] *= 1 - (1 - dynamics.shared) * share
    return result


@kernel
def _longest_first(local_speakers: Integers) -> list[int]:
    """The voices, by how many ticks they speak alone."""
    numbers, alone = [0][:0], [0][:0]
    for t in range(len(local_speakers)):
        for voice in local_speakers[t]:
            if voice >= 0:
                if voice not in numbers:
                    numbers.append(voice)
                    alone.append(0)
                alone[numbers.index(voice)] += local_speakers[t, 1] < 0
    ordered = [0][:0]
    while numbers:
        longest = alone.index(max(alone))
        ordered.append(numbers.pop(longest))
        alone.pop(longest)
    return ordered
