"""Sound as it arrives to sound as the engine takes it. Files and the microphone share this."""

import numpy as np
import soxr

from talkstick.engine.hearing.downmix import Downmix
from talkstick.engine.interface import SAMPLE_RATE, Floats

# Float recordings may pass full scale without being clipped; far beyond it a sample is damage.
HEADROOM = 8.0
# "LQ" holds back 10 ms less, but dulls everything above 6.5 kHz: a voice enrolled from a file
# would then sound different through the microphone.
RESAMPLING_QUALITY = "HQ"


class Converter:
    """A stream of [frames, channels] at any rate to finite mono samples at `SAMPLE_RATE`."""

    def __init__(self, rate: int, channels: int) -> None:
        self._downmix = Downmix(rate, channels)
        self._resampler = (
            None
            if rate == SAMPLE_RATE
            else soxr.ResampleStream(rate, SAMPLE_RATE, 1, dtype="float32", quality=RESAMPLING_QUALITY)
        )

    def __call__(self, frames: Floats) -> Floats:
        """Convert the next frames. The resampler holds a few milliseconds back."""
        if not np.abs(frames).max(initial=0) <= HEADROOM:  # also true of NaN
            frames = np.nan_to_num(frames, posinf=0, neginf=0).clip(-HEADROOM, HEADROOM)
        return self._resample(self._downmix(frames), last=False)

    def flush(self) -> Floats:
        """What is held back. Nothing may be converted afterwards."""
        return self._resample(np.empty(0, np.float32), last=True)

    def _resample(self, mono: Floats, *, last: bool) -> Floats:
        if self._resampler is None:
            return mono
        samples: Floats = self._resampler.resample_chunk(mono, last=last)
        return samples
