"""What every speech recogniser takes and gives."""

from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from talkstick.engine.interface import Floats


@dataclass(frozen=True, slots=True)
class Words:
    """The text of one utterance. It is empty if the recogniser heard no speech."""

    text: str = ""
    tokens: tuple[int, ...] = ()
    """The recogniser's own form of the text, which it can use as a draft."""


@runtime_checkable
class Recogniser(Protocol):
    """Keeps no state between calls, so several threads may share one."""

    def recognise(self, samples: Floats, draft: tuple[int, ...] = ()) -> Words:
        """The words in [frames] at 16 kHz, of one speaker and at most 30 s.

        `draft` has the tokens that the start of the same sound gave. It only saves work.
        """
