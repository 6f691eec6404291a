"""Words follow the turns under them."""

import random

from talkstick_protocol import Caption, History, SpeakerMerge, SpeakerRevise, Timeline
from talkstick_protocol.timeline import HISTORY_CAPTIONS
from tests.protocol.test_timeline import event, label, random_events


def caption(number, speaker, start, end, text, final=True):
    return event(Caption, end, caption=number, speaker=speaker, start=start, end=end, text=text, final=final)


def revise(start, end, *speakers):
    return event(SpeakerRevise, 10, start=start, end=end, speakers=speakers)


def said(*events):
    return [(line.speaker, line.text) for line in Timeline.of(events).captions()]


SPEECH = label(0, 0, "1"), caption(1, "1", 0, 10, "aa bb cc dd ee ff gg hh ii jj")


def test_a_later_caption_replaces_the_earlier_one_and_an_empty_one_withdraws_it():
    events = [
        caption(2, "2", 3, 4, "No", False),
        caption(1, "1", 0, 5, "Yes"),
        caption(2, "2", 3, 6, "Not yet"),
    ]
    assert said(*events) == [("1", "Yes"), ("2", "Not yet")]
    assert said(*events, caption(2, "2", 3, 6, "")) == [("1", "Yes")]


def test_words_follow_a_merge_and_a_revision_and_are_divided_by_a_partial_one():
    whole = SPEECH[1].text
    assert said(*SPEECH, event(SpeakerMerge, 10, source="1", into="2")) == [("2", whole)]
    assert said(*SPEECH, revise(0, 9.5, "2")) == [("2", whole)]
    assert said(*SPEECH, revise(3, 5, "2")) == [("1", "aa bb cc"), ("2", "dd ee"), ("1", "ff gg hh ii jj")]
    chinese = caption(1, "1", 0, 10, "我们开始吧。好的可以。")
    assert said(SPEECH[0], chinese, revise(5.5, 10, "2")) == [("1", "我们开始吧。"), ("2", "好的可以。")]


def test_a_sliver_overlap_silence_or_an_unplaced_voice_moves_no_word():
    for revision in (revise(0, 0.8, "2"), revise(0, 10, "2", "1"), revise(0, 10), revise(0, 8, "unknown")):
        assert said(*SPEECH, revision) == [("1", SPEECH[1].text)]


def test_in_overlap_words_go_to_the_one_who_took_their_speakers_place():
    events = label(0, 0, "1", "2"), caption(1, "1", 0, 10, "Mine"), caption(2, "2", 2, 8, "Yours")
    assert said(*events, revise(0, 10, "1", "A")) == [("1", "Mine"), ("A", "Yours")]


def test_no_word_is_lost_or_doubled_and_a_latecomer_has_the_latest_lines():
    for seed in range(15):
        chance, timeline, words, start = random.Random(seed), Timeline(), [], 0
        for each in random_events(seed, 300):
            timeline.apply(each)
            if each.at > start + 3:
                new = [f"w{len(words) + index}" for index in range(chance.randint(1, 9))]
                timeline.apply(caption(len(words), chance.choice("123"), start, each.at, " ".join(new)))
                words, start = words + new, each.at
        lines = timeline.captions()
        assert " ".join(line.text for line in lines).split() == words
        assert timeline.captions(5) == lines[-5:]
        late = Timeline.of([event(History, timeline.at, **timeline.history())]).captions()
        assert len(late) >= HISTORY_CAPTIONS
        assert late == lines[-len(late) :]
        assert Timeline.restore(timeline.record()).captions() == lines


def test_an_endless_meeting_holds_only_the_latest_words():
    timeline = Timeline(keep=100)
    for number in range(1000):
        timeline.apply(caption(number, "1", number, number + 1, "Again"))
    assert 80 < len(timeline.captions()) <= 100
    assert timeline.captions()[-1].caption == 999
