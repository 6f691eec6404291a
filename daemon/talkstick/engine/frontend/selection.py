"""Finds the channels that carry only music or noise, by listening to one at a time."""

import numpy as np

from talkstick.engine.frontend.convnet import Stream
from talkstick.engine.frontend.extractor import FrontEndModels
from talkstick.engine.frontend.features import TICK_FRAMES, TICK_SAMPLES, Leveller, mel_power
from talkstick.engine.frontend.recent import Track
from talkstick.engine.interface import Floats

# Once a second, the speech detector hears the last 2.5 s of one channel.
_HEARD_TICKS, _EVERY_TICKS = 25, 10
# The detector's log odds from which a tick counts as speech.
_SPEECH_NATS = 2.0
# The share of what is known of a channel that is kept from one hearing to the next.
_RETENTION = 0.9
# A channel is left out if its share of speech is under this much of the best channel's.
LEAST_SPEECH_RATIO = 0.15
# It is mixed again, whatever it was, when its power is this many times the most that it had.
_RETURNING_POWER_RATIO = 8.0


class ChannelSelection:
    """The loud channels are heard most often, since they would do most harm."""

    def __init__(self, channels: int, front: FrontEndModels) -> None:
        self._front = front
        self._sound = Track(channels, TICK_SAMPLES, kept=_HEARD_TICKS)
        self._power = Track(channels, kept=_HEARD_TICKS)
        self._unheard = np.zeros(channels)  # each channel's share of the sound since it was last heard
        self._speech, self._energy, self._peaks = np.zeros((3, channels))
        self._noisy = np.zeros(channels, bool)

    def __call__(self, sound: Floats, power: Floats) -> np.ndarray:
        """Which channels of a tick [channels, samples] are worth mixing. There is always one."""
        for track, row in (self._sound, sound), (self._power, power):
            track.advance(1)
            track.span(track.end - 1)[0] = row
        self._unheard += np.sqrt(power / (power.sum() or 1))
        if self._sound.end % _EVERY_TICKS == 0 and self._unheard.any():
            self._hear(int(self._unheard.argmax()))
        self._noisy &= power <= _RETURNING_POWER_RATIO * self._peaks
        return ~self._noisy

    def _hear(self, channel: int) -> None:
        first = max(self._sound.end - _HEARD_TICKS, 0)
        spectra = mel_power(self._sound.span(first)[:, channel].ravel(), self._front.filters)
        spectra = spectra[len(spectra) % TICK_FRAMES :]
        # The detector revises each tick as it hears more, but its first answer is enough here.
        speech = Stream(self._front.speech)(Leveller()(spectra).stacked)[:, -1] > _SPEECH_NATS
        power = self._power.span(first + 1)[:, channel]
        self._unheard[channel] = 0
        self._speech[channel] = _RETENTION * self._speech[channel] + power @ speech
        self._energy[channel] = _RETENTION * self._energy[channel] + power.sum()
        self._peaks[channel] = max(_RETENTION * self._peaks[channel], power.max())
        shares = self._speech / (self._energy + (self._energy == 0))
        self._noisy = (shares < LEAST_SPEECH_RATIO * shares.max()) & (self._energy > 0)
