"""Each numba kernel, and the same sum in NumPy, SciPy or scikit-learn, ready to be called on one input."""

from bench.equivalents import hearing, speakers
from bench.equivalents.pair import Pair


def pairs() -> list[Pair]:
    return hearing.pairs() + speakers.pairs()
