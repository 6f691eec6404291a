"""Several microphones, through the library."""

import numpy as np
import pytest

from bench.measures.accuracy import der, people
from bench.measures.live import times_to_label
from bench.measures.timelines import Reference
from talkstick import Diarizer
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick_protocol import Timeline
from tests.support import rooms


def hear(models, *blocks):
    live, events = Diarizer(models=models), []
    for block in blocks:
        events += live.use_channels(block.shape[1] if block.ndim > 1 else 1) + live.feed(block)
    return live, events + live.finish()


def said(events):
    return [each.model_dump(exclude={"instance", "meeting", "time"}) for each in events]


@pytest.fixture(scope="module")
def truth(demo, turns):
    return Reference(turns, len(demo) / SAMPLE_RATE)


@pytest.mark.parametrize("gains", [(1, 1), (0, 1), (1, -1), (1, 0, 1, 1, 0, -1)])
def test_copies_and_dead_channels_give_exactly_the_events_of_mono(built_in, demo, gains):
    opening = demo[: 20 * SAMPLE_RATE]
    live, events = hear(built_in, opening[:, None] * np.float32(gains))
    assert said(events) == said(hear(built_in, opening)[1])
    assert not live.place_in_use


def test_blocks_change_nothing_with_several_channels(built_in, apart):
    sound = rooms.puck(apart[: 20 * SAMPLE_RATE])
    cuts = np.sort(np.random.default_rng(0).integers(len(sound), size=300))
    assert said(hear(built_in, *np.split(sound, cuts))[1]) == said(hear(built_in, sound)[1])


def test_an_array_labels_sooner_than_its_mean(built_in, apart, truth):
    sound = rooms.puck(apart)
    (live, placed), (_, mean) = hear(built_in, sound), hear(built_in, sound.mean(axis=1))
    waits = [np.mean(times_to_label(each, truth, people(each, truth))) for each in (placed, mean)]
    assert live.place_in_use
    assert waits[0] < waits[1]
    assert der(placed, truth, 1.0).rate <= der(mean, truth, 1.0).rate
    assert [entry.channel for entry in live.timeline.roster()] == [None] * 3


@pytest.mark.parametrize(("rig", "channels"), [(rooms.seats, [3, 1, 4]), (np.asarray, [1, 2, 3])])
def test_each_seat_or_track_is_its_speakers_channel(built_in, apart, truth, rig, channels):
    live, events = hear(built_in, rig(apart))
    assert [entry.channel for entry in live.timeline.roster()] == channels
    assert der(events, truth, None).rate < 0.1


def test_place_hears_overlap_without_a_network(built_in, apart):
    first, second = (track[track != 0][: 12 * SAMPLE_RATE] for track in apart.T[:2])
    alone, sources = 7 * SAMPLE_RATE, np.zeros((19 * SAMPLE_RATE, 2), np.float32)
    sources[:alone, 0], sources[alone:, 1], sources[2 * alone :, 0] = first[:alone], second, first[alone:]

    def together(sound):
        turns = Timeline.of(hear(built_in, sound)[1]).turns()
        return sum(turn.end - turn.start for turn in turns if len(turn.speakers) == 2 and turn.start > 13)

    assert together(rooms.puck(sources)) > 3
    assert together(rooms.puck(sources).mean(axis=1)) == 0


def test_people_who_change_seats_keep_their_ids(built_in, apart, truth):
    half = 27 * SAMPLE_RATE
    sound = np.concatenate((rooms.puck(apart)[:half], rooms.puck(np.roll(apart, 1, axis=1))[half:]))
    live, events = hear(built_in, sound)
    assert len(live.timeline.roster()) == 3
    assert der(events, truth, None).confusion < 2


@pytest.mark.parametrize("odd", ["music", "noise", "inverted", "processed", "late", "another microphone"])
def test_an_odd_channel_does_no_harm(built_in, corpus, apart, truth, odd):
    sound, half = rooms.puck(apart), len(apart) // 2
    music = np.resize(read_all(corpus / "nonspeech" / "music-strings.opus", max_seconds=60), len(sound))
    extra = {
        "music": music * (sound.std() / music.std()),
        "noise": np.random.default_rng(0).normal(0, sound.std(), len(sound)),
        "inverted": -sound[:, 0],
        "processed": np.tanh(6 * np.roll(sound.mean(axis=1), 400)) / 2,
        "late": np.roll(sound[:, 0], 7) * (np.arange(len(sound)) > half),
    }
    blocks = (
        [np.column_stack((sound, extra[odd])).astype(np.float32)]
        if odd in extra
        else [sound[:half], sound[half:, :2]]
    )
    live, events = hear(built_in, *blocks)
    assert len(live.timeline.roster()) == 3
    assert der(events, truth, None).rate < der(hear(built_in, sound.mean(axis=1))[1], truth, None).rate + 0.03
