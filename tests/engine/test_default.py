"""What the default method promises of any input, on the synthetic demo."""

from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
import pytest

from bench.corpus import Recording
from bench.measures.accuracy import der
from bench.measures.timelines import Reference
from bench.simulation import noises
from talkstick.engine.interface import (
    LABEL_REACH_SECONDS,
    SAMPLE_RATE,
    UNKNOWN,
    Change,
    Label,
    Merge,
    Method,
    Revise,
)
from talkstick.library.engines import create_engine


def run(models, blocks, **options):
    engine = create_engine(models, Method.DEFAULT, **options)
    heard = [
        d for block in blocks for d in (engine.skip(block) if np.isscalar(block) else engine.feed(block))
    ]
    return heard + engine.finish()


def ids(decisions):
    return {each for d in decisions if isinstance(d, Label | Revise) for each in d.speakers} - {UNKNOWN}


@pytest.fixture(scope="session")
def opening(demo):
    return demo[: 20 * SAMPLE_RATE]


@pytest.fixture(scope="session")
def whole(opening):
    return cache(lambda models: run(models, [opening]))


@pytest.mark.parametrize("seed", range(2))
def test_block_size_changes_nothing(models, opening, whole, seed):
    cuts = np.sort(np.random.default_rng(seed).integers(len(opening), size=(40, 3000)[seed]))
    assert len(ids(whole(models))) > 1
    assert run(models, np.split(opening, cuts)) == whole(models)


@pytest.mark.parametrize("seconds", [3.33, 11.87])
def test_cutting_off_the_future_changes_no_earlier_decision(models, opening, whole, seconds):
    cut = run(models, [opening[: round(seconds * SAMPLE_RATE)]])
    earlier = [each for each in whole(models) if each.at < seconds]
    assert earlier
    assert [each for each in cut if each.at < seconds] == earlier


def test_decisions_keep_the_contract(models, whole):
    decisions = whole(models)
    assert all(first.at <= second.at for first, second in pairwise(decisions))
    assert any(isinstance(each, Change) for each in decisions)
    for each in decisions:
        if isinstance(each, Label):
            assert max(each.at - LABEL_REACH_SECONDS, 0) <= each.start <= each.at
            assert 0 <= each.confidence <= 1
        elif isinstance(each, Revise):
            assert 0 <= each.start < each.end <= each.at


def test_the_demo_comes_out_right(built_in, demo, demo_path):
    decisions = run(built_in, [demo])
    reference = Reference(Recording.beside(demo_path).turns, len(demo) / SAMPLE_RATE)
    assert len(ids(decisions)) == 3
    assert der(decisions, reference, None).rate < 0.1


def test_a_gap_keeps_the_clock_and_the_speakers_however_it_is_cut(built_in, opening, whole):
    day = 86_400 * SAMPLE_RATE
    decisions = run(built_in, [opening, day, opening])
    assert decisions == run(built_in, [opening, 777, 200_001, day - 200_778, opening])
    later = [each for each in decisions if each.at > 86_400]
    assert ids(later) == ids(whole(built_in))
    assert decisions[-1].at <= 86_440


def test_the_users_maximum_holds(built_in, demo):
    decisions = run(built_in, [demo], max_speakers=2)
    assert len(ids(decisions) - {each.source for each in decisions if isinstance(each, Merge)}) == 2


@pytest.mark.parametrize("gap", [0, 20_000])
def test_a_microphone_that_comes_on_is_not_speech(models, gap):
    for seed, noise in enumerate((noises.hiss, noises.fan) * 3):
        sound = 0.01 * noise(3 * SAMPLE_RATE, np.random.default_rng(seed)).astype(np.float32)
        assert run(models, [gap, sound]) == []


def test_the_networks_rest_in_an_empty_room(models, opening):
    if not models.segmentation:
        pytest.skip("no networks")
    calls = []

    def counted(network):
        return lambda *given: calls.append(network) or network(*given)

    watched = replace(models, segmentation=counted(models.segmentation), voice=counted(models.voice))
    run(watched, [0.003 * noises.hiss(30 * SAMPLE_RATE, np.random.default_rng(0)).astype(np.float32)])
    assert not calls
    run(watched, [opening[: 4 * SAMPLE_RATE]])
    assert set(calls) == {models.segmentation, models.voice}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_odd_sound_breaks_nothing(built_in, demo, seed):
    """Stretches of speech, looped, clipped or faint, between steps, tones and gaps."""
    rng, blocks = np.random.default_rng(seed), []
    for _ in range(25):
        length = int(rng.integers(1, 3 * SAMPLE_RATE))
        speech = demo[rng.integers(len(demo) - length) :][:length]
        tone = np.sin(np.arange(length, dtype=np.float32) * rng.uniform(0, 3))
        kinds = [speech, np.resize(speech[:8000], length), np.sign(speech), speech * 1e-6, tone, 0 * tone + 1]
        blocks.append([*kinds, length, length * 500][rng.integers(8)])
    labels = [each for each in run(built_in, blocks) if isinstance(each, Label)]
    assert labels
    assert all(
        0 <= each.confidence <= 1 and 0 <= each.at - each.start <= LABEL_REACH_SECONDS for each in labels
    )
