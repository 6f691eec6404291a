"""Puts the speakers of a meeting's record on a transcript of it."""

from enum import StrEnum


class Format(StrEnum):
    """What can be written, by file extension. JSON, SRT and WebVTT can be read too."""

    MARKDOWN = "md"
    TEXT = "txt"
    SRT = "srt"
    VTT = "vtt"
    JSON = "json"
