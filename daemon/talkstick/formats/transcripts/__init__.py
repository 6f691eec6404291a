"""Puts the speakers of a meeting's record on a transcript of it."""

from enum import StrEnum


class Format(StrEnum):
    """What can be written, by file extension. All but text can be read."""

    JSON = "json"
    SRT = "srt"
    VTT = "vtt"
    TEXT = "txt"
