"""The same recording from several starts. Where the engine's windows fall moves the DER by a point."""

from collections.abc import Iterator

from bench.measures.timelines import Reference
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.formats.rttm import Turn

# Each falls on another tick of the segmentation network's step.
STARTS_SECONDS = (0.0, 0.2, 0.4, 0.6, 0.8)
STARTS = len(STARTS_SECONDS)


def from_each_start(
    sound: Floats, reference: Reference, starts: int = STARTS
) -> Iterator[tuple[Floats, Reference]]:
    """The sound without its first tenths of a second, and the reference on that sound's clock."""
    for cut in STARTS_SECONDS[:starts]:
        turns = [Turn(max(a - cut, 0.0), b - cut, speaker) for a, b, speaker in reference.turns if b > cut]
        scored = reference.scored and [(max(a - cut, 0.0), max(b - cut, 0.0)) for a, b in reference.scored]
        yield sound[round(cut * SAMPLE_RATE) :], Reference(turns, reference.seconds - cut, scored)
