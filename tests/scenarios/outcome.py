"""What a subscriber makes of one run, in the terms that the scenarios use."""

from dataclasses import dataclass
from functools import cache

from bench.corpus import Recording
from bench.measures import accuracy
from bench.measures.timelines import Reference, holder, hypothesis
from bench.simulation.scenes import in_room
from talkstick.audio.files import read_all
from talkstick_protocol import UNKNOWN, SpeakerLabel, SpeakerRevise

LIVE, FINAL = accuracy.HEADLINE_DELAY_SECONDS, None


@dataclass
class Outcome:
    events: list
    reference: Reference

    @property
    def ever(self):
        """Every id that was on the roster at any time."""
        named = (each.speakers for each in self.events if isinstance(each, SpeakerLabel | SpeakerRevise))
        return {speaker for speakers in named for speaker in speakers} - {UNKNOWN}

    @property
    def roster(self):
        """The ids on the final timeline."""
        return set(hypothesis(self.events, self.reference.seconds).labels())

    def der(self, delay=LIVE):
        """Strict, in percent."""
        return 100 * accuracy.der(self.events, self.reference, delay).rate

    def turns_of(self, voice):
        return self.reference.turns_of(voice.name)

    def label(self, turns, delay=FINAL):
        """The id that holds more than half of these turns, or None."""
        return holder(hypothesis(self.events, self.reference.seconds, delay), turns)

    def labels(self, voices):
        """Each person's id on the final timeline."""
        return [self.label(self.turns_of(voice)) for voice in voices]


def hear(system, sound, turns, **options):
    """`sound` is as for `System.hear`."""
    run = system.hear(sound, **options)
    return Outcome(run.events, Reference(turns, run.seconds))


def perform(system, script, **options):
    return hear(system, [in_room(script)], script.turns, **options)


@cache
def excerpt(system, audio, seconds, max_speakers=None):
    """The beginning of a recording of the corpus."""
    sound = read_all(audio, max_seconds=seconds)
    return hear(system, [sound], Recording.beside(audio).turns, max_speakers=max_speakers)


def assert_told_apart(outcome, voices):
    labels = outcome.labels(voices)
    assert None not in labels, f"someone has no label: {labels}"
    assert len(set(labels)) == len(voices), f"people share a label: {labels}"
