"""All that does not depend on who is in the room: hearing, the networks, and cutting speech into segments."""

from collections.abc import Iterator

from talkstick.engine.hearing.front import FrontEnd, Hearing
from talkstick.engine.hearing.segmentation import STEP_TICKS, Segmentation, Segmenter
from talkstick.engine.hearing.segments import Cutter, Segment, Voice
from talkstick.engine.interface import Floats


class Listener:
    def __init__(self, front: FrontEnd, segmentation: Segmentation | None, voice: Voice | None) -> None:
        self._hearing = Hearing(front)
        self.recent = self._hearing.recent
        self._segmenter = Segmenter(segmentation, self.recent) if segmentation else None
        self._cutter = Cutter(self.recent, voice)
        self._busy = False

    def hear(self, samples: Floats) -> None:
        """Take in one tick."""
        speech = self._hearing.hear(samples)
        if self._segmenter:
            self._busy = self._segmenter.step(speech)
        else:
            self.recent.speech.span(self.recent.now - len(speech))[:] = speech

    def skip(self, ticks: int) -> None:
        """Let `ticks` pass after silence."""
        self._hearing.skip(ticks)
        self._cutter.skip(ticks)

    def segment(self) -> Segment | None:
        """The next segment, if one is complete. The two networks never run in the same tick."""
        now = self.recent.now
        heard = now - now % STEP_TICKS if self._segmenter else now
        return None if self._busy else self._cutter.advance(heard)

    def finish(self) -> Iterator[Segment]:
        """The segments that are left."""
        while segment := self._cutter.advance(self.recent.now) or self._cutter.close():
            yield segment
