"""A name stays with the person whose it is."""

import pytest

from bench.corpus import Recording
from bench.measures.names import naming
from bench.measures.timelines import Reference
from bench.systems import Configuration
from talkstick import Diarizer
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.people.enrolment import voiceprint
from talkstick_protocol import SpeakerMerge


@pytest.mark.parametrize("system", [Configuration.NETWORKS], indirect=True, ids=str)
def test_guests_who_sound_like_the_enrolled_carry_no_name(system, corpus):
    """Two women have enrolled, and two more join them in the first 85 s."""
    recording = Recording.beside(corpus / "words/words-women.opus")
    people = {
        name: voiceprint(system.models, read_all(corpus / f"enrol/{name}.opus")) for name in ("237", "1284")
    }
    run = system.hear([read_all(recording.audio, max_seconds=85)], people=people)
    live, final = (
        naming(run.events, Reference(recording.turns, run.seconds), people, delay) for delay in (1.0, None)
    )
    assert live.guests > 20
    assert live.guest_share <= 0.01
    assert final.guest_share <= 0.005
    assert final.right_share >= 0.93


def test_nobody_else_is_merged_into_a_speaker_whom_a_user_has_called_new(built_in, corpus):
    sound, live = read_all(corpus / "calls/call-six.opus", max_seconds=100), Diarizer(models=built_in)
    live.feed(sound[: 40 * SAMPLE_RATE])
    before = {entry.speaker for entry in live.timeline.roster()}
    live.assign(23.74, 29.03, "new")
    live.name("A", "Guest")
    events = live.feed(sound[40 * SAMPLE_RATE :]) + live.finish()
    assert "1" in before
    assert not [
        e
        for e in events
        if isinstance(e, SpeakerMerge) and "A" in (e.source, e.into) and {e.source, e.into} & before
    ]
    assert live.timeline.name("1") is None
