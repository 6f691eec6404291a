"""Which sound goes to the recogniser, and under whose name its words come back."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkstick.engine.interface import Origin
from talkstick.words.cutting import LIVE, OFFLINE
from tests.words.stage import RATE, Reader, captions, diarizer, labels, minutes, quiet, say, text

both_paces = pytest.mark.parametrize("offline", [False, True])


def hear(sound, decisions, far=None, **options):
    live = diarizer(decisions, 1 if sound.ndim == 1 else sound.shape[1], **options)
    return live, live.feed(sound, far) + live.finish()


@both_paces
def test_a_monologue_is_cut_between_words_and_none_is_lost_or_doubled(offline):
    sound, reader = quiet(84), Reader()
    end = say(sound, 1, range(1, 201))
    live, _ = hear(sound, labels((1, "1"), (end,)), recogniser=reader, offline=offline)
    assert " ".join(said for _, said in minutes(live)) == text(range(1, 201))
    assert max(reader.lengths) <= (OFFLINE if offline else LIVE).longest_seconds + 0.5


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    turns=st.lists(
        st.tuples(st.integers(3, 40), st.sampled_from([0.1, 0.3, 0.6, 1.5]), st.sampled_from([-0.1, 0, 0.1])),
        min_size=1,
        max_size=5,
    ),
    offline=st.booleans(),
)
def test_every_word_comes_once_whole_and_from_its_speaker_though_labels_are_a_little_off(turns, offline):
    sound, changes, expected, start = quiet(95), [], [], 1.0
    for index, (count, pause, error) in enumerate(turns):
        speaker, numbers = str(1 + index % 2), range(len(expected) + 1, len(expected) + 1 + count)
        end = say(sound, start, numbers)
        changes += [(start + error, speaker), *([(end,)] if pause > 0.3 or index == len(turns) - 1 else [])]
        expected += [(speaker, str(number)) for number in numbers]
        start = round(end + pause, 1)
    live, events = hear(sound[: round((start + 1) * RATE)], labels(*changes), offline=offline)
    assert [(speaker, word) for speaker, said in minutes(live) for word in said.split()] == expected
    last = {each.caption: each for each in captions(events)}
    assert [each for each in captions(events) if each.final] == sorted(
        last.values(), key=lambda each: each.seq
    )


@both_paces
def test_the_events_do_not_depend_on_the_blocks(offline):
    sound = quiet(70)
    changes = [(1, "1"), (say(sound, 1, range(1, 31)) + 0.1, "2"), (say(sound, 13, range(31, 161)),)]

    def events(size):
        live = diarizer(labels(*changes), offline=offline)
        found = [
            event for first in range(0, len(sound), size) for event in live.feed(sound[first : first + size])
        ]
        return [
            each.model_dump(exclude={"time", "meeting", "instance"})
            for each in captions(found + live.finish())
        ]

    assert events(len(sound)) == events(777) != []


def test_words_appear_during_a_turn_and_are_final_soon_after_it():
    sound = quiet(9)
    end = say(sound, 1, range(1, 16))
    *interims, final = captions(hear(sound, labels((1, "1"), (end,)))[1])
    assert {each.caption for each in interims} == {final.caption}
    assert not any(each.final for each in interims)
    assert interims[0].at <= 2.6
    assert (final.final, final.start, final.end) == (True, 1, end)
    assert final.at <= end + 0.6


def test_a_recording_has_only_final_captions():
    sound = quiet(9)
    end = say(sound, 1, range(1, 16))
    assert [each.final for each in captions(hear(sound, labels((1, "1"), (end,)), offline=True)[1])] == [True]


@both_paces
def test_an_unknown_start_goes_with_the_speaker_that_follows_and_flicker_cuts_nothing(offline):
    sound = quiet(12)
    end = say(sound, 1, range(1, 21))
    changes = (1, "1"), (2.2, "2"), (2.4, "1"), (5, "unknown"), (6, "3"), (end,)
    live, _ = hear(sound, labels(*changes), offline=offline)
    assert minutes(live) == [("1", text(range(1, 11))), ("3", text(range(11, 21)))]


def test_a_line_is_withdrawn_if_its_speech_is():
    sound = quiet(6)
    say(sound, 1, range(1, 5))
    live, events = hear(sound, labels((1, "unknown")) + labels((1,), late=1.8))
    assert [(bool(each.text), each.final) for each in captions(events)] == [(True, False), (False, True)]
    assert minutes(live) == []


@both_paces
def test_two_at_once_on_one_microphone_double_no_word(offline):
    sound = quiet(12)
    end = say(sound, 1, range(1, 21))
    changes = (1, "1"), (2, "1", "2"), (3, "1"), (4, "1", "2"), (5, "2"), (end,)
    live, _ = hear(sound, labels(*changes), offline=offline)
    assert " ".join(said for _, said in minutes(live)) == text(range(1, 21))
    assert [speaker for speaker, _ in minutes(live)] == ["1", "2"]


@both_paces
def test_the_call_is_heard_from_its_own_stream_while_the_room_talks(offline):
    room, far = quiet(10), quiet(10)
    room_end, far_end = say(room, 1, range(1, 11)), say(far, 3, range(101, 111))
    decisions = [Origin(0, "2", remote=True), *labels((1, "1"), (3, "1", "2"), (room_end, "2"), (far_end,))]
    live, _ = hear(room, decisions, far, offline=offline)
    assert minutes(live) == [("1", text(range(1, 11))), ("2", text(range(101, 111)))]


@both_paces
def test_seats_are_heard_from_their_own_channels_also_when_they_talk_at_once(offline):
    seats = np.stack([quiet(10)] * 3, axis=1)
    first, second = say(seats[:, 1], 1, range(1, 16)), say(seats[:, 2], 3, range(101, 106))
    decisions = [Origin(0, "1", column=1), Origin(0, "2", column=2)]
    live, _ = hear(
        seats, decisions + labels((1, "1"), (3, "1", "2"), (second, "1"), (first,)), offline=offline
    )
    assert minutes(live) == [("1", text(range(1, 16))), ("2", text(range(101, 106)))]


@pytest.mark.parametrize("found_at", [3.0, 6.0, 12.0, 19.0])
def test_a_seat_that_is_found_later_doubles_no_word(found_at):
    sound = quiet(24)
    first, second = say(sound, 1, range(1, 11)), say(sound, 7, range(11, 51))
    decisions = [Origin(found_at, "1", column=1), *labels((1, "1"), (first,), (7, "1"), (second,))]
    live, _ = hear(np.stack([sound, sound], axis=1), decisions)
    assert " ".join(said for _, said in minutes(live)) == text(range(1, 51))


@both_paces
def test_nothing_off_the_record_reaches_the_recogniser(offline):
    sound = quiet(14)
    end = say(sound, 1, range(1, 31))
    live = diarizer(labels((1, "1"), (end,)), offline=offline)
    first, last = round(4.95 * RATE), round(8.95 * RATE)
    events = (
        live.feed(sound[:first]) + live.feed(sound[first:last], off_record=True) + live.feed(sound[last:])
    )
    ever_shown = {word.rstrip("?") for each in captions(events + live.finish()) for word in each.text.split()}
    assert ever_shown == set(map(str, [*range(1, 11), *range(21, 31)]))


@both_paces
def test_the_words_before_a_long_hole_are_kept_and_those_after_it_have_the_right_times(offline):
    before, after = quiet(3), quiet(4)
    say(before, 1, range(1, 6))
    say(after, 1, range(6, 11))
    live = diarizer(labels((1, "1"), (2.9,), (36_004, "1"), (36_005.9,)), offline=offline)
    live.feed(before), live.skip(36_000 * RATE), live.feed(after), live.finish()
    found = [(line.start, line.text) for line in live.timeline.captions()]
    assert found == [(1, text(range(1, 6))), (36_004, text(range(6, 11)))]


def test_a_meeting_that_begins_with_speech_and_ends_in_it_has_all_its_words_before_its_end():
    sound = quiet(34)
    say(sound, 30, range(1, 11))
    live, events = hear(sound, labels((30, "1")), wait_for_speech=True)
    assert [(line.start, line.text, line.final) for line in live.timeline.captions()] == [
        (0, text(range(1, 11)), True)
    ]
    assert events[-1].type == "meeting.end"


def test_silence_costs_the_recogniser_nothing():
    reader = Reader()
    assert captions(hear(quiet(20), [], recogniser=reader)[1]) == reader.lengths == []


def test_once_captions_are_closed_the_words_so_far_are_final_and_no_more_follow():
    sound = quiet(10)
    say(sound, 1, range(1, 21))
    live = diarizer(labels((1, "1")))
    live.feed(sound[: 5 * RATE])
    assert [result.result().text for result in live.close_captions()] == [text(range(1, 11))]
    live.feed(sound[5 * RATE :]), live.finish()
    assert [(line.text, line.final) for line in live.timeline.captions()] == [(text(range(1, 11)), True)]
