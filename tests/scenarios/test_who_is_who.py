"""People come and go in a simulated room. All voices and noises were left out of training."""

from functools import cache
from itertools import chain, cycle

import numpy as np
import pytest
from scipy import signal

from bench.measures.accuracy import speaker_count
from bench.measures.timelines import fold
from bench.simulation import noises, scenes
from bench.simulation.acoustics import SPEECH_RMS
from bench.simulation.script import Script
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Label, Merge, Name
from talkstick_protocol import SpeakerMerge
from tests.scenarios.outcome import FINAL, LIVE, assert_told_apart, excerpt, hear, perform

HOUR = 3600
NEAR, FAR = 2, len(scenes.SEATS_METRES) - 1
# Casts. In the first, two of the women sound alike.
SEEDS = [0, 1, 2]


@cache
def rounds(system, *voices, max_speakers=None):
    """Everyone speaks in turn, twice."""
    script = scenes.in_order((voice, seconds) for seconds in (7, 5) for voice in voices)
    return perform(system, script, max_speakers=max_speakers)


def converse(script, voices, until):
    """Turns of 1 to 12 s, some louder than others."""
    rng = np.random.default_rng(0)
    for voice in cycle(voices):
        if script.end >= until:
            return
        script.say(voice, rng.uniform(1, 12), gap=rng.uniform(0.1, 1.2), gain_db=rng.uniform(-4, 4))


def test_one_person_who_moves_and_raises_their_voice_is_one_speaker(system, size, cast):
    (voice,), script = cast("M"), Script(repeat=True)
    ways = cycle([(NEAR, 0), (NEAR, 8), (FAR, 0), (0, -4), (FAR, 6), (6, -6), (1, 3)])
    while script.end < size(full=600, built_in=600, networks=55):
        seat, gain_db = next(ways)
        script.say(voice, 8, seat=seat, gain_db=gain_db)
    outcome = perform(system, script)
    assert len(outcome.ever) == 1
    assert {outcome.label(script.turns, LIVE)} == outcome.ever


def test_three_people_each_get_their_label_back(system, cast):
    people = cast("MFM")
    outcome = rounds(system, *people)
    first, again = outcome.reference.turns[:3], outcome.reference.turns[3:]
    assert len(outcome.roster) == 3
    assert_told_apart(outcome, people)
    assert [outcome.label([turn], LIVE) for turn in again] == [outcome.label([turn]) for turn in first]


@pytest.mark.parametrize("seed", SEEDS)
def test_someone_who_spoke_briefly_has_the_same_label_an_hour_later(system, size, cast, seed, no_worse):
    """The others talk meanwhile; what is left of the hour passes unheard."""
    visitor, *others = cast("FFM", seed=seed)
    script = scenes.in_order([(others[0], 6), (visitor, 6)])
    converse(script, others[::-1], until=size(full=HOUR, built_in=240, networks=22))
    cut, gap = round((script.end + 0.4) * SAMPLE_RATE), max(0, round(HOUR - script.end))
    script.say(others[0], 4, gap=1)
    script.say(visitor, 5)
    sound = scenes.in_room(script)
    later = [turn._replace(start=turn.start + gap, end=turn.end + gap) for turn in script.turns[-2:]]
    outcome = hear(system, [sound[:cut], gap * SAMPLE_RATE, sound[cut:]], script.turns[:-2] + later)

    no_worse(outcome.der(FINAL))
    before, after = outcome.turns_of(visitor)
    assert outcome.label([before]) not in (None, *outcome.labels(others))
    assert outcome.label([after], LIVE) == outcome.label([before])


def test_two_people_never_become_three(system, size, cast):
    people, script = cast("FM"), Script(repeat=True)
    converse(script, people, until=size(full=HOUR, built_in=HOUR, networks=60))
    outcome = perform(system, script)
    assert len(outcome.ever) == 2
    assert_told_apart(outcome, people)


@pytest.mark.parametrize("sexes", ["MFM", "FFFF"])
def test_voices_of_one_sex_are_not_merged(system, cast, sexes):
    assert_told_apart(rounds(system, *cast(sexes)), cast(sexes))


@pytest.mark.parametrize("count", [8, 12])
def test_there_is_no_cap_at_four(system, size, cast, count):
    people = cast("FFMM", guests=count - 4)
    lengths = size(full=(6, 3), built_in=(6, 3), networks=(6,))
    outcome = perform(system, scenes.in_order((voice, seconds) for seconds in lengths for voice in people))
    labels = outcome.labels(people)
    assert len(set(labels) - {None}) >= 0.75 * count, labels
    assert len(outcome.roster) <= count


def test_the_chair_keeps_their_label_among_one_off_speakers(system, size, voices):
    """That the cost stays bounded meanwhile is shown by `python -m bench cost`."""
    script = scenes.chair_and_guests(voices, size(full=30, built_in=30, networks=10))
    outcome = perform(system, script)
    opening, *remarks = script.turns[::2]
    chair = outcome.label([opening])
    guests = [outcome.label([turn]) for turn in script.turns[1::2]]
    shown = [outcome.label([turn], LIVE) for turn in remarks]
    assert chair is not None
    assert [outcome.label([turn]) for turn in remarks] == [chair] * len(remarks)
    assert shown.count(chair) >= 0.9 * len(remarks), shown
    assert guests.count(chair) <= 0.1 * len(guests), guests
    assert len(set(guests) - {None, chair}) > 4, guests


