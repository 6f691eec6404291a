"""Meetings, names and the record. The engine is scripted here, so that hours take no time."""

import gc
import weakref
from itertools import cycle, islice

import numpy as np
import pytest

from talkstick.engine.interface import Label, Merge, Name
from talkstick.errors import TalkstickError
from talkstick.meetings.room import Room
from talkstick.settings import Settings
from talkstick_protocol import to_json


class ScriptedEngine:
    def __init__(self):
        self.at, self.due, self.people = 0.0, [], None

    def feed(self, samples):
        return self.skip(len(samples))

    def skip(self, samples):
        self.at += samples / 16_000
        return self.finish()

    def finish(self):
        due, self.due = self.due, []
        return due

    def recognise(self, people):
        self.people = people


class Stage:
    def __init__(self, **settings):
        self.room = Room(self._new_engine, Settings(room="Orchard", **settings))

    def _new_engine(self):
        self.engine = ScriptedEngine()
        return self.engine

    def say(self, seconds, *speakers):
        self.engine.due.append(Label(self.engine.at + 0.3, self.engine.at, speakers, 0.9))
        return self.room.feed(np.broadcast_to(np.float32(0), round(seconds * 16_000)))

    def decide(self, kind, *fields):
        self.engine.due.append(kind(self.engine.at, *fields))
        return self.room.skip(0)

    def names(self):
        return {entry.speaker: entry.name for entry in self.room.state(audio="ok").roster}


def topics(events):
    return [event.type for event in events]


def test_a_meeting_starts_with_speech_and_ends_after_ten_silent_minutes():
    stage = Stage()
    assert stage.say(5000) == []
    state = stage.room.state(audio="ok")
    assert (state.meeting, state.at, stage.room.history()) == (None, 0, [])

    start, label, _ = stage.say(20, "1")
    assert (start.type, label.start, label.at, label.meeting) == ("meeting.start", 0, 0.3, start.meeting)
    assert topics(stage.say(599)) == ["speaker.label", "speaker.floor"]
    (end,) = stage.room.skip(16_000)  # a pause or an outage
    assert (end.type, end.reason, end.at) == ("meeting.end", "silence", 620)
    assert [(entry.speaker, entry.seconds) for entry in end.roster] == [("1", 20)]

    again, *_ = stage.say(1, "1")
    assert again.meeting != start.meeting
    assert (again.seq, again.at) == (2, 0.3)


def test_a_meetings_voices_and_given_names_are_forgotten_but_not_the_enrolled():
    stage = Stage()
    stage.room.recognise({"Maria": "her voiceprint"})
    stage.say(5, "1")
    stage.room.name("1", "Guest")
    engine = weakref.ref(stage.engine)
    assert topics(stage.room.end_meeting("command")) == ["speaker.floor", "meeting.end"]
    gc.collect()
    assert engine() is None
    assert stage.engine.people == {"Maria": "her voiceprint"}
    stage.say(5, "1")
    assert stage.names() == {"1": None}


def test_an_unplaced_voice_is_not_silence_but_endless_noise_keeps_no_meeting_going():
    stage = Stage(meeting_silence_seconds=3)
    stage.say(10, "unknown")
    stage.say(5, "1")
    assert "meeting.end" not in topics(stage.say(59, "unknown"))
    assert "meeting.end" in topics(stage.say(2, "unknown"))


def test_a_false_start_does_not_take_the_last_record_away():
    stage = Stage()
    meeting = stage.say(5, "1")[0].meeting
    stage.room.end_meeting("command")
    stage.say(1, "unknown")
    assert stage.room.record().meeting == meeting
    assert "meeting.end" in topics(stage.say(60))
    assert stage.room.record().meeting == meeting


def test_the_last_record_is_kept_for_an_hour():
    stage = Stage()
    stage.say(5, "1")
    assert not stage.room.record().ended
    stage.room.end_meeting("command")
    stage.say(3599)
    assert stage.room.record().ended
    stage.say(1)
    with pytest.raises(TalkstickError, match="kept for 60 minutes"):
        stage.room.record()


def test_no_record_is_kept_if_the_settings_say_so():
    stage = Stage(keep_record_seconds=0)
    stage.say(5, "1")
    stage.room.end_meeting("command")
    with pytest.raises(TalkstickError, match="no meeting to export"):
        stage.room.record()


def test_a_given_name_outranks_recognition_and_follows_a_merge():
    stage = Stage()
    for speaker in "123":
        stage.say(5, speaker)
    stage.decide(Name, "3", "Maria")
    stage.room.name("2", "maria")
    stage.decide(Name, "2", "Ola")
    assert stage.names() == {"1": None, "2": "maria", "3": "Maria"}
    stage.decide(Merge, "2", "1")
    assert stage.names() == {"1": "maria", "3": "Maria"}
    stage.room.name("2", None)
    assert stage.names() == {"1": None, "3": "Maria"}


def test_a_name_is_refused_for_a_speaker_or_meeting_that_is_not_there():
    stage = Stage()
    with pytest.raises(TalkstickError, match="No meeting"):
        stage.room.name("1", "Maria")
    stage.say(5, "1")
    with pytest.raises(TalkstickError, match=r"no speaker '7'\. It has: 1"):
        stage.room.name("7", "Maria")
    with pytest.raises(TalkstickError, match="is over"):
        stage.room.name("1", "Maria", meeting="an earlier one")


def test_state_gives_each_topics_last_seq_and_status_takes_none():
    stage = Stage()
    stage.say(1, "1")
    stage.say(1, "2")
    stage.room.state(audio="ok", published=False)
    state = stage.room.state(audio="ok")
    assert (state.seq, state.speakers) == (1, ("2",))
    assert state.seqs == {"meeting.start": 1, "speaker.label": 2, "speaker.floor": 1}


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
