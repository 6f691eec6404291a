"""Takes a call's echo out of the room's sound, and says which ticks the call still explains.

WebRTC's canceller removes most. It lets echo through until it has converged and whenever the path changes, so
the microphone's spectrogram is also compared with the far end's, which needs neither.
"""

import numpy as np
from pywebrtc_audio import EchoCanceller

from talkstick.engine.frontend.features import (
    HOP_SAMPLES,
    MEL_CHANNELS,
    TICK_FRAMES,
    TICK_SAMPLES,
    WINDOW_SAMPLES,
    mel_power,
)
from talkstick.engine.frontend.recent import ONLY_ECHO, SOME_ECHO, Tick
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.kernels.levels import movement

_LAGS = 75  # frames: the longest delay of the echo
_CANCELLER_LAGS = 30  # frames: the delay that the canceller copes with by itself
_FAR_DECAY = 0.75  # of the far end's power a frame, as a room would prolong it
_LAG_MEMORY = 0.9  # from one tick to the next
_LIKE_THE_CALL = 0.5  # the correlation from which a tick is echo
_CANCELLED = 0.03  # A tick that keeps less of its power was mostly echo too.
_UNTOUCHED = 0.6  # One that keeps more is heard as it was, since the canceller bends voices.
# What a speakerphone leaves of the echo is too faint to recognise, like all that is this near the noise.
_ABOVE_NOISE, _FLOOR_RISE = 5.0, 1.01
# The canceller is six times slower on digital silence, where its numbers become denormal.
_DITHER = np.random.default_rng(0).normal(0, 3e-5, TICK_SAMPLES).astype(np.float32)


class _Movement:
    """How a stream's log spectrum departs from its recent mean."""

    def __init__(self, filters: Floats, decay: float) -> None:
        self._filters, self._decay = filters, decay
        self._tail = np.zeros(WINDOW_SAMPLES - HOP_SAMPLES, np.float32)
        self._state = np.zeros((2, MEL_CHANNELS), np.float32)

    def __call__(self, tick: Floats) -> Floats:
        joined = np.concatenate((self._tail, tick))
        self._tail = joined[len(tick) :]
        return movement(mel_power(joined, self._filters), self._state, self._decay)


class Echo:
    def __init__(self, filters: Floats) -> None:
        self._canceller = EchoCanceller(SAMPLE_RATE)
        self._room, self._far = _Movement(filters, 0.0), _Movement(filters, _FAR_DECAY)
        self._played = np.zeros((_LAGS + TICK_FRAMES - 1, MEL_CHANNELS), np.float32)
        self._samples = np.zeros(_LAGS * HOP_SAMPLES + TICK_SAMPLES, np.float32)
        self._by_lag, self._before = np.zeros((2, _LAGS), np.float32)  # correlations, the longest lag first
        self._floor = np.inf
        self._delay = 0  # frames by which the canceller gets the far end later

    def __call__(self, tick: Tick, far: Floats) -> Tick:
        """The room's `tick` without the echo of `far`."""
        room, signature, far = tick.samples, tick.signature, far + _DITHER
        likeness = self._likeness(room, far)
        self._samples = np.concatenate((self._samples[TICK_SAMPLES:], far))
        delayed = self._samples[(_LAGS - self._delay) * HOP_SAMPLES :][:TICK_SAMPLES]
        cleaned = self._canceller.process(np.ascontiguousarray(room), delayed)
        kept = (cleaned @ cleaned) / (room @ room + 1e-12)
        self._floor = min(float(room @ room) or self._floor, _FLOOR_RISE * self._floor)
        echoing = (
            likeness > _LIKE_THE_CALL or kept < _CANCELLED or cleaned @ cleaned < _ABOVE_NOISE * self._floor
        )
        if kept > _UNTOUCHED and not echoing:
            return tick
        # Its place would be the loudspeaker's.
        nowhere = None if signature is None else 0 * signature
        return Tick(cleaned, nowhere, tick.rewired, ONLY_ECHO if echoing else SOME_ECHO)

    def _likeness(self, room: Floats, far: Floats) -> float:
        """The correlation of the last two ticks with the far end, at the lag that has fitted best lately."""
        self._played = np.concatenate((self._played[TICK_FRAMES:], self._far(far)))
        heard = self._room(room).ravel()
        delayed = np.lib.stride_tricks.sliding_window_view(self._played.ravel(), len(heard))[::MEL_CHANNELS]
        alike = np.vecdot(delayed, heard) / np.sqrt(np.vecdot(delayed, delayed) * (heard @ heard) + 1)
        self._by_lag += (1 - _LAG_MEMORY) * (alike - self._by_lag)
        best = int(self._by_lag.argmax())
        lag = _LAGS - 1 - best
        if self._by_lag[best] > _LIKE_THE_CALL and not 0 <= lag - self._delay <= _CANCELLER_LAGS:
            self._delay = max(lag - _CANCELLER_LAGS // 3, 0)
        lately, self._before = (alike[best] + self._before[best]) / 2, alike
        return float(lately)
