"""A call beside the room, through the library. The demo's second voice is on the far end."""

import numpy as np
import pytest

from bench.measures.accuracy import der
from bench.measures.timelines import Reference
from talkstick import Diarizer
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick_protocol import MeetingStart, SpeakerMerge
from tests.engine.test_place import said
from tests.support import rooms


def hear(models, room, far, cuts=(), **options):
    live = Diarizer(channels=room.shape[1] if room.ndim > 1 else 1, models=models, **options)
    blocks = zip(np.split(room, cuts), np.split(far, cuts), strict=True)
    return live.timeline, [event for block in blocks for event in live.feed(*block)] + live.finish()


@pytest.fixture(scope="module")
def far(apart):
    return apart[:, 1].copy()


@pytest.fixture(scope="module")
def room(apart):
    return rooms.puck(apart * np.float32([1, 0, 1]))


@pytest.mark.parametrize(("loudness", "microphones"), [(1.0, 1), (0.02, 1), (1.0, 4)])
def test_both_sides_are_told_apart_and_echo_is_nobody(models, turns, room, far, loudness, microphones):
    timeline, events = hear(models, room[:, :microphones] + loudness * rooms.echo(far)[:, None], far)
    assert [entry.remote for entry in timeline.roster()] == [False, True, False]
    assert der(events, Reference(turns, len(far) / SAMPLE_RATE), None).rate < 0.1


@pytest.mark.parametrize("delay", [0.0, 0.2, 0.5])
def test_a_call_alone_starts_a_meeting_with_nobody_in_the_room(built_in, demo, delay):
    far = demo[: 14 * SAMPLE_RATE]
    timeline, events = hear(built_in, rooms.echo(far, delay), far, wait_for_speech=True)
    assert isinstance(events[0], MeetingStart)
    assert [entry.remote for entry in timeline.roster()] == [True, True]


def test_someone_who_talks_over_the_call_is_heard(built_in, apart):
    here, there = (track[track != 0][: 14 * SAMPLE_RATE] for track in apart.T[:2])
    near, far = np.zeros((2, 21 * SAMPLE_RATE), np.float32)
    near[: 7 * SAMPLE_RATE], near[14 * SAMPLE_RATE :] = np.split(here, 2)
    far[7 * SAMPLE_RATE :] = there
    timeline, _ = hear(built_in, near + 0.3 * rooms.echo(far), far)
    assert [entry.remote for entry in timeline.roster()] == [False, True]
    assert sum(turn.end - turn.start for turn in timeline.turns() if set(turn.speakers) == {"1", "2"}) > 4


def test_a_laptop_in_the_room_that_has_joined_the_call_adds_nobody(models, apart):
    here = apart[:, 0][apart[:, 0] != 0]
    near, far = np.zeros((2, 17 * SAMPLE_RATE), np.float32)
    near[: 14 * SAMPLE_RATE] = here[: 14 * SAMPLE_RATE]
    far[7 * SAMPLE_RATE :] = np.roll(near, round(0.3 * SAMPLE_RATE))[7 * SAMPLE_RATE :]
    timeline, events = hear(models, rooms.heard(near[:, None], [[0]])[:, 0] + 0.02 * rooms.echo(far), far)
    assert [entry.remote for entry in timeline.roster()] == [False]
    assert any(isinstance(each, SpeakerMerge) for each in events)


def test_someone_on_both_sides_counts_once_against_the_limit(built_in, apart):
    """The first person dials in, two others speak in the room, and then the first has walked in."""
    first, second, third = (track[track != 0] for track in apart.T)
    length = 7 * SAMPLE_RATE
    near, far = np.zeros((2, 4, length + SAMPLE_RATE), np.float32)
    far[0, :length] = first[:length]
    near[1:, :length] = second[:length], third[:length], first[length : 2 * length]
    timeline, _ = hear(built_in, near.ravel(), far.ravel(), max_speakers=3)
    heard = [next(t.speakers for t in timeline.turns() if t.end > 8 * turn + 4) for turn in range(4)]
    assert len(timeline.roster()) == len(set(heard)) == 3
    assert heard[0] == heard[3]


def test_music_ringing_and_notifications_found_nobody(models, corpus):
    time = np.arange(8 * SAMPLE_RATE) / SAMPLE_RATE
    ringing = 0.1 * (np.sin(2 * np.pi * 440 * time) + np.sin(2 * np.pi * 480 * time)) * (time % 3 < 1.5)
    chimes = 0.3 * np.sin(2 * np.pi * np.where(time % 2 < 0.15, 880, 1320) * time) * np.exp(-6 * (time % 2))
    music = [read_all(path, max_seconds=10) for path in sorted((corpus / "nonspeech").glob("music-*"))]
    far = np.concatenate([ringing, chimes, *music]).astype(np.float32)
    assert hear(models, rooms.echo(far), far)[0].roster() == ()


def test_a_silent_far_end_and_the_size_of_blocks_change_nothing(built_in, demo, room, far):
    opening = demo[: 15 * SAMPLE_RATE]
    alone = Diarizer(models=built_in)
    assert said(hear(built_in, opening, 0 * opening)[1]) == said(alone.feed(opening) + alone.finish())
    both = room[: len(opening), 0] + rooms.echo(far)[: len(opening)], far[: len(opening)]
    cuts = np.sort(np.random.default_rng(0).integers(len(opening), size=200))
    assert said(hear(built_in, *both, cuts)[1]) == said(hear(built_in, *both)[1])
