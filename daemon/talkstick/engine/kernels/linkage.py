"""Agglomerative clustering by the score, and by what is likely before voices are compared."""

from typing import NamedTuple

import numpy as np

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.kernels import kernel
from talkstick.engine.kernels.evidence import APART, NEAR, PLACED, SPOKEN, SUSTAINED, TICKS, TOGETHER
from talkstick.engine.kernels.score import score


class Prior(NamedTuple):
    """The log odds that two clusters are one person, before their voices are compared, in nats:

        offset + link_weight * (together - apart) / links + non_speech_penalty * doubt
        + new_speaker_penalty / (1 + sustained / halving_ticks) - merge_hysteresis

    `links` and `sustained` are those of the cluster that has less of them. `doubt` is how much less surely
    the smaller cluster is speech than the larger, as with laughter, which is unlike its owner's voice.
    `merge_hysteresis` counts only if both have an id.
    `near` and `far` are the likelihood ratios of one place and of two.
    """

    offset: float
    link_weight: float
    new_speaker_penalty: float = 0.0
    halving_ticks: float = 1.0
    non_speech_penalty: float = 0.0
    merge_hysteresis: float = 0.0
    near: float = 1.0
    far: float = 1.0


@kernel
def _odds(
    evidence: Floats, links: Floats, ids: Integers, a: int, b: int, weights: Floats, prior: Prior
) -> float:
    together, apart = links[a, b, TOGETHER], links[a, b, APART]
    all_links = together + apart + min(links[a, a, TOGETHER], links[b, b, TOGETHER])
    odds = prior.offset + prior.link_weight * (together - apart) / (all_links + 1)
    odds += prior.new_speaker_penalty / (
        1 + min(evidence[a, SUSTAINED], evidence[b, SUSTAINED]) / prior.halving_ticks
    )
    less, more = (a, b) if evidence[a, TICKS] < evidence[b, TICKS] else (b, a)
    odds += prior.non_speech_penalty * (
        evidence[more, SPOKEN] / evidence[more, TICKS] - evidence[less, SPOKEN] / evidence[less, TICKS]
    )
    if links.shape[2] > PLACED and links[a, b, PLACED] > 0:
        near, weight = links[a, b, NEAR] / links[a, b, PLACED], links[a, b, PLACED] / evidence[a, TICKS]
        odds += weight / evidence[b, TICKS] * np.log(near * prior.near + (1 - near) * prior.far)
    if ids[a] and ids[b] and ids[a] != ids[b]:
        odds -= prior.merge_hysteresis
    return float(odds + score(evidence[a], evidence[b], weights))


@kernel
def agglomerate(
    evidence: Floats, links: Floats, ids: Integers, pins: Integers, weights: Floats, prior: Prior
) -> Integers:
    """Join the likeliest pair while its log odds are positive. Returns the first row of each row's cluster.

    Clusters with different `pins` are never joined. In `ids` and `pins`, 0 is none.
    """
    evidence, links, ids, pins = evidence.copy(), links.copy(), ids.copy(), pins.copy()
    count = len(evidence)
    clusters, best = np.arange(count), np.zeros(count, np.int64)
    table = np.full((count, count), -np.inf, np.float32)

    def compare(row: int, until: int) -> None:
        for other in range(until):
            allowed = pins[row] == pins[other] or not pins[row] or not pins[other]
            table[row, other] = -np.inf
            if other != row and clusters[other] == other and allowed:
                table[row, other] = _odds(evidence, links, ids, row, other, weights, prior)
            table[other, row] = table[row, other]

    for row in range(count):
        compare(row, row)
    for row in range(count):
        best[row] = table[row].argmax()
    while True:
        first = 0
        for row in range(count):
            if table[row, best[row]] > table[first, best[first]]:
                first = row
        if not table[first, best[first]] > 0:
            return clusters
        kept, gone = min(first, best[first]), max(first, best[first])
        _pool(evidence, links, kept, gone)
        ids[kept], pins[kept] = ids[kept] or ids[gone], pins[kept] or pins[gone]
        for row in range(count):
            if clusters[row] == gone:
                clusters[row] = kept
            table[gone, row] = table[row, gone] = -np.inf
        compare(kept, count)
        for row in range(count):
            if clusters[row] == row and (row == kept or best[row] == kept or best[row] == gone):
                best[row] = table[row].argmax()


@kernel
def _pool(evidence: Floats, links: Floats, kept: int, gone: int) -> None:
    for d in range(evidence.shape[1]):
        evidence[kept, d] += evidence[gone, d]
    for kind in range(links.shape[2]):
        for row in range(len(links)):
            links[kept, row, kind] += links[gone, row, kind]
        for row in range(len(links)):
            links[row, kept, kind] += links[row, gone, kind]