@pytest.mark.parametrize("seed", SEEDS)
def test_ten_seconds_in_all_earn_a_label(system, cast, seed, no_worse):
    first, second, quiet = cast("FMF", seed=seed)
    order = [(first, 7), (second, 7), (quiet, 4), (first, 4), (quiet, 3), (second, 4), (quiet, 3), (first, 4)]
    outcome = perform(system, scenes.in_order(order))
    no_worse(outcome.der(FINAL))
    assert_told_apart(outcome, [first, second, quiet])


def assert_no_worse(limited, free, people):
    assert len(limited.roster) <= people
    for delay in LIVE, FINAL:
        assert round(limited.der(delay), 1) <= round(free.der(delay), 1)


def test_the_true_number_as_a_maximum_does_not_raise_the_error(system, cast):
    people = cast("MFM")
    assert_no_worse(rounds(system, *people, max_speakers=3), rounds(system, *people), 3)


def test_nor_does_it_in_a_real_meeting(system, corpus):
    recording = corpus / "real/ami-ES2004a_948s.flac", 60
    free = excerpt(system, *recording)
    _, people = speaker_count(free.events, free.reference)
    assert_no_worse(excerpt(system, *recording, people), free, people)


def muffled_and_back(person, other, depth):
    """They speak clearly, then from afar behind a hand, and then in every way between."""
    script = scenes.in_order([(person, 7), (other, 5)])
    script.repeat = True
    for muffling in 1, 1, *(0.5, 0.25, 0.75) * 4, 0:
        script.say(person, 5, seat=FAR if muffling > 0.5 else 0)
        samples = script.utterances[-1].samples
        dull = signal.sosfiltfilt(signal.butter(2, 700, fs=SAMPLE_RATE, output="sos"), samples)
        samples += (1 - depth**muffling) * (dull - samples)
    return script


def test_a_person_who_sounded_like_two_ends_as_one_by_one_merge(system, cast, no_worse):
    """The hand is held closer until the engine is fooled, since only then is there anything to merge."""
    person, other = cast("MF")
    for depth in 0.03, 0.01, 0.001:
        outcome = perform(system, muffled_and_back(person, other, depth))
        no_worse(outcome.der(FINAL))
        assert len(outcome.roster) == 2
        assert_told_apart(outcome, [person, other])
        if len(outcome.ever) > 2:
            break
    merges = [each for each in outcome.events if isinstance(each, SpeakerMerge)]
    assert merges, "no merge was made; if no third id was ever shown, the disguise is too weak"
    assert sorted(merge.source for merge in merges) == sorted(outcome.ever - outcome.roster)
    for merge in merges:
        afterwards = outcome.events[outcome.events.index(merge) :]
        assert not [each for each in afterwards if merge.source in getattr(each, "speakers", ())]


def test_history_talk_time_and_name_follow_a_merge():
    """What an engine decides that takes someone's second turn for a newcomer's, and then sees its mistake."""
    turns = [Label(start, start, (speaker,), 1) for start, speaker in ((0, "1"), (7, "2"), (12, "3"))]
    subscriber = fold([*turns, Name(14, "3", "Zoë"), Merge(16, "3", "1")], 20)
    assert [(each.speaker, each.name, each.seconds) for each in subscriber.roster()] == [
        ("1", "Zoë", 15),
        ("2", None, 5),
    ]
    assert [turn.speakers for turn in subscriber.history()["turns"]] == [("1",), ("2",), ("1",)]


@pytest.fixture(scope="session")
def noise(corpus):
    """A noise as loud as speech, in a room that is not quite silent."""

    def make(name, seconds):
        rng = np.random.default_rng(0)
        if name in ("fan", "typing"):
            sound = getattr(noises, name)(seconds * SAMPLE_RATE, rng)
        else:
            sound = noises.unit_level(read_all(corpus / "nonspeech" / f"{name}.opus", max_seconds=seconds))
        return SPEECH_RMS * sound + room_tone(len(sound), rng)

    return make


def room_tone(samples, rng):
    return SPEECH_RMS * 10 ** (-scenes.SNR_DB / 20) * noises.hiss(samples, rng)


NOISES = ["fan", "typing", "doing-the-dishes", "music-strings", "rain"]


@pytest.mark.parametrize("name", NOISES)
def test_noise_is_no_speaker(system, size, noise, name):
    quiet = room_tone(2 * SAMPLE_RATE, np.random.default_rng(1))
    sound = noise(name, size(full=600, built_in=45, networks=20))
    assert not hear(system, [quiet, sound, quiet], []).ever


def test_noise_after_a_conversation_is_no_further_speaker(system, size, cast, noise):
    script = scenes.in_order((voice, 7) for voice in cast("FM"))
    sounds = [noise(name, size(full=60, built_in=15, networks=6)) for name in NOISES]
    assert len(hear(system, [scenes.in_room(script), *sounds], script.turns).ever) == 2


def test_an_empty_room_overnight_has_no_speaker(system, size):
    """The ventilation turns up and down each minute, and at last the microphone is muted."""
    rng, minutes = np.random.default_rng(0), size(full=8 * 60, built_in=3, networks=2)
    night = (room_tone(60 * SAMPLE_RATE, rng) * 10 ** rng.uniform(-1, 0.5) for _ in range(minutes))
    assert not hear(system, chain(night, [np.zeros(10 * SAMPLE_RATE, np.float32)]), []).ever
