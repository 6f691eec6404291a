"""Reads SRT and WebVTT, also as Teams and Windows programs bend them."""

import html
import re
from collections.abc import Iterator

from talkstick.errors import FileError
from talkstick.formats.transcripts.model import LATEST_SECONDS, MOST_CUES, Cue

_TIME = r"(?:\d{1,4}:\d\d?:\d\d?(?:[.,]\d{1,9})?|\d{1,4}:\d\d?[.,]\d{1,9})"
_ARROW = r"[ \t]{0,9}(?:[-\u2013\u2014]{1,3} ?>|\u2192)[ \t]{0,9}"
_TIMES = re.compile(rf"^[ \t\ufeff]{{0,99}}({_TIME}){_ARROW}({_TIME})(?:[ \t].*)?$", re.MULTILINE)
_BROKEN_TIMES = re.compile(rf"\d:\d\d[:.,]\d[\d:.,;]{{0,15}}{_ARROW}|-->[ \t]{{0,9}}\d{{1,4}}:\d\d[:.,]\d")
_NO_CUE = re.compile(r"\ufeff?(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?[ \t]([^<>]*)>")
# Only what is a tag in full: in "a <b and c> d" the signs are speech.
_MARKUP = re.compile(
    r"</?(?:[ibusc]|v|font|lang|ruby|rt)(?:\.[\w.-]*)?>|<font [^<>=]*=[^<>]*>|<lang [\w-]+>"
    rf"|<{_TIME}>|\{{\\[^{{}}]*\}}",
    re.IGNORECASE,
)


def read(text: str) -> tuple[list[Cue], bool]:
    """The cues without their styling, and whether they were WebVTT."""
    # A program that adds carriage returns to a file that has them leaves two.
    text = re.sub(r"\r{1,3}\n|\r", "\n", text).strip()
    vtt = text.startswith("WEBVTT")
    cues: list[Cue] = []
    for start, end, body in _bodies(text, vtt):
        if len(cues) == MOST_CUES:
            raise FileError(f"has more than {MOST_CUES:,} cues")
        voices = {" ".join(html.unescape(name).split()) for name in _VOICE.findall(body)} if vtt else set()
        body = _MARKUP.sub("", _VOICE.sub("", body) if vtt else body)
        said = " ".join((html.unescape(body) if vtt else body).split())
        # whisper.cpp starts a cue with a space, unless it starts inside a word.
        space = " " if said and body.startswith(" ") else ""
        cues.append(Cue(start, end, space + said, voice=voices.pop() if len(voices) == 1 else None))
    if not cues and not vtt:
        raise FileError("is neither JSON, SRT nor WebVTT: it has no times")
    return cues, vtt


def _bodies(text: str, vtt: bool) -> Iterator[tuple[float, float, str]]:
    """Each cue's times and text."""
    lines_of_times = _TIMES.finditer(text)
    times = next(lines_of_times, None)
    heading = _checked(text[: times.start() if times else None], vtt)
    numbered = heading.strip().rpartition("\n")[2].isdigit()
    # Teams writes each field as a plain number, so its 0:0:4.50 is 4 s and 50 ms.
    unpadded = any(re.search(r":\d(?!\d)", each[1] + " " + each[2]) for each in _TIMES.finditer(text))
    while times:
        following = next(lines_of_times, None)
        body = _checked(text[times.end() : following.start() if following else None], vtt)
        if vtt:
            first, *others = re.split(r"\n[ \t]*\n", body)
            if following and others and others[-1].strip("\n").count("\n") == 0 and not body.endswith("\n\n"):
                others.pop()  # the next cue's name
            body = "\n".join([first, *(block for block in others if not _NO_CUE.match(block.lstrip("\n")))])
        elif following and numbered:
            rest, _, last = body.rstrip().rpartition("\n")
            body = rest if last.strip(" \t\ufeff").isdigit() else body
        yield _seconds(times[1], unpadded), _seconds(times[2], unpadded), body.strip("\n")
        times = following


def _checked(text: str, vtt: bool) -> str:
    """Text between lines of times must not hold a faulty one, whose words would go to the cue before."""
    if found := _BROKEN_TIMES.search(text):
        line = text[text.rfind("\n", 0, found.start()) + 1 :][:60].partition("\n")[0]
        example = "00:01:02.500 --> 00:01:04.000".replace(".", "." if vtt else ",")
        raise FileError(f"the line {line!r} is not a cue's times, such as {example}")
    return text


def _seconds(time: str, unpadded: bool) -> float:
    whole, _, fraction = time.replace(",", ".").partition(".")
    seconds: int = sum(int(part) * 60**place for place, part in enumerate(reversed(whole.split(":"))))
    if seconds >= LATEST_SECONDS:
        raise FileError(f"{time} is not a time under 100 hours")
    return float(f"{seconds}.{fraction.zfill(3) if unpadded else fraction}")
