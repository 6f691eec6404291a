import numpy as np
import pytest

from talkstick.engine.interface import SAMPLE_RATE
from talkstick.formats.rttm import read_rttm


@pytest.fixture(scope="session")
def talkers(demo, demo_path):
    """All that each voice says in the demo, about 19 s, by its name."""
    said = {}
    for start, end, speaker in read_rttm(demo_path.with_suffix(".rttm")):
        said.setdefault(speaker, []).append(demo[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)])
    return {speaker: np.concatenate(turns) for speaker, turns in said.items()}
