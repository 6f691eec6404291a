"""The store and the models together. Both calls can take seconds, so keep them off the worker thread."""

from collections.abc import Callable
from functools import partial

from talkstick.engine.interface import SAMPLE_RATE, Floats, Voiceprint
from talkstick.errors import FileError, TalkstickError
from talkstick.models.adapter import Models
from talkstick.people.enrolment import voiceprint
from talkstick.people.store import PeopleStore, Person
from talkstick_protocol.commands import MAX_SAMPLE_SECONDS


def enrol(
    store: PeopleStore,
    models: Models,
    name: str,
    samples: Floats,
    *,
    replace: bool = False,
    wanted: Callable[[], bool] = lambda: True,
) -> Person:
    """Remember a person by a sample of their voice, or refuse it with the reason and store nothing.

    `wanted` is asked at the last moment, since making the voiceprint takes seconds.
    """
    if len(samples) > MAX_SAMPLE_SECONDS * SAMPLE_RATE:
        raise FileError(f"The sample is longer than {MAX_SAMPLE_SECONDS} s. 15 to 30 s are enough.")
    if not replace:
        store.check_free(name)
    made = voiceprint(models, samples)
    if not wanted():
        raise TalkstickError("The enrolment was broken off.")
    return store.add(name, samples, models.voiceprint_key, made, replace=replace)


def voiceprints(store: PeopleStore, models: Models) -> dict[str, Voiceprint]:
    """What `Engine.recognise` takes. Voiceprints are rebuilt from the samples if the models changed."""
    return store.voiceprints(models.voiceprint_key, partial(voiceprint, models))
