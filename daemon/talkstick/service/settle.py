"""Readies the process for months of work in which no step may be slow."""

import ctypes
import gc

from talkstick.engine.interface import Method
from talkstick.library.engines import warm_up
from talkstick.models.adapter import Models


def settle(models: Models, method: Method) -> None:
    warm_up(models, method)
    # Python's full collection comes every hour or two, and would walk all that numba and the other libraries
    # have made, for a tenth of a second.
    gc.collect()
    gc.freeze()
    # glibc keeps what compiling and loading have freed, unless it is told. Other C libraries lack the call.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
