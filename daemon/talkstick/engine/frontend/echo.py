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

# The longest delay of the echo, and the delay that the canceller copes with by itself.
_MOST_LAG_FRAMES, _CANCELLER_LAG_FRAMES = 75, 30
# The far end's power keeps this share from frame to frame, as a room's reverberation would.
_REVERBERATION_RETENTION = 0.75
# The share of the correlation at each lag that is kept from one tick to the next.
_LAG_RETENTION = 0.9
# A tick is echo if its spectrogram has this correlation with the far end's.
ECHO_CORRELATION = 0.5
# The canceller distorts voices, so a tick that keeps more than this share of its power is heard as it was.
UNTOUCHED_POWER_RATIO = 0.6
# What a speakerphone leaves of the echo is too faint to correlate. So a tick also counts as echo if its power
# is under this many times the noise floor.
RESIDUAL_POWER_RATIO = 5.0
# That floor is the least power so far, raised by this factor at every tick.
_FLOOR_RISE = 1.01
# The canceller is six times slower on digital silence, where its numbers become denormal.
_DITHER = np.random.default_rng(0).normal(0, 3e-5, TICK_SAMPLES).astype(np.float32)


class _SpectralChange:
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
        self._room, self._far = (
            _SpectralChange(filters, 0.0),
            _SpectralChange(filters, _REVERBERATION_RETENTION),
        )
        self._played = np.zeros((_MOST_LAG_FRAMES + TICK_FRAMES - 1, MEL_CHANNELS), np.float32)
        self._samples = np.zeros(_MOST_LAG_FRAMES * HOP_SAMPLES + TICK_SAMPLES, np.float32)
        # The correlation at each lag, the longest first: its running mean, and the last tick's.
        self._by_lag, self._before = np.zeros((2, _MOST_LAG_FRAMES), np.float32)
        self._floor = np.inf
        self._delay = 0  # frames by which the canceller gets the far end later

    def __call__(self, tick: Tick, far: Floats) -> Tick:
        """The room's `tick` without the echo of `far`."""
        room, signature, far = tick.samples, tick.signature, far + _DITHER
        correlation = self._correlation(room, far)
        self._samples = np.concatenate((self._samples[TICK_SAMPLES:], far))
        delayed = self._samples[(_MOST_LAG_FRAMES - self._delay) * HOP_SAMPLES :][:TICK_SAMPLES]
        cleaned = self._canceller.process(np.ascontiguousarray(room), delayed)
        kept = (cleaned @ cleaned) / (room @ room + 1e-12)
        self._floor = min(float(room @ room) or self._floor, _FLOOR_RISE * self._floor)
        echoing = correlation > ECHO_CORRELATION or cleaned @ cleaned < RESIDUAL_POWER_RATIO * self._floor
        if kept > UNTOUCHED_POWER_RATIO and not echoing:
            return tick
        # The tick gets no place, which would be the loudspeaker's.
        nowhere = None if signature is None else 0 * signature
        return Tick(cleaned, nowhere, tick.rewired, ONLY_ECHO if echoing else SOME_ECHO)

    def _correlation(self, room: Floats, far: Floats) -> float:
        """The correlation of the last two ticks with the far end, at the lag that has fitted best lately."""
        self._played = np.concatenate((self._played[TICK_FRAMES:], self._far(far)))
        heard = self._room(room).ravel()
        delayed = np.lib.stride_tricks.sliding_window_view(self._played.ravel(), len(heard))[::MEL_CHANNELS]
        alike = np.vecdot(delayed, heard) / np.sqrt(np.vecdot(delayed, delayed) * (heard @ heard) + 1)
        self._by_lag += (1 - _LAG_RETENTION) * (alike - self._by_lag)
        best = int(self._by_lag.argmax())
        lag = _MOST_LAG_FRAMES - 1 - best
        if self._by_lag[best] > ECHO_CORRELATION and not 0 <= lag - self._delay <= _CANCELLER_LAG_FRAMES:
            self._delay = max(lag - _CANCELLER_LAG_FRAMES // 3, 0)
        lately, self._before = (alike[best] + self._before[best]) / 2, alike
        return float(lately)
