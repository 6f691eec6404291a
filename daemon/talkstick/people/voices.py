"""The store and the models together. Both calls can take seconds, so keep them off the worker thread."""

from collections.abc import Callable
from functools import partial

from talkstick.engine.interface import SAMPLE_RATE, Floats, Voiceprint
from talkstick.errors import FileError, TalkstickError
from talkstick.models.adapter import Models
from talkstick.people.enrolment import sounds_like, voiceprint
from talkstick.people.store import PeopleStore
from talkstick_protocol.commands import MAX_SAMPLE_SECONDS, Done


def enrol(
    store: PeopleStore,
    models: Models,
    name: str,
    samples: Floats,
    *,
    replace: bool = False,
    wanted: Callable[[], bool] = lambda: True,
) -> Done:
    """Remember a person by a sample of their voice, or refuse it with the reason and store nothing.

    `wanted` is asked at the last moment, since making the voiceprint takes seconds.
    """
    if len(samples) > MAX_SAMPLE_SECONDS * SAMPLE_RATE:
        raise FileError(f"The sample is longer than {MAX_SAMPLE_SECONDS} s. 15 to 30 s are enough.")
    if not replace:
        store.check_free(name)
    made = voiceprint(models, samples, fresh=True)
    if not wanted():
        raise TalkstickError("The enrolment was broken off.")
    others = {
        each: theirs
        for each, theirs in voiceprints(store, models).items()
        if each.casefold() != name.casefold()
    }
    person, twin = (
        store.add(name, samples, models.voiceprint_key, made, replace=replace),
        sounds_like(made, others),
    )
    message = f"{person.name} is enrolled, from {person.seconds:.0f} s of sound."
    if twin:
        message += (
            f" The voice sounds like {twin}'s. If both are one person, forget one, or neither is named."
        )
    return Done(message=message, sounds_like=twin)


def voiceprints(store: PeopleStore, models: Models) -> dict[str, Voiceprint]:
    """What `Engine.recognise` takes. Voiceprints are rebuilt from the samples if the models changed."""
    return store.voiceprints(models.voiceprint_key, partial(voiceprint, models))
