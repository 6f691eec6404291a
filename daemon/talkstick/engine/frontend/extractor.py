"""The front end: from a tick of samples to whether anyone speaks, and a vector that describes the voice."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from talkstick.engine.frontend.convnet import ConvNet, Stream
from talkstick.engine.frontend.features import HOP_SAMPLES, WINDOW_SAMPLES, Frames, Leveller, mel_power
from talkstick.engine.frontend.gmm import Gmm
from talkstick.engine.frontend.recent import GLR_CEPSTRA, Recent
from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import DIMENSIONS, EMBEDDING_DIMENSIONS

HINDSIGHT_TICKS = 8  # The speech detector has the last word on a tick this long after it.
BLOCK_TICKS = 5  # Averaged over this long, one person's vectors have about unit variance.
SPEECH_SHAPE = ((4, 2, 96), (5, 5, 128), (4, 1, 64), (14, 1, 64), (1, 1, HINDSIGHT_TICKS))
VOICE_SHAPE = ((4, 2, 128), (3, 1, 128), (5, 5, 320), (1, 1, EMBEDDING_DIMENSIONS))

_MUTE_TICKS = 10  # of digital zero; a noise gate closes for less between words
_PRIMING_FRAMES = 200  # more than the speech detector looks back
_PRIMING_GAIN = np.float32(0.1)
# Voices are described only near what may be speech, so an empty room costs little.
_POSSIBLE_SPEECH = 0.2
_NEAR_TICKS = 15


@dataclass(frozen=True, eq=False)
class FrontEndModels:
    """The trained parts. `projection` [K * (1 + D), PROJECTED_DIMENSIONS] reads `background`'s statistics."""

    filters: Floats
    speech: ConvNet
    voice: ConvNet
    background: Gmm
    projection: Floats


class FeatureExtractor:
    """Fills `recent`. A tick's vector has two parts, and the vectors of a stretch add up.

    The embedding comes from a small network that ignores room and microphone, so it tells whether a voice is
    new. The projected GMM statistics keep both, and where someone sits helps to tell known voices apart.
    """

    def __init__(self, front: FrontEndModels) -> None:
        self.recent = Recent(DIMENSIONS)
        self._front = front
        self._leveller = Leveller()
        self._speech, self._voice = Stream(front.speech), Stream(front.voice)
        self._tail = np.zeros(WINDOW_SAMPLES - HOP_SAMPLES, np.float32)
        self._undescribed: deque[tuple[int, Frames]] = deque(maxlen=_NEAR_TICKS)
        self._describing_until = 0
        self._mute_ticks = _MUTE_TICKS

    def hear(self, samples: Floats) -> Floats:
        """Take in one tick. Returns the probability of speech in each of the last `HINDSIGHT_TICKS`."""
        recent, joined = self.recent, np.concatenate((self._tail, samples))
        self._tail = joined[len(samples) :]
        power = mel_power(joined, self._front.filters)
        sounding = np.count_nonzero(samples)
        if not recent.now or (sounding and self._mute_ticks >= _MUTE_TICKS):
            # As if it had always sounded like this, only softer: a microphone that comes on is hardly an
            # onset, and yet a word that comes out of silence is not taken for the noise floor.
            self._leveller = Leveller()
            self._speech(self._leveller(np.tile(power[-1] * _PRIMING_GAIN, (_PRIMING_FRAMES, 1))).stacked)
            power[:] = power[-1]
        frames = self._leveller(power)
        # A tick in which it has only just come on still counts as mute.
        self._mute_ticks = 0 if sounding > WINDOW_SAMPLES else self._mute_ticks + 1
        speech: Floats = expit(self._speech(frames.stacked)[0])
        self._undescribed.append((recent.now, frames))
        recent.advance(1)
        recent.samples.span(recent.now - 1)[0] = samples
        if speech.max() > _POSSIBLE_SPEECH:
            self._describing_until = recent.now + _NEAR_TICKS
        while self._undescribed and recent.now < self._describing_until:
            self._describe(*self._undescribed.popleft())
        return speech

    def skip(self, ticks: int) -> None:
        self._undescribed.clear()
        self.recent.advance(ticks)

    def _describe(self, tick: int, frames: Frames) -> None:
        recent, front, cepstra = self.recent, self._front, frames.cepstra
        vector = recent.vectors.span(tick)[0]
        vector[:EMBEDDING_DIMENSIONS] = self._voice(frames.spectrum)[0]
        vector[EMBEDDING_DIMENSIONS:] = front.background.statistics(cepstra).ravel() @ front.projection
        recent.cepstra.span(tick)[0] = cepstra[:, :GLR_CEPSTRA]
        recent.bandwidth.span(tick)[0] = frames.bandwidth
