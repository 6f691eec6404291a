"""Place as evidence of who speaks. How far it is trusted is learned from the meeting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from talkstick.engine.clustering.bank import NOBODY, Bank
from talkstick.engine.interface import Floats, Integers
from talkstick.engine.kernels.evidence import TICKS, has_voice
from talkstick.engine.kernels.place import BANDS

# The chance that a turn comes from its speaker's place, and from another's, before the meeting tells.
_STAYING, _SHARING = 0.98, 0.05
_PRIOR_TURNS, _REMEMBERED_TURNS = 8.0, 40.0
# Neighbours look alike, so one place says less than two; least where no voice network would put it right.
_MOST_NEAR, _MOST_NEAR_WITH_VOICE = 3.0, 12.0
_SAME_PLACE, _PLACE_WIDTH = 0.62, 0.07  # the cosine of two signatures
_FAINT = 0.4  # the norm, for each tick, of a signature that counts half
_LATEST_ROWS = 10  # of a speaker, which give their places
_ALIKE = 0.55
_OWN_CHANNEL = 0.8  # of what sets a speaker's levels apart from the room's


@dataclass(frozen=True, eq=False)
class Places:
    """Unit `signatures` [N, D], each one's speaker [N] by index, their cosines [N, N], and a weight up to 1.

    The last `current` of them are where people sit now.
    """

    signatures: Floats
    speakers: Integers
    cosines: Floats
    trust: float
    current: int

    @cached_property
    def now(self) -> "Places":
        rows = slice(len(self.speakers) - self.current, None)
        return Places(
            self.signatures[rows], self.speakers[rows], self.cosines[rows, rows].copy(), self.trust, 0
        )


class Habits:
    """Whether people here keep their places, and have them to themselves."""

    def __init__(self) -> None:
        self._near = np.array([_STAYING, _SHARING]) * _PRIOR_TURNS
        self._turns = np.full(2, _PRIOR_TURNS)

    def ratios(self, bank: Bank) -> tuple[float, float]:
        """The likelihood ratio that two are one person, if they have one place and if they have not."""
        staying, sharing = self._near / self._turns
        most = _MOST_NEAR_WITH_VOICE if has_voice(bank.evidence) else _MOST_NEAR
        return float(np.clip(staying / sharing, 1, most)), float(min((1 - staying) / (1 - sharing), 1))

    def observe(self, bank: Bank) -> None:
        """Learn from the bank's newest row, which opens a turn."""
        owners, owner = bank.owners[:-1], bank.owners[-1]
        rows = _clear(bank, _LATEST_ROWS)
        rows = rows[rows < len(owners)]
        if owner == NOBODY or not len(rows):
            return
        norm = float(np.linalg.norm(bank.places[-1]))
        weight = _strengths(bank)[-1]
        cosines = _unit(bank.places[rows]) @ bank.places[-1] / (norm or 1)
        for speaker in np.unique(owners[rows]):
            kind, share = (0, weight) if speaker == owner else (1, weight / len(np.unique(owners[rows])))
            self._near[kind] += share * _nearness(cosines[owners[rows] == speaker]).max()
            self._turns[kind] += share
        fading = np.minimum(_REMEMBERED_TURNS / self._turns, 1)
        self._near = fading * self._near + (1 - fading) * np.array([_STAYING, _SHARING]) * _PRIOR_TURNS
        self._turns = fading * self._turns + (1 - fading) * _PRIOR_TURNS

    def places(self, bank: Bank, ids: Integers) -> Places | None:
        """Where the speakers `ids` have been heard."""
        if not len(latest := _clear(bank, _LATEST_ROWS)):
            return None
        rows = np.append(np.setdiff1d(_clear(bank, len(bank.owners)), latest), latest)
        owners, units = bank.owners[rows], _unit(bank.places[rows])
        # A row may hold overlap too, which the same speaker's other rows from that place do not.
        alike = (units @ units.T > _ALIKE) & (owners[:, None] == owners)
        signatures, (near, far) = _unit(alike @ bank.places[rows]), self.ratios(bank)
        trust = np.log(near / far) / np.log(_MOST_NEAR * (1 - _SHARING) / (1 - _STAYING))
        return Places(
            signatures, ids.searchsorted(owners), signatures @ signatures.T, float(min(trust, 1)), len(latest)
        )


def place_links(bank: Bank) -> tuple[Floats, Floats]:
    """For each two rows [N, N], the pairs of their ticks that have a place, and that have the same."""
    weights, units = _strengths(bank) * bank.evidence[:, TICKS], _unit(bank.places)
    placed = np.outer(weights, weights)
    return placed, placed * _nearness(units @ units.T)


def own_columns(places: Places | None, speakers: int, channels: int) -> list[int | None]:
    """For each speaker, the input's column that is clearly theirs and nobody else's."""
    if places is None or places.signatures.shape[1] < channels * BANDS:
        return [None] * speakers
    places = places.now
    levels = places.signatures[:, : channels * BANDS].reshape(-1, channels, BANDS).sum(axis=2) / np.sqrt(
        BANDS
    )
    theirs = np.arange(speakers)[:, None] == places.speakers
    excess = (theirs @ levels / theirs.sum(axis=1, keepdims=True).clip(1)).clip(0)
    columns = excess.argmax(axis=1)
    clear = (excess.max(axis=1) > _OWN_CHANNEL * excess.sum(axis=1)) & (excess.max(axis=1) > _OWN_CHANNEL / 2)
    return [
        int(c) if sure and (columns[clear] == c).sum() == 1 else None
        for c, sure in zip(columns, clear, strict=True)
    ]


def _clear(bank: Bank, most: int) -> Integers:
    """The latest rows of each speaker that have a clear place."""
    counts, rows = {NOBODY: most}, []
    for row in (_strengths(bank) > 0.5).nonzero()[0][::-1].tolist():
        if counts.get(owner := bank.owners[row], 0) < most:
            counts[owner] = counts.get(owner, 0) + 1
            rows.append(row)
    return np.array(rows[::-1], np.int64)


def _strengths(bank: Bank) -> Floats:
    """How far each row's signature counts, up to 1. Channels that hardly differ give a faint one."""
    squares = np.vecdot(bank.places, bank.places)
    return np.asarray(squares / (squares + (_FAINT * bank.evidence[:, TICKS]) ** 2))


def _nearness(cosines: Floats) -> Floats:
    return np.asarray(expit((cosines - _SAME_PLACE) / _PLACE_WIDTH))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.vecdot(rows, rows) + 1e-12)[:, None])
