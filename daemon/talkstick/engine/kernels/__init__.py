"""The numba kernels: plain arrays in and out, and none holds the GIL."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar, cast

import numba

from talkstick.engine.kernels.cache import keep_compiled

P = ParamSpec("P")
R = TypeVar("R")

# A kernel is compiled with the kernels that it calls and the constants that it reads, and numba would
# notice a change only in its own file.
_KERNELS = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first use, and keep the machine code for the next start where a cache is writable."""
    # Reassociation lets sums vectorise; infinities and NaN keep their meaning.
    jitted = numba.njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})(function)
    keep_compiled(jitted, function, _KERNELS)
    return cast(Callable[P, R], jitted)
