"""A command acts on what its sender saw, and the latest merge or assignment can be taken back."""

import random

import pytest

from talkstick.engine.interface import Merge, Name, Origin, Revise
from talkstick.meetings.commands import carry_out
from talkstick.meetings.corrections import CorrectionError
from talkstick.meetings.meeting import Meeting
from talkstick_protocol import Timeline
from talkstick_protocol.commands import AssignStretch, DistinguishSpeakers, MergeSpeakers, NameSpeaker, Undo
from tests.meetings.stage import Stage


@pytest.fixture
def stage():
    """Maria is recognised and Ben's name is typed. A subscriber is to end with the same meeting."""
    stage = Stage()
    for seconds, *speakers in [(5, "1"), (5, "2"), (2, "2", "4"), (3, "4"), (5, "3")]:
        stage.say(seconds, *speakers)
    stage.decide(Name, "1", "Maria")
    stage.correct("name", "2", "Ben")
    yield stage
    subscriber = Timeline.of(stage.events)
    subscriber.advance(stage.timeline.at)
    assert subscriber.turns() == stage.timeline.turns()
    assert subscriber.captions() == stage.timeline.captions()
    assert {each.speaker: each.name for each in subscriber.roster()} == stage.names()


def refused(stage, command, cause):
    before = stage.timeline.record()
    with pytest.raises(CorrectionError, match=cause) as refusal:
        stage.command(command)
    assert stage.timeline.record() == before
    return refusal.value.reason


@pytest.mark.parametrize("seen", [{}, {"4": None}])
@pytest.mark.parametrize(
    "command",
    [
        MergeSpeakers(source="4", into="2"),
        MergeSpeakers(source="2", into="4"),
        NameSpeaker(speaker="4", name="Ola"),
        NameSpeaker(speaker="4", name=None),
        DistinguishSpeakers(speakers=("4", "2")),
        AssignStretch(start=0, end=20, speaker="4"),
        AssignStretch(start=0, end=20, speaker="2", source="4"),
    ],
)
def test_a_command_about_someone_who_was_merged_away_does_not_hit_maria(stage, command, seen):
    stage.command(MergeSpeakers(source="4", into="1"))
    command = command.model_copy(update={"seen": seen})
    assert refused(stage, command, "Speaker 4 has meanwhile been merged into Maria") == "stale"


def test_an_id_that_has_become_maria_is_no_longer_the_one_that_was_seen(stage):
    stage.command(MergeSpeakers(source="1", into="4"))
    late = MergeSpeakers(source="4", into="2", seen={"4": None, "2": "Ben"})
    assert refused(stage, late, "named Maria") == "stale"
    stage.command(NameSpeaker(speaker="4", name="Maria", seen={"4": None}))  # Both screens agree.
    stage.command(MergeSpeakers(source="3", into="2", seen={"3": None, "2": "Ben"}))


def test_a_typed_name_merged_into_a_recognised_one_does_not_replace_it(stage):
    stage.command(MergeSpeakers(source="2", into="1"))
    stage.decide(Name, "3", None)
    assert stage.names() == {"1": "Maria", "4": None, "3": None}


def test_two_people_of_one_name_are_asked_about_once(stage):
    assert stage.command(NameSpeaker(speaker="3", name="ben")).namesakes == ("2",)
    stage.command(DistinguishSpeakers(speakers=("2", "3")))
    assert stage.command(NameSpeaker(speaker="3", name="Ben")).namesakes == ()
    assert stage.decide(Merge, "3", "2") == []
    for timeline in (Timeline.of([stage.room.state(audio="ok")]), Timeline.restore(stage.timeline.record())):
        assert [timeline.entry(each).distinct_from for each in "123"] == [(), ("3",), ("2",)]


def test_the_engine_is_told_beforehand_what_it_must_not_merge(stage):
    assert (stage.engine.apart, stage.engine.protected) == ([("1", "2")], ["2"])
    stage.correct("merge", "4", "2")
    assert (stage.engine.apart, stage.engine.protected) == ([("1", "2"), ("1", "4")], ["2", "4"])
    stage.correct("name", "2", None)
    assert (stage.engine.apart, stage.engine.protected) == ([], [])
    stage.correct("assign", 0, 2, "3")
    assert stage.engine.apart == [("1", "3")]
    stage.correct("undo")
    assert stage.engine.apart == []


