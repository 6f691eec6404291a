"""SRT and WebVTT."""

import html
import re
from collections.abc import Iterable

from pysubs2 import SSAEvent, SSAFile

from talkstick.errors import FileError
from talkstick.formats.transcripts.model import Segment

# pysubs2 holds text as SubStation does, where a backslash is markup. It is handed this in its place.
_BACKSLASH = "\0"
_NO_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_MARKUP = re.compile(
    r"</?(?:[ibusc]|v|font|lang|ruby|rt)(?:[\s.][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)


def read(text: str) -> tuple[list[Segment], bool]:
    """The cues without their styling, and whether they were WebVTT."""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\\", _BACKSLASH).strip()
    vtt = text.startswith("WEBVTT")
    cues: list[SSAEvent] = []
    # Given the whole, pysubs2 takes notes and cues' names for speech. It also drops a last line that is a
    # number, as the next cue's, so each block gets one to drop.
    for block in re.split(r"\n\s*\n", text) if text else ():
        found = SSAFile.from_string(f"{block}\n\n0", "vtt" if vtt else "srt", keep_html_tags=True).events
        if vtt and _NO_CUE.match(block) and not (found and block.startswith("WEBVTT")):
            continue
        if len(found) != sum("-->" in line and ":" in line for line in block.split("\n")):
            example = "00:01:02.500 --> 00:01:04.000".replace(".", "." if vtt else ",")
            raise FileError(f"the cue {block[:60]!r} needs one line of times, such as {example}")
        if cues and not found:  # an empty line inside a cue
            cues[-1].text += f" {block}"
        cues += found
    if not cues and not vtt:
        raise FileError("is neither JSON, SRT nor WebVTT: it has no times")
    return [_segment(cue, vtt) for cue in cues], vtt


def _segment(cue: SSAEvent, vtt: bool) -> Segment:
    text = _MARKUP.sub("", cue.text.replace(r"\N", " ").replace(_BACKSLASH, "\\"))
    text = " ".join((html.unescape(text) if vtt else text).split())
    return Segment.of(cue.start / 1000, max(cue.start, cue.end) / 1000, text)


def write(lines: Iterable[tuple[float, float, str, str]], *, vtt: bool) -> str:
    """Each line is a start, an end, who speaks, and what they say without a line break."""
    file = SSAFile()
    for start, end, who, said in lines:
        if vtt:
            text = f"<v {html.escape(who, quote=False)}>{html.escape(said, quote=False)}"
        else:  # SRT has no escapes, so what would be markup gets a sign that looks alike.
            text = re.sub(r"<(?=/?[A-Za-z])", "\u2039", f"{who}: {said}".replace("-->", "\u2192"))
            text = text.replace("{\\", "\uff5b\\")
        text = text.replace("\\", _BACKSLASH)
        file.append(SSAEvent(start=round(1000 * start), end=round(1000 * end), text=text))
    return file.to_string("vtt" if vtt else "srt", keep_ssa_tags=True).replace(_BACKSLASH, "\\")
