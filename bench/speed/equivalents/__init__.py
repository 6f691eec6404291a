"""Each numba kernel, and the same sum in NumPy, SciPy or scikit-learn, ready to be called on one input."""

from bench.speed.equivalents import hearing, speakers
from bench.speed.equivalents.pair import Pair


def pairs() -> list[Pair]:
    return hearing.pairs() + speakers.pairs()
