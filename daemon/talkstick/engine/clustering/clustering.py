"""Who exists, decided afresh from the whole bank. Ids follow the clusters that hold most of their speech."""

from typing import NamedTuple

import numpy as np

from talkstick.engine.clustering.bank import NOBODY, UNPOOLED_ROWS, Bank
from talkstick.engine.clustering.places import place_links
from talkstick.engine.clustering.priors import Priors
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import SPOKEN, SUSTAINED, TICKS, Evidence
from talkstick.engine.kernels.linkage import agglomerate
from talkstick.engine.kernels.score import scores

# Newcomers are rarer where the same few people talk on. The new-speaker penalty grows by this many nats with
# the logarithm of the speech for each known speaker, from 0 at the second number of ticks.
_PENALTY_GROWTH_NATS, _USUAL_SPEAKER_TICKS = 2.0, 100
# The least speech that founds a speaker, in ticks weighted by their voice activity over what music reaches.
_FOUNDING_TICKS, _MUSIC_ACTIVITY = 0.8, 0.7


class Quota(NamedTuple):
    """No more than `most` people speak, with those `elsewhere` [K, SIZE], on the other side of a call."""

    most: int
    elsewhere: Evidence | None = None

    def has_room(self, here: int) -> bool:
        """Whether there may be one more than the speakers who are `here`."""
        return here + (0 if self.elsewhere is None else len(self.elsewhere)) < self.most

    def exceeded(self, people: Evidence, weights: Floats) -> bool:
        """Someone who is more likely than not to be on the other side too counts once."""
        if self.elsewhere is None:
            return len(people) > self.most
        alike = scores(people, self.elsewhere, weights) > 0
        on_both = min(alike.any(axis=0).sum(), alike.any(axis=1).sum())
        return bool(len(people) > max(self.most - len(self.elsewhere) + on_both, 1))


def regroup(
    bank: Bank,
    weights: Floats,
    priors: Priors,
    place: tuple[float, float],
    quota: Quota | None,
    distinct: list[int],
    eagerness: float = 0.0,
) -> Integers:
    """The owner of each row: an id, `NOBODY`, or for each person who is new a negative number.

    The `quota` never joins two of the `distinct` ids. `eagerness` is in nats against every join.
    """
    links = np.dstack((bank.links, *place_links(bank))) if bank.places.size else bank.links
    first, second = (
        each._replace(offset=each.offset - eagerness, near=place[0], far=place[1])
        for each in (priors.first, priors.second)
    )
    cores = _members(agglomerate(bank.evidence, links, bank.owners, bank.pins, weights, first))
    pins, ids = (cores * bank.pins).max(axis=1), _anchor(cores, bank)

    summing = cores.astype(np.float32)
    links = np.ascontiguousarray((summing @ links.transpose(2, 0, 1) @ summing.T).transpose(1, 2, 0))
    evidence = summing @ bank.evidence
    if not eagerness:
        # Only what is said now makes a new person: among hours of speech, some always sounds like another.
        lately = summing[:, -UNPOOLED_ROWS:] @ bank.evidence[-UNPOOLED_ROWS:, SUSTAINED]
        evidence[:, SUSTAINED] = np.where(ids, evidence[:, SUSTAINED], lately)
    evidence[cores[:, -1], SUSTAINED] += priors.open_ticks
    ticks = bank.evidence[:, TICKS]
    growth = _PENALTY_GROWTH_NATS * np.log(ticks.sum() / max(np.count_nonzero(ids), 1) / _USUAL_SPEAKER_TICKS)
    second = second._replace(new_speaker_penalty=second.new_speaker_penalty + float(growth))
    people = _members(agglomerate(evidence, links, ids, pins, weights, second)) @ cores

    voiced = people @ (bank.evidence[:, SPOKEN] - _MUSIC_ACTIVITY * ticks) >= _FOUNDING_TICKS
    people = people[voiced | (people @ (ids @ cores != NOBODY))]
    decided = (bank.pins != 0) | np.isin(bank.owners, distinct)
    while quota and quota.exceeded(people @ bank.evidence, weights):
        if not (pair := _closest(people @ bank.evidence, people @ decided, weights)):
            break
        people[pair[0]] |= people[pair[1]]
        people = np.delete(people, pair[1], axis=0)
    ids = _anchor(people, bank)
    return np.asarray(np.where(ids, ids, -1 - np.arange(len(ids))) @ people)


def _members(clusters: Integers) -> np.ndarray:
    """Which rows [clusters, rows] each cluster has."""
    return np.asarray(np.unique(clusters)[:, None] == clusters)


def _anchor(clusters: np.ndarray, bank: Bank) -> Integers:
    """Each cluster's id or 0, so that most speech keeps the id that it has."""
    ids, known = (clusters * bank.pins).max(axis=1), np.setdiff1d(bank.owners, NOBODY)
    held = (clusters * bank.evidence[:, TICKS]) @ (bank.owners[:, None] == known)
    held[ids != NOBODY] = held[:, np.isin(known, ids)] = 0
    while held.any():
        cluster, column = divmod(int(held.argmax()), len(known))
        ids[cluster] = known[column]
        held[cluster] = held[:, column] = 0
    return np.asarray(ids)


def _closest(evidence: Evidence, pinned: np.ndarray, weights: Floats) -> tuple[int, int] | None:
    """The two clusters that are likeliest to be one person, unless users have decided on all."""
    ticks = evidence[:, TICKS]
    odds = scores(evidence, evidence, weights) - np.log(np.minimum.outer(ticks, ticks))
    odds[np.outer(pinned, pinned) | np.eye(len(ticks), dtype=bool)] = -np.inf
    return divmod(int(odds.argmax()), len(ticks)) if odds.max() > -np.inf else None
