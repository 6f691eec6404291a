"""Two people at once, which only the segmentation network hears."""

import numpy as np
import pytest

from bench.corpus import Recording
from bench.measures.timelines import fold
from talkstick.engine.frontend.pipeline import FrontEnd, all_segments
from talkstick.engine.interface import SAMPLE_RATE, Label, Method
from talkstick.library.engines import create_engine
from talkstick.models import adapter

ALONE_SECONDS, BOTH_SECONDS = 7, 4


@pytest.fixture(scope="module")
def both(networks):
    return adapter.load(networks, strict=True)


@pytest.fixture(scope="module")
def sound(demo, demo_path):
    """One voice, another, and then the second with the first breaking in."""
    turns = Recording.beside(demo_path).turns
    first, second = (
        np.concatenate(
            [demo[int(t.start * SAMPLE_RATE) : int(t.end * SAMPLE_RATE)] for t in turns if t.speaker == who]
        )
        for who in list(dict.fromkeys(turn.speaker for turn in turns))[:2]
    )
    alone, together = ALONE_SECONDS * SAMPLE_RATE, BOTH_SECONDS * SAMPLE_RATE
    return np.concatenate(
        (first[:alone], second[:alone], (first[alone:][:together] + second[alone:][:together]) / 1.4)
    )


def test_overlap_shows_as_two_speakers_with_two_ids(both, sound):
    engine = create_engine(both, Method.DEFAULT)
    decisions = engine.feed(sound) + engine.finish()
    assert any(set(each.speakers) == {"1", "2"} for each in decisions if isinstance(each, Label))
    timeline = fold(decisions, len(sound) / SAMPLE_RATE)
    assert [entry.speaker for entry in timeline.roster()] == ["1", "2"]
    together = [turn for turn in timeline.turns() if len(turn.speakers) == 2]
    assert (
        sum(turn.end - turn.start for turn in together if turn.start > 2 * ALONE_SECONDS - 0.5)
        > BOTH_SECONDS / 2
    )


def test_overlap_is_kept_out_of_what_speakers_are_learned_from(both, sound):
    def learned(segmentation):
        segments = all_segments(FrontEnd(both.reference.front, segmentation, None), sound)
        late = (each for each in segments if each.ticks[0] > 20 * ALONE_SECONDS)
        return sum(len(each.vectors) for each in late) / 10

    assert learned(None) > BOTH_SECONDS / 2
    assert learned(both.segmentation) < BOTH_SECONDS / 4