def test_undo_gives_back_what_was_said_since_and_the_engine_never_hears_of_it(stage):
    stage.say(2, "1")
    done = stage.command(MergeSpeakers(source="1", into="4"))
    assert done.undo.description == "Maria was merged into Speaker 4"
    for seconds, speaker in [(1, "1"), (3, "4"), (3, "1")]:
        stage.say(seconds, speaker)
    stage.decide(Revise, 23, 24, ("1",))
    assert stage.command(Undo(correction=done.undo.id)).undo is None
    stage.say(100, "1")
    assert stage.turns()[-3:] == [(20, 24, "1"), (24, 26, "4"), (26, 129, "1")]
    assert list(stage.names().items()) == [("1", "Maria"), ("2", "Ben"), ("4", None), ("3", None)]
    assert stage.engine.taught == []
    assert stage.decide(Merge, "1", "4") == []


def test_a_late_undo_teaches_the_engine_the_turns_again(stage):
    stage.correct("merge", "1", "3")
    stage.say(100, "2")
    stage.decide(Name, "3", "Maria")
    stage.correct("undo")
    assert stage.engine.taught == [Merge(120, "1", "3"), Revise(120, 0, 5, ("1",))]
    assert (stage.names()["1"], stage.names()["3"]) == ("Maria", None)


def test_undo_takes_back_only_what_its_sender_saw(stage):
    first = stage.command(MergeSpeakers(source="4", into="2")).undo
    second = stage.command(AssignStretch(start=1, end=3.5, speaker="2")).undo
    assert second.description == "The speech from 0:01 to 0:03.5 was given to Ben"
    assert stage.room.state(audio="ok").undo == second
    assert refused(stage, Undo(correction=first.id), "another correction") == "stale"
    stage.command(Undo(correction=second.id))
    assert refused(stage, Undo(correction=second.id), "undone already") == "stale"
    refused(stage, Undo(), "no merge or assignment")


def test_undo_does_not_bring_back_a_forgotten_name(stage):
    stage.correct("merge", "2", "1")
    stage.correct("forget", "BEN")
    assert "Ben" not in stage.room.meeting.undoable.description
    stage.correct("undo")
    assert stage.names()["2"] is None


def test_a_subscriber_who_missed_the_undo_is_mended_by_history(stage):
    stage.correct("merge", "4", "2")
    seen = list(stage.events)
    stage.correct("undo")
    history = stage.room.history()
    later = stage.say(3, "4")
    lossy = Timeline.of([*seen, *history, *later])
    lossy.advance(stage.timeline.at)
    assert (lossy.turns(), lossy.roster()) == (stage.timeline.turns(), stage.timeline.roster())


def test_a_voice_that_was_never_placed_can_be_given_to_someone(stage):
    stage.say(3, "unknown")
    stage.command(AssignStretch(start=0, end=23, speaker="2", source="unknown", seen={"2": "Ben"}))
    assert stage.turns()[-2:] == [(15, 20, "3"), (20, 23, "2")]


@pytest.mark.parametrize("reopened", [False, True])
def test_any_correction_and_its_undo_leave_the_record_as_it_was(reopened):
    for seed in range(40):
        chance, stage = random.Random(seed), Stage()
        stage.decide(Origin, "4", True)
        for number, first in enumerate([*"1234", *chance.choices("1234", k=10)]):
            start, seconds = stage.engine.at, chance.choice([0.5, 2, 6])
            speakers = dict.fromkeys([first, *chance.sample("1234", chance.choice([0, 0, 1]))])
            stage.say(seconds, *speakers)
            stage.write(number, chance.choice([*speakers]), start, start + seconds, "one two three four five")
        stage.decide(Name, "1", "Maria")
        stage.correct("name", "2", "Ben")
        meeting = stage.room.meeting
        before, (one, other) = meeting.timeline.record(), chance.sample("1234", 2)
        start = chance.uniform(0, 3)
        command = chance.choice(
            [
                MergeSpeakers(source=one, into=other),
                AssignStretch(start=start, end=start + 9, speaker=chance.choice([one, "new"])),
                AssignStretch(start=0, end=99, speaker=chance.choice([other, "new"]), source=one),
            ]
        )
        carry_out(command, meeting)
        if reopened:
            meeting = Meeting.reopen(meeting.timeline.record(), meeting.edits())
        assert meeting.timeline.record() != before
        meeting.undo()
        assert meeting.timeline.record() == before, (seed, command)
