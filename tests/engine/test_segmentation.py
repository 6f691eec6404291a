"""How the segmentation network's windows are put together, with a network whose answers are given."""

import numpy as np

from talkstick.engine.frontend.recent import SPEECH, Recent
from talkstick.engine.frontend.segmentation import CLASSES, NO_STATE, STEP_TICKS, Segmenter, frame_count

NOBODY, ONE, TWO = 0, 1, 4  # classes of the network


def heard(windows):
    """Each window hears one class throughout, while the built-in detector hears speech."""
    answers, recent = iter(windows), Recent(1)

    def network(samples, state, checkpoint):
        frame = np.log(np.eye(CLASSES, dtype=np.float32)[next(answers)] + 1e-6)
        return np.tile(frame, (frame_count(len(samples)), 1)), NO_STATE

    segmenter = Segmenter(network, recent)
    for _ in range(len(windows) * STEP_TICKS):
        recent.advance(1)
        segmenter.step(np.ones(8, np.float32))
    return recent


def test_one_window_does_not_take_back_the_speech_that_others_have_heard():
    speech = heard([ONE] * 9 + [NOBODY]).speech.span(0) > SPEECH
    assert speech[: -2 * STEP_TICKS].all()
    assert not speech[-STEP_TICKS:].any()


def test_one_window_does_not_put_overlap_where_others_have_heard_none():
    overlap = heard([ONE] * 9 + [TWO]).local_speakers.span(0)[:, 1] != 0
    assert not overlap[: -3 * STEP_TICKS].any()
    assert overlap[-STEP_TICKS:].all()


def test_windows_with_more_context_mend_what_the_first_missed():
    assert (heard([NOBODY] + [ONE] * 3).speech.span(0) > SPEECH).all()
