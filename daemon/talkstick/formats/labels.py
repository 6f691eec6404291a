"""How speakers and times are shown to a reader."""

from collections import Counter

from talkstick_protocol import UNKNOWN, Record


class Labels(dict[str, str]):
    """A label for each id: the name, or "Speaker 2". No two people share one."""

    def __init__(self, record: Record) -> None:
        super().__init__({entry.speaker: entry.name or self[entry.speaker] for entry in record.roster})
        bearers = Counter(self.values())
        for entry in record.roster:
            if entry.name and bearers[entry.name] > 1:
                self[entry.speaker] = f"{entry.name} ({entry.speaker})"

    def __missing__(self, speaker: str) -> str:
        return "Unknown" if speaker == UNKNOWN else f"Speaker {speaker}"


def names(record: Record) -> dict[str, str]:
    """Of those who have one."""
    return {entry.speaker: entry.name for entry in record.roster if entry.name}


def clock(seconds: float) -> str:
    """As in 1:02:03, rounded down."""
    minutes, rest = divmod(max(0, int(seconds)), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"


def timestamp(seconds: float, point: str = ".") -> str:
    """As in 01:02:03.500, which subtitles have."""
    minutes, milliseconds = divmod(max(0, round(seconds * 1000)), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds // 1000:02}{point}{milliseconds % 1000:03}"
