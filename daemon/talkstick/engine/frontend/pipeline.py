"""All that does not depend on who is in the room: features, the networks and segments."""

from collections.abc import Iterator

from talkstick.engine.frontend.extractor import FeatureExtractor, FrontEndModels
from talkstick.engine.frontend.features import TICK_SAMPLES
from talkstick.engine.frontend.recent import ONLY_ECHO, Tick
from talkstick.engine.frontend.segmentation import STEP_TICKS, WINDOW_TICKS, Segmentation, Segmenter
from talkstick.engine.frontend.segments import Embedder, Segment, SegmentCutter
from talkstick.engine.frontend.steps import Steps
from talkstick.engine.interface import Floats


class FrontEnd:
    def __init__(
        self, front: FrontEndModels, segmentation: Segmentation | None, embedder: Embedder | None
    ) -> None:
        self._extractor = FeatureExtractor(front)
        self.recent = self._extractor.recent
        self._segmenter = Segmenter(segmentation, self.recent) if segmentation else None
        self._cutter = SegmentCutter(self.recent, embedder)
        self.has_segmentation, self.has_voice = segmentation is not None, embedder is not None
        self.busy = False  # whether the segmentation network ran in this tick

    def hear(self, tick: Tick) -> None:
        speech, recent = self._extractor.hear(tick.samples), self.recent
        recent.locate(tick.samples[:0] if tick.signature is None else tick.signature)
        recent.echo.span(recent.now - 1)[0] = tick.echo
        echoes = recent.echo.span(recent.now - WINDOW_TICKS) == ONLY_ECHO
        speech[echoes[-len(speech) :]] = 0
        if self._segmenter:
            self.busy = self._segmenter.step(speech)
            recent.speech.span(recent.now - WINDOW_TICKS)[echoes] = 0
        else:
            recent.speech.span(recent.now - len(speech))[:] = speech

    def skip(self, ticks: int) -> None:
        """Let `ticks` pass after silence."""
        self._extractor.skip(ticks)

    def segment(self) -> Segment | None:
        """The next segment, if one is complete. The two networks never run in the same tick."""
        now = self.recent.now
        heard = now - now % STEP_TICKS if self._segmenter else now
        return None if self.busy else self._cutter.advance(heard)

    def finish(self) -> Iterator[Segment]:
        """The segments that are left."""
        while segment := self._cutter.advance(self.recent.now, last=True):
            yield segment


def all_segments(front_end: FrontEnd, samples: Floats) -> list[Segment]:
    """Of a whole recording."""
    segments = []
    for tick in Steps(TICK_SAMPLES)(samples):
        front_end.hear(Tick(tick))
        segments.append(front_end.segment())
    return [segment for segment in (*segments, *front_end.finish()) if segment]
