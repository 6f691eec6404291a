"""The methods' names. They stand alone, so that reading the settings does not load NumPy."""

from enum import StrEnum


class Method(StrEnum):
    """The ways to diarize: Talkstick's own, and the two published baselines."""

    DEFAULT = "default"
    KWON = "kwon"
    TNO = "tno"
