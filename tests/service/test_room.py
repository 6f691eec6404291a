"""When meetings start and end, and what a room says of them."""

import gc
import weakref
from datetime import UTC, datetime
from itertools import cycle, islice

import numpy as np
import pytest

from talkstick.engine.interface import Label, Method, Origin, Voiceprint
from talkstick.library.engines import create_engine
from talkstick.service.room import Room
from talkstick.settings import Settings
from talkstick_protocol import Timeline, to_json
from tests.meetings.stage import Stage, topics

VOICE = Voiceprint(np.zeros(1, np.float32), np.zeros(1, np.float32))


def test_a_meeting_starts_with_speech_and_ends_after_ten_silent_minutes():
    stage = Stage()
    assert stage.say(5000) == []
    state = stage.room.state(audio="ok")
    assert (state.meeting, state.at, state.started, stage.room.history()) == (None, 0, None, [])

    start, label, _ = stage.say(20, "1")
    assert (start.type, label.start, label.at, label.meeting) == ("meeting.start", 0, 0.3, start.meeting)
    assert topics(stage.say(599)) == ["speaker.label"]
    (end,) = stage.room.skip(16_000)  # an outage
    assert (end.type, end.reason, end.at) == ("meeting.end", "silence", 620)
    assert [(entry.speaker, entry.seconds) for entry in end.roster] == [("1", 20)]

    again, *_ = stage.say(1, "1")
    assert again.meeting != start.meeting
    assert (again.seq, again.at) == (2, 0.3)


def test_a_paused_meeting_goes_on_for_two_hours():
    stage = Stage()
    stage.say(5, "1")
    stage.say(590)
    meeting = stage.room.meeting
    for _ in range(2):
        for _ in range(119):
            stage.room.skip(60 * 16_000, paused=True)
        stage.room.feed(np.zeros(16_000, np.float32))
        stage.say(590)
        assert stage.room.meeting is meeting
    assert topics(stage.room.skip(7199 * 16_000, paused=True)) == []
    assert topics(stage.room.skip(16_000, paused=True)) == ["meeting.end"]


def test_a_meetings_voices_and_given_names_are_forgotten_but_not_the_enrolled():
    stage = Stage()
    stage.room.recognise({"Maria": VOICE})
    stage.say(5, "1")
    stage.correct("name", "1", "Guest")
    engine = weakref.ref(stage.engine)
    assert topics(stage.end()) == ["meeting.end"]
    gc.collect()
    assert engine() is None
    assert list(stage.engine.people) == ["Maria"]
    stage.say(5, "1")
    assert stage.names() == {"1": None}


def test_the_real_engine_and_its_voices_go_when_the_meeting_ends_and_not_at_some_later_collection(
    built_in, demo
):
    made = []

    def new_engine():
        engine = create_engine(built_in, Method.DEFAULT)
        made.append(weakref.ref(engine))
        return engine

    room = Room(new_engine, Settings())
    gc.disable()
    try:
        room.feed(demo[:80_000])
        assert room.meeting.has_speakers
        room.end_meeting("requested")
        assert [each() is None for each in made] == [True, False]
    finally:
        gc.enable()


def test_an_unplaced_voice_is_not_silence_but_endless_noise_keeps_no_meeting_going():
    stage = Stage(meeting_silence_seconds=3)
    stage.say(10, "unknown")
    stage.say(5, "1")
    assert "meeting.end" not in topics(stage.say(59, "unknown"))
    assert "meeting.end" in topics(stage.say(2, "unknown"))


def test_the_roster_says_who_is_remote_and_whose_channel_is_whose():
    stage = Stage(meeting_silence_seconds=5)
    stage.hear(Origin(0.1, "1", remote=True), channels=(2, 5))
    assert topics(stage.hear(Label(1.5, 1.2, ("1",), 0.9), channels=(2, 5)))[0] == "meeting.start"
    assert "meeting.end" not in topics(stage.say(20, "1"))
    stage.hear(Label(22.5, 22.2, ("2",), 0.9), Origin(22.5, "2", column=1), channels=(2, 5))
    for event in (stage.room.state(audio="ok"), *stage.room.history(), stage.end()[-1]):
        roster = Timeline.of([event]).record().roster
        assert [(entry.remote, entry.channel) for entry in roster] == [(True, None), (False, 5)]


def test_the_start_is_dated_by_the_block_that_came_soonest(monkeypatch):
    monkeypatch.setattr("talkstick.service.room.time.monotonic", lambda: 1000.0)
    stage, block = Stage(), np.zeros(16_000, np.float32)
    stage.room.feed(block, age=60.0)  # so the first sample is 61 s old
    stage.engine.due.append(Label(1.8, 1.5, ("1",), 0.9))
    start = stage.room.feed(block, age=58.7)[0]  # 0.3 s late
    assert (start.time - start.started).total_seconds() == pytest.approx(59.5, abs=0.1)
    assert stage.room.state(audio="ok").started == stage.room.history()[0].started == start.started
    assert start.started.tzinfo == datetime.now(UTC).tzinfo


def test_state_gives_each_topics_last_seq_and_status_takes_none():
    stage = Stage()
    stage.say(1, "1")
    stage.say(1, "2")
    stage.room.state(audio="ok", published=False)
    state = stage.room.state(audio="ok")
    assert (state.seq, state.speakers, state.floor) == (1, ("2",), "2")
    assert state.seqs == {"meeting.start": 1, "speaker.label": 2, "speaker.floor": 2}


def test_after_24_hours_the_clock_is_exact_and_the_snapshot_no_larger():
    stage, sizes = Stage(), []
    for _ in range(12):
        for speaker in islice(cycle("123"), 1200):
            stage.say(6, speaker)
        sizes.append(len(to_json(stage.room.history()[0])))
    state = stage.room.state(audio="ok")
    assert state.at == 86_400
    assert [entry.seconds for entry in state.roster] == [28_800] * 3
    assert sizes[-1] < 1.1 * sizes[0]
