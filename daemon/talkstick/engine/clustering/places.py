"""Place as evidence: which of the bank's rows came from one place, and where each speaker sits."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from talkstick.engine.arrays import Floats, Integers
from talkstick.engine.clustering.bank import NOBODY, Bank
from talkstick.engine.kernels.evidence import TICKS
from talkstick.engine.kernels.place import BANDS

# Two signatures are from one place with a probability that rises around this cosine, over this width.
SAME_PLACE_COSINE, SAME_PLACE_WIDTH = 0.62, 0.07
# The likelihood ratio that two rows are one person, if they are from two places.
TWO_PLACES_RATIO = 0.02
# A row whose signature has this norm for each tick counts half. Near copies give a faint one.
FAINT_ROW_NORM = 0.4
# A channel is a speaker's own if it has this share of what sets their levels apart from the room's.
OWN_CHANNEL_SHARE = 0.8
# That is judged by so many of their latest rows, so that it follows a change of seat.
OWN_CHANNEL_ROWS = 10


@dataclass(frozen=True, eq=False)
class Places:
    """Unit `signatures` [N, D], oldest first, each one's speaker [N] by index, and their cosines [N, N]."""

    signatures: Floats
    speakers: Integers
    cosines: Floats


def speaker_places(bank: Bank, ids: Integers) -> Places | None:
    """Where the speakers `ids` have been heard, if any of them has a clear place."""
    rows = np.flatnonzero((_strengths(bank) > 0.5) & (bank.owners != NOBODY))
    if not len(rows):
        return None
    signatures = _unit(bank.places[rows])
    return Places(signatures, ids.searchsorted(bank.owners[rows]), signatures @ signatures.T)


def place_links(bank: Bank) -> tuple[Floats, Floats]:
    """For each two rows [N, N], the pairs of their ticks that have a place, and that have the same."""
    weights, units = _strengths(bank) * bank.evidence[:, TICKS], _unit(bank.places)
    placed = np.outer(weights, weights)
    return placed, placed * expit((units @ units.T - SAME_PLACE_COSINE) / SAME_PLACE_WIDTH)


def place_ratios(bank: Bank) -> tuple[float, float]:
    """The likelihood ratio that two rows are one person, if they have one place and if they have two.

    One place says as much as it is rare in this meeting, and so nothing if everyone speaks from a lectern.
    """
    if not bank.places.any():
        return 1.0, 1.0
    placed, near = place_links(bank)
    return float((placed.sum() + 1) / (near.sum() + 1)), TWO_PLACES_RATIO


def own_columns(places: Places | None, speakers: int, channels: int) -> list[int | None]:
    """For each speaker, the input's column that is clearly theirs and nobody else's."""
    if places is None or places.signatures.shape[1] < channels * BANDS:
        return [None] * speakers
    by_band = places.signatures[:, : channels * BANDS].reshape(-1, channels, BANDS)
    levels = by_band.sum(axis=2) / np.sqrt(BANDS)
    theirs = np.arange(speakers)[:, None] == places.speakers
    theirs &= theirs[:, ::-1].cumsum(axis=1)[:, ::-1] <= OWN_CHANNEL_ROWS
    excess = (theirs @ levels / theirs.sum(axis=1, keepdims=True).clip(1)).clip(0)
    columns = excess.argmax(axis=1)
    # In an array the levels hardly differ, and a share of next to nothing means nothing.
    clear = excess.max(axis=1) > OWN_CHANNEL_SHARE * excess.sum(axis=1).clip(0.5)
    return [
        int(c) if sure and (columns[clear] == c).sum() == 1 else None
        for c, sure in zip(columns, clear, strict=True)
    ]


def _strengths(bank: Bank) -> Floats:
    """How far each row's signature counts, up to 1."""
    squares = np.vecdot(bank.places, bank.places)
    return np.asarray(squares / (squares + (FAINT_ROW_NORM * bank.evidence[:, TICKS]) ** 2))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / np.sqrt(np.vecdot(rows, rows) + 1e-12)[:, None])
