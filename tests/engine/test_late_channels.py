"""Channels that carry one sound at different times."""

import numpy as np
import pytest
import soundfile
from scipy import signal

from bench.measures.accuracy import der
from bench.measures.timelines import Reference
from bench.simulation import room_cases
from talkstick import Diarizer
from talkstick.engine.frontend.alignment import MOST_LAG_SAMPLES
from talkstick.engine.frontend.downmix import Downmix
from talkstick.engine.frontend.features import TICK_SAMPLES
from talkstick.engine.frontend.microphones import Microphones
from talkstick.engine.interface import SAMPLE_RATE
from tests.support import rooms


def delayed(sound, delays, seed=0):
    """A copy of `sound` for each delay in samples, each with faint noise of its own."""
    copies = np.column_stack([np.pad(sound, (delay, 0))[: len(sound)] for delay in delays])
    return copies + np.random.default_rng(seed).normal(0, rooms.NOISE_RMS, copies.shape).astype(np.float32)


def mix(models, sound, steady_from=np.inf):
    microphones = Microphones(sound.shape[1], models.reference.front)
    ticks = sound.reshape(-1, TICK_SAMPLES, sound.shape[1])
    return np.concatenate(
        [microphones(tick, steady=n >= steady_from).samples for n, tick in enumerate(ticks)]
    )


def likeness(mixed, sound):
    """The correlation of their last 2 s, with the treble raised, at the best of the mixer's own delays."""
    mixed, sound = (np.diff(each[-2 * SAMPLE_RATE :]) for each in (mixed, sound))
    products = signal.correlate(mixed, sound)[len(sound) - 1 :][: 3 * MOST_LAG_SAMPLES]
    return products.max() / np.linalg.norm(mixed) / np.linalg.norm(sound)


@pytest.fixture(scope="module")
def speech(demo):
    return demo[: 5 * SAMPLE_RATE]


DELAYS = {
    "32, each a sample later": range(32),
    "8, each 12 samples earlier": range(84, -1, -12),
    "one 60 ms late": [0, 960],
    "the first 700 ms late": [11_200, 0],
    "all but one 200 ms late": [3200, 3201, 0, 3202],
}


@pytest.mark.parametrize("delays", DELAYS.values(), ids=DELAYS)
def test_the_mix_of_late_copies_is_the_sound_itself(built_in, speech, delays):
    sound = delayed(speech, delays)
    assert likeness(sound.mean(axis=1), speech) < 0.8
    assert likeness(mix(built_in, sound), speech) > 0.95


def test_late_copies_do_not_cancel_in_a_call_or_a_sample_either(built_in, speech):
    sound = delayed(speech, range(0, 64, 4)) * np.float32([1] * 15 + [-1])
    assert likeness(mix(built_in, sound, steady_from=10), speech) > 0.95
    assert likeness(Downmix(SAMPLE_RATE, 16)(sound), speech) > 0.95


def test_a_late_channel_is_heard_when_it_alone_has_sound(built_in, demo):
    sound = delayed(demo[: 10 * SAMPLE_RATE], [0, 3200])
    sound[5 * SAMPLE_RATE :, 0] = delayed(np.zeros(5 * SAMPLE_RATE, np.float32), [0], seed=1)[:, 0]
    assert likeness(mix(built_in, sound), sound[:, 1]) > 0.95


def test_a_late_microphone_in_a_room_is_not_heard_as_other_people(built_in, corpus):
    recording = room_cases.recording(corpus, "late-channel-1")
    sound = soundfile.read(recording.audio, 35 * SAMPLE_RATE, dtype="float32")[0]
    truth = Reference(
        [turn._replace(end=min(turn.end, 35)) for turn in recording.turns if turn.start < 35], 35
    )
    live = Diarizer(channels=2, models=built_in)
    assert der(live.feed(sound) + live.finish(), truth, None).rate < 0.1
    assert len(live.timeline.roster()) == 3


def test_sounds_that_merely_start_one_after_the_other_are_not_late_copies(built_in, demo):
    tracks = [np.pad(demo[n * 9 * SAMPLE_RATE :], (n * 2400, 0))[: 5 * SAMPLE_RATE] for n in range(4)]
    microphones = Microphones(4, built_in.reference.front)
    ticks = (np.column_stack(tracks) + delayed(0 * tracks[0], [0] * 4)).reshape(-1, TICK_SAMPLES, 4)
    assert not any([microphones(tick).rewired for tick in ticks][20:])
