import pytest

from talkstick.formats.rttm import read_rttm
from tests.support import rooms


@pytest.fixture(scope="session")
def turns(demo_path):
    return read_rttm(demo_path.with_suffix(".rttm"))


@pytest.fixture(scope="session")
def apart(demo, turns):
    return rooms.tracks(demo, turns)
