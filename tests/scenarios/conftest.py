"""Every scenario runs with the built-in models and with both networks, on default settings."""

import os

import numpy as np
import pytest

from bench.simulation import meetings
from bench.simulation.voices import held_out_voices
from bench.systems import Configuration, System
from talkstick.engine.interface import Method
from tests.scenarios.misses import MISSES


def pytest_collection_modifyitems(items):
    for item in items:
        # The misses are those of the sizes that CI runs.
        if (miss := MISSES.get(item.name)) and not os.environ.get("TALKSTICK_TEST_FULL_LENGTH"):
            item.add_marker(pytest.mark.xfail(reason=miss.reason, raises=AssertionError, strict=True))


@pytest.fixture(autouse=True)
def no_worse(request):
    """A scenario that may be a known miss tells this how wrong it came out, before it asserts anything."""
    miss = None if os.environ.get("TALKSTICK_TEST_FULL_LENGTH") else MISSES.get(request.node.name)
    told = []

    def tell(error):
        told.append(error)
        print(f"error: {error:.1f}")
        if miss and error > miss.most:  # This is no AssertionError, and so not the failure that is expected.
            pytest.fail(f"A known miss has got worse: {error:.1f}, and it was at most {miss.most}.")

    yield tell
    if miss and not told:
        pytest.fail("A known miss must report its error to `no_worse`.")


@pytest.fixture(scope="session", params=[Configuration.BUILT_IN, Configuration.NETWORKS], ids=str)
def system(request, tmp_path_factory):
    built_in = request.param is Configuration.BUILT_IN
    folder = tmp_path_factory.mktemp("no-models") if built_in else request.getfixturevalue("networks")
    return System(Method.DEFAULT, request.param, folder)


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TALKSTICK_BENCH_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))


@pytest.fixture(scope="session")
def size(system):
    """Picks a scenario's size: the real one if TALKSTICK_TEST_FULL_LENGTH is set, else what CI can afford."""

    def pick(*, full, built_in, networks):
        if os.environ.get("TALKSTICK_TEST_FULL_LENGTH"):
            return full
        return built_in if system.configuration is Configuration.BUILT_IN else networks

    return pick


@pytest.fixture(scope="session")
def voices(corpus):
    return held_out_voices(corpus / "voices")


@pytest.fixture(scope="session")
def cast(voices):
    """`cast("FMM", guests=1)`: a woman and two men with a minute of speech each, and someone with less."""
    return lambda sexes, guests=0, seed=0: meetings.cast(voices, sexes, guests, np.random.default_rng(seed))
