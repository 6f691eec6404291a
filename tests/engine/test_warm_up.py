"""No kernel is left to compile while somebody speaks."""

import gc
import multiprocessing

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

from talkstick.engine.interface import Method
from talkstick.library.engines import create_engine, warm_up


def compiled():
    kernels = (each for each in gc.get_objects() if type(each) in Dispatcher.__subclasses__())
    return {f"{each.__name__}{signature}" for each in kernels for signature in each.signatures}


def warm_up_and_hear(models, method, sound):
    warm_up(models, method)
    warm = compiled()
    engine = create_engine(models, method)
    engine.feed(sound)
    engine.feed(np.column_stack((sound, np.roll(sound, 3))), np.roll(sound, len(sound) // 2))
    engine.finish()
    return warm, compiled()


@pytest.mark.parametrize("method", [Method.DEFAULT, Method.KWON])
def test_a_meeting_compiles_nothing_after_the_warm_up(built_in, demo, method):
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        warm, after = fresh.apply(warm_up_and_hear, (built_in, method, demo))
    assert warm
    assert after == warm
