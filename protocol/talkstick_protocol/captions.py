"""A meeting's words, and whose they are once the turns under them have been revised."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice

from .events import UNKNOWN, CaptionLine
from .stretches import Stretches

# A caption has no word times. Where less than this of it changes hands, the words stay together.
LEAST_PART_SECONDS = 1.0
NEIGHBOURS = 8  # A line can overlap only so many of those that start before or after it.


class Captions:
    """Holds each line under the speaker that it came with. `lines` gives it to whoever has its time now."""

    def __init__(self, keep: int | None) -> None:
        self._keep = keep
        self._parts: dict[int, tuple[CaptionLine, ...]] = {}  # by number, in order of arrival

    def copy(self) -> "Captions":
        twin = Captions(self._keep)
        twin._parts = self._parts.copy()
        return twin

    def __len__(self) -> int:
        return len(self._parts)

    def put(self, lines: Iterable[CaptionLine]) -> None:
        """These replace the captions that have their numbers. A line without text only withdraws."""
        captions: defaultdict[int, list[CaptionLine]] = defaultdict(list)
        for line in lines:
            captions[line.caption].append(line)
        for number, parts in captions.items():
            self._parts[number] = tuple(line for line in parts if line.text.strip())
            if not self._parts[number]:
                del self._parts[number]
        if self._keep is not None and len(self._parts) > self._keep:
            self._parts = dict(islice(self._parts.items(), len(self._parts) - self._keep * 9 // 10, None))

    def undivided(self) -> Iterator[CaptionLine]:
        """The captions that are held in one piece, as they came."""
        return (parts[0] for parts in self._parts.values() if len(parts) == 1)

    def give(self, number: int, speaker: str) -> None:
        self.put(_under(speaker, line) for line in self._parts.get(number, ()))

    def lines(
        self, stretches: Stretches, resolve: Callable[[str], str], limit: int | None = None
    ) -> list[CaptionLine]:
        """All lines by start, or the latest `limit`."""
        latest = islice(reversed(self._parts.values()), None if limit is None else limit + NEIGHBOURS)
        held = sorted((_under(resolve(line.speaker), line) for parts in latest for line in parts), key=_order)
        lines: list[CaptionLine] = []
        for index, line in enumerate(held):
            neighbours = held[max(0, index - NEIGHBOURS) : index + NEIGHBOURS + 1]
            for part in _divided(line, _runs(line, stretches, neighbours)):
                if lines and (lines[-1].caption, lines[-1].speaker) == (part.caption, part.speaker):
                    text = f"{lines[-1].text} {part.text}"
                    lines[-1] = lines[-1].model_copy(update={"end": part.end, "text": text})
                else:
                    lines.append(part)
        lines.sort(key=_order)
        return lines if limit is None else lines[max(0, len(lines) - limit) :]


@dataclass(slots=True)
class _Run:
    """A part of a caption's time that one speaker has. `seconds` leaves its pauses out."""

    speaker: str
    start: float
    end: float
    seconds: float


def _under(speaker: str, line: CaptionLine) -> CaptionLine:
    return line if line.speaker == speaker else line.model_copy(update={"speaker": speaker})


def _order(line: CaptionLine) -> tuple[float, int]:
    return line.start, line.caption


def _runs(line: CaptionLine, stretches: Stretches, neighbours: Sequence[CaptionLine]) -> list[_Run]:
    """Who has the line's time. Its own speaker keeps every stretch in which they are still heard."""
    runs: list[_Run] = []
    for start, end, voices in stretches.speech(line.start, line.end):
        if not (placed := [speaker for speaker in voices.speakers if speaker != UNKNOWN]):
            continue
        speaker = line.speaker
        if speaker not in placed:
            # Of two who talk at once, one who has other words for that time did not say these.
            busy = {other.speaker for other in neighbours if other.start < end and start < other.end}
            speaker = min(placed, key=busy.__contains__)
        if runs and runs[-1].speaker == speaker:
            runs[-1].end, runs[-1].seconds = end, runs[-1].seconds + end - start
        else:
            runs.append(_Run(speaker, start, end, end - start))
    return runs


def _divided(line: CaptionLine, runs: list[_Run]) -> Iterator[CaptionLine]:
    """The line's words, spread evenly over its speech and cut where the speaker changes."""
    if all(run.speaker == line.speaker for run in runs):
        yield line
        return
    totals: defaultdict[str, float] = defaultdict(float)
    for run in runs:
        totals[run.speaker] += run.seconds
    long = [index for index, run in enumerate(runs) if round(run.seconds, 3) >= LEAST_PART_SECONDS]
    if len(owners := {runs[index].speaker for index in long}) < 2:
        speaker = owners.pop() if owners else max(totals, key=totals.__getitem__)
        yield _under(speaker, line)
        return
    # Each long run takes the short ones that follow it.
    spoken = list(accumulate((run.seconds for run in runs), initial=0.0))
    cuts = [spoken[index] / spoken[-1] * len(line.text) for index in long[1:]]
    starts = [line.start, *(runs[index].start for index in long[1:])]
    ends = [*(runs[index - 1].end for index in long[1:]), line.end]
    texts = [""] * len(long)
    position = 0
    for word in _words(line.text):
        texts[bisect_right(cuts, position + len(word) / 2)] += word
        position += len(word)
    for index, start, end, text in zip(long, starts, ends, texts, strict=True):
        if text.strip():
            part = {"speaker": runs[index].speaker, "start": start, "end": end, "text": text.strip()}
            yield line.model_copy(update=part)


def _words(text: str) -> list[str]:
    """Pieces that add up to the text. Chinese and Japanese have no spaces, so each character is one."""
    return re.findall(r"[\u3040-\u30ff\u3400-\u9fff]\W*|[^\s\u3040-\u30ff\u3400-\u9fff]+\s*|\s+", text)
