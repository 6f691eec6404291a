"""A room whose engine is scripted, so that hours take no time."""

import numpy as np

from talkstick.engine.interface import Label
from talkstick.meetings.commands import carry_out
from talkstick.service.room import Room
from talkstick.settings import Settings


class ScriptedEngine:
    place_in_use = False

    def __init__(self):
        self.at, self.due, self.people, self.taught = 0.0, [], None, []
        self.apart, self.protected = [], []

    def feed(self, samples, far=None):
        return self.skip(len(samples))

    def skip(self, samples):
        self.at += samples / 16_000
        return self.finish()

    def finish(self):
        due, self.due = self.due, []
        return due

    def recognise(self, people):
        self.people = people

    def keep_apart(self, pairs):
        self.apart = pairs

    def room_sound(self):
        return np.zeros(0, np.float32)

    def protect(self, speakers):
        self.protected = speakers

    def correct(self, correction):
        self.taught.append(correction)


class Stage:
    """`events` has all that a subscriber would have got."""

    def __init__(self, keep=lambda _: None, **settings):
        self.events = []
        self.room = Room(self._new_engine, Settings(room="Orchard", **settings), keep)

    def _new_engine(self):
        self.engine = ScriptedEngine()
        return self.engine

    @property
    def timeline(self):
        return self.room.meeting.timeline

    def say(self, seconds, *speakers, lag=0.3):
        """These speak for `seconds`, and are labelled `lag` after they begin."""
        self.engine.due.append(Label(self.engine.at + min(lag, seconds), self.engine.at, speakers, 0.9))
        return self._told(self.room.skip(round(seconds * 16_000)))

    def decide(self, kind, *fields):
        self.engine.due.append(kind(self.engine.at, *fields))
        return self._told(self.room.skip(0))

    def hear(self, *decisions, channels):
        self.engine.due += decisions
        return self._told(self.room.feed(np.zeros((16_000, len(channels)), np.float32), channels=channels))

    def correct(self, how, *arguments):
        return self._told(self.room.correct(lambda meeting: getattr(meeting, how)(*arguments)))

    def command(self, command):
        events, done = carry_out(command, self.room.meeting)
        self._told(self.room.correct(lambda _: events))
        return done

    def write(self, number, speaker, start, end, text, final=True):
        """The recogniser has these words."""
        words = number, speaker, start, end, text
        return self._told(self.room.correct(lambda meeting: meeting.caption(*words, final=final)))

    def end(self):
        return self._told(self.room.end_meeting("command"))

    def names(self):
        return {entry.speaker: entry.name for entry in self.room.state(audio="ok").roster}

    def turns(self):
        return [(turn.start, turn.end, *turn.speakers) for turn in self.timeline.turns()]

    def _told(self, events):
        self.events += events
        return events


def topics(events):
    return [event.type for event in events if event.type != "speaker.floor"]
