"""Sound as it arrives to sound as the engine takes it. Files and the microphone share this."""

import numpy as np
import soxr

from talkstick.engine.interface import SAMPLE_RATE, Floats

LOWEST_RATE_HZ = 4_000
HIGHEST_RATE_HZ = 768_000
# Float recordings may pass full scale without being clipped; far beyond it a sample is damage.
HEADROOM = 8.0
# "LQ" holds back 10 ms less, but dulls everything above 6.5 kHz: a voice enrolled from a file
# would then sound different through the microphone.
RESAMPLING_QUALITY = "HQ"


class Converter:
    """A stream of [frames, channels] at any rate to finite [frames, channels] at `SAMPLE_RATE`."""

    def __init__(self, rate: int, channels: int) -> None:
        self._channels = channels
        self._resampler = (
            None
            if rate == SAMPLE_RATE
            else soxr.ResampleStream(rate, SAMPLE_RATE, channels, dtype="float32", quality=RESAMPLING_QUALITY)
        )

    def __call__(self, frames: Floats) -> Floats:
        """Convert the next frames. The resampler holds a few milliseconds back."""
        if not np.abs(frames).max(initial=0) <= HEADROOM:  # also true of NaN
            frames = np.nan_to_num(frames, posinf=0, neginf=0).clip(-HEADROOM, HEADROOM)
        return self._resample(frames, last=False)

    def flush(self) -> Floats:
        """What is held back. Nothing may be converted afterwards."""
        return self._resample(np.empty((0, self._channels), np.float32), last=True)

    def _resample(self, frames: Floats, *, last: bool) -> Floats:
        if self._resampler is None:
            return frames
        samples: Floats = self._resampler.resample_chunk(np.ascontiguousarray(frames), last=last)
        return samples
