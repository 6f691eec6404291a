"""Finds the channels that carry only music or noise, by listening to one at a time."""

import numpy as np

from talkstick.engine.frontend.convnet import Stream
from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import TICK_FRAMES, TICK_SAMPLES, Leveller, mel_power
from talkstick.engine.frontend.recent import Track
from talkstick.engine.interface import Floats

_HEARD_TICKS, _EVERY_TICKS = 25, 10
_SURE_LOGIT = 2.0  # of speech
_MEMORY = 0.9  # of what a channel was, from one hearing to the next
_LEAST_SPEECH = 0.15  # of the best channel's share of speech
_LOUDER = 8.0  # A channel that grows this much louder than it was is heard again, whatever it was.


class Audit:
    def __init__(self, channels: int, front: FrontEndModels) -> None:
        self._front = front
        self._sound = Track(channels, TICK_SAMPLES, kept=_HEARD_TICKS)
        self._power = Track(channels, kept=_HEARD_TICKS)
        self._owed = np.zeros(channels)  # each channel's share of the sound since it was last heard
        self._speech, self._energy, self._peaks = np.zeros((3, channels))
        self._noisy = np.zeros(channels, bool)

    def __call__(self, sound: Floats, power: Floats) -> np.ndarray:
        """Which channels of a tick [channels, samples] are worth mixing. There is always one."""
        for track, row in (self._sound, sound), (self._power, power):
            track.advance(1)
            track.span(track.end - 1)[0] = row
        self._owed += np.sqrt(power / (power.sum() or 1))
        if self._sound.end % _EVERY_TICKS == 0 and self._owed.any():
            self._hear(int(self._owed.argmax()))
        self._noisy &= power <= _LOUDER * self._peaks
        return ~self._noisy

    def _hear(self, channel: int) -> None:
        first = max(self._sound.end - _HEARD_TICKS, 0)
        spectra = mel_power(self._sound.span(first)[:, channel].ravel(), self._front.filters)
        spectra = spectra[len(spectra) % TICK_FRAMES :]
        # The detector's last word on each tick comes later, but its first is enough here.
        speech = Stream(self._front.speech)(Leveller()(spectra).stacked)[:, -1] > _SURE_LOGIT
        power = self._power.span(first + 1)[:, channel]
        self._owed[channel] = 0
        self._speech[channel] = _MEMORY * self._speech[channel] + power @ speech
        self._energy[channel] = _MEMORY * self._energy[channel] + power.sum()
        self._peaks[channel] = max(_MEMORY * self._peaks[channel], power.max())
        shares = self._speech / (self._energy + (self._energy == 0))
        self._noisy = (shares < _LEAST_SPEECH * shares.max()) & (self._energy > 0)
