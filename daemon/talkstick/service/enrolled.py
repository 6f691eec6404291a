"""Keeps the engine's enrolled people the same as the store's, whoever changes that."""

import threading
from collections.abc import Callable, Mapping

import structlog

from talkstick.engine.interface import Voiceprint
from talkstick.errors import TalkstickError
from talkstick.models.adapter import Models
from talkstick.people.store import PeopleStore
from talkstick.people.voices import voiceprints

# Commands that come through the daemon take effect at once; this is for those that go past it.
LOOK_SECONDS = 1.0

log = structlog.get_logger()


class Enrolled:
    """Loading may rebuild voiceprints for seconds, so it is never done on the worker thread."""

    def __init__(
        self, store: PeopleStore, models: Models, deliver: Callable[[Mapping[str, Voiceprint]], None]
    ) -> None:
        self.store, self.models = store, models
        self.problems: tuple[str, ...] = ()
        self._deliver = deliver
        self._stamp: object = None
        self._changed = threading.Event()

    def run(self) -> None:
        """The thread's work."""
        while True:
            self._changed.clear()
            if (stamp := self.store.stamp()) != self._stamp or self.problems:
                self._stamp = stamp
                self._load()
            self._changed.wait(LOOK_SECONDS)

    def look_now(self) -> None:
        self._stamp = None
        self._changed.set()

    def _load(self) -> None:
        try:
            people, self.problems = voiceprints(self.store, self.models), ()
        except Exception as error:
            problem = str(error) if isinstance(error, TalkstickError) else f"{self.store.path}: {error!r}"
            if self.problems == (problem,):
                return
            people, self.problems = {}, (problem,)
            log.error("going on without names", reason=problem)
        self._deliver(people)
