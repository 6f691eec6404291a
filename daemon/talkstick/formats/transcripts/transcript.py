"""A transcript from text in one format to text, with speakers, in the same or another."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from talkstick.errors import FileError
from talkstick.formats.labels import Labels, clock, names
from talkstick.formats.text import NOT_UTF_8
from talkstick.formats.transcripts import Format, lines, subtitles, whisper
from talkstick.formats.transcripts.assign import assign
from talkstick.formats.transcripts.lines import Line
from talkstick.formats.transcripts.model import Cue, Passage, ends_sentence
from talkstick.formats.transcripts.speech import Speech
from talkstick_protocol import UNKNOWN, Record

# Cues of people who talk at once can be out of order by a few seconds. A clock that restarts goes back more.
RESTART_SECONDS = 15.0
COMPARED_CUES = 100
# The parts of a word that was cut between two cues are no further apart than rounding makes them.
ADJOINING_SECONDS = 0.02


class Transcript:
    """`text` is UTF-8 as decoded with "surrogateescape". Raises FileError, without the file's name.

    `offset` is the time in the record at which the transcript's clock starts.
    """

    def __init__(self, text: str, record: Record, offset: float = 0.0) -> None:
        self._record, self._json = record, None
        if not text.strip():
            raise FileError("is empty")
        if text.lstrip().startswith(("{", "[")):
            self._json = whisper.WhisperJson.parse(text)
            cues, self.format = self._json.cues, Format.JSON
        else:
            cues, vtt = subtitles.read(text)
            self.format = Format.VTT if vtt else Format.SRT
        _decoded("".join(cue.text for cue in cues))
        _refuse_restarts(cues)
        for cue in cues:
            cue.end = max(cue.start, cue.end)
        self._cues = sorted(cues, key=lambda cue: cue.start)
        _mark_continuations(self._cues)
        self._speech = _fitting_clock(self._cues, record, offset)
        unheard = _unheard_voices(self._cues, self._speech)
        assign((cue for cue in self._cues if cue.voice not in unheard), self._speech)
        for cue in self._cues:
            cue.passages = cue.passages or tuple(cue.cut(cue.words()))

    def speakers(self) -> Iterator[str]:
        """The id of whoever says each word."""
        return (passage.speaker for _, passage in self._passages() for _ in range(passage.word_count))

    def render(self, form: Format) -> str:
        if form is not Format.JSON:
            return lines.render(self._lines(), form)
        named = names(self._record)
        if self._json:
            return self._json.render(named)
        segments = [
            whisper.mark(
                {"start": each.start, "end": each.end, "text": each.text.strip()},
                each.speaker,
                _voice(cue, each) or named.get(each.speaker),
            )
            for cue, each in self._passages()
        ]
        return whisper.dumps({"segments": segments})

    def _passages(self) -> Iterator[tuple[Cue, Passage]]:
        return ((cue, passage) for cue in self._cues for passage in cue.passages if passage.text)

    def _lines(self) -> Iterator[Line]:
        """Words that were cut between cues are whole again."""
        labels = Labels(self._record)
        held: list[tuple[Cue, Passage]] = []

        def line() -> Line:
            (cue, first), (_, last) = held[0], held[-1]
            said = _decoded("".join(passage.text for _, passage in held))
            who = _voice(cue, first) or labels[first.speaker]
            return Line(*self._speech.with_holes(first.start, last.end), who, said)

        for cue, passage in self._passages():
            if held and not (cue.continues and passage is cue.passages[0]):
                yield line()
                held = []
            held.append((cue, passage))
        if held:
            yield line()


def _decoded(text: str) -> str:
    """With the characters whole again whose bytes whisper.cpp has put in two cues."""
    try:
        return text.encode(errors="surrogateescape").decode()
    except UnicodeError as error:
        raise FileError(NOT_UTF_8) from error


def _voice(cue: Cue, passage: Passage) -> str | None:
    """The transcript's own name for a speaker counts only where the record has none."""
    return cue.voice if passage.speaker == UNKNOWN else None


def _refuse_restarts(cues: list[Cue]) -> None:
    """Cues that are merely out of order fill gaps. After a restart they lie on top of earlier ones."""
    opening: list[Cue] = []  # the first cues of Whisper's first window, which is where a restart leads
    gone_back_from = None
    for before, cue in pairwise([Cue(-math.inf, -math.inf, ""), *cues]):
        if min(cue.start, cue.end) > whisper.WINDOW_SECONDS:
            gone_back_from = None
            continue
        if cue.start <= before.start and before.end - cue.start > RESTART_SECONDS:
            gone_back_from = before.end
        runs_backwards = cue.start - cue.end > RESTART_SECONDS
        if runs_backwards or (gone_back_from and any(_covers(other, cue) for other in opening)):
            raise FileError(
                f"its clock starts again after {clock(gone_back_from or cue.start)}, so later times are not "
                "known. If Transformers wrote it, transcribe again with chunk_length_s=30. "
                "If it was joined from pieces, give each alone, with its --offset."
            )
        if len(opening) < COMPARED_CUES:
            opening.append(cue)


def _covers(one: Cue, other: Cue) -> bool:
    """Whether the two share most of the shorter one's time, and could be from one person."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    return one.voice == other.voice and shared > min(one.end - one.start, other.end - other.start) / 2 > 0


def _mark_continuations(cues: list[Cue]) -> None:
    """whisper.cpp can cut a cue after any token. A cue that starts a word then starts with a space."""
    spoken = [cue for cue in cues if cue.text]
    if 3 * sum(cue.text[0] == " " for cue in spoken) < len(spoken):
        return
    for before, cue in pairwise(spoken):
        adjoins = abs(cue.start - before.end) <= ADJOINING_SECONDS and before.voice == cue.voice
        spaced = cue.text[0].isspace() or before.text[-1].isspace()
        cue.continues = adjoins and not spaced and not (ends_sentence(before.text) and cue.text[0].isalpha())


def _fitting_clock(cues: list[Cue], record: Record, offset: float) -> Speech:
    """Whisper drops a file's late start and holes, and a player's subtitles do not.

    The clock is the one on which more of the words fall on the record's speech.
    """
    with_holes = Speech(record, offset)
    if offset or not record.holes:
        return with_holes
    spans: list[tuple[float, float]] = []
    for cue in cues:
        spans += [(word.start, word.end) for word in cue.listed if word.timed] or [(cue.start, cue.end)]
    clocks = Speech(record, without_holes=True), with_holes
    return max(clocks, key=lambda speech: round(sum(speech.spoken_in(*span) for span in spans), 3))


def _unheard_voices(cues: list[Cue], speech: Speech) -> set[str]:
    """Those whom the transcript names, and who speak mostly while the record has nobody, as on a call."""
    balance: defaultdict[str, float] = defaultdict(float)
    for cue in cues:
        if cue.voice:
            balance[cue.voice] += 2 * speech.spoken_in(cue.start, cue.end) - (cue.end - cue.start)
    return {voice for voice, seconds in balance.items() if seconds < 0}
