"""The fitted weights of the score."""

from dataclasses import dataclass

from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import Evidence, has_voice


@dataclass(frozen=True, eq=False)
class Calibration:
    """The score's weights, for evidence without the voice network's embedding and with it."""

    built_in: Floats
    with_voice: Floats

    def weights(self, evidence: Evidence) -> Floats:
        return self.with_voice if has_voice(evidence) else self.built_in
