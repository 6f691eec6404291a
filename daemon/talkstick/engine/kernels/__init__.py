"""The numba kernels: plain arrays in and out, and none holds the GIL."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar, cast

import numba

from talkstick.numba_cache import keep_compiled

P = ParamSpec("P")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, and keep the machine code for the next start where a cache is writable."""
    # Reassociation lets sums vectorise; infinities and NaN keep their meaning.
    jitted = numba.njit(nogil=True, fastmath={"reassoc", "contract", "nsz"})(function)
    keep_compiled(jitted, function)
    return cast(Callable[P, R], jitted)
