"""cpWER: each speaker's words joined, and speakers mapped for the fewest errors."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jiwer
import numpy as np
from scipy.optimize import linear_sum_assignment

FILLERS = frozenset(("uh", "um", "er", "erm", "ah", "eh", "hm", "hmm", "mm", "mhm", "huh"))


class Said(NamedTuple):
    start: float
    end: float
    speaker: str
    text: str


@dataclass(frozen=True)
class Errors:
    errors: int = 0
    words: int = 0

    def __add__(self, other: "Errors") -> "Errors":
        return Errors(self.errors + other.errors, self.words + other.words)

    @property
    def percent(self) -> float:
        return 100 * self.errors / self.words if self.words else float("nan")


def read_stm(path: Path) -> list[Said]:
    rows = (line.split(maxsplit=5) for line in path.read_text().splitlines() if not line.startswith(";;"))
    return sorted(Said(float(row[3]), float(row[4]), row[2], row[5]) for row in rows if len(row) == 6)


def normalised(text: str) -> list[str]:
    """Lower case, without punctuation and fillers."""
    words = re.findall(r"\w+(?:'\w+)*", text.lower().replace("\u2019", "'"))
    return [word for word in words if word not in FILLERS]


def cpwer(reference: Iterable[Said], heard: Iterable[Said]) -> Errors:
    true, found = _by_speaker(reference), _by_speaker(heard)
    size = max(len(true), len(found))
    true, found = (each + [[]] * (size - len(each)) for each in (true, found))
    distances = np.array([[_distance(a, b) for b in found] for a in true], int).reshape(size, size)
    return Errors(int(distances[linear_sum_assignment(distances)].sum()), sum(map(len, true)))


def _by_speaker(lines: Iterable[Said]) -> list[list[str]]:
    words: defaultdict[str, list[str]] = defaultdict(list)
    for line in sorted(lines, key=lambda line: line.start):
        words[line.speaker] += normalised(line.text)
    return list(words.values())


def _distance(true: list[str], found: list[str]) -> int:
    if not true or not found:
        return len(true) + len(found)
    counts = jiwer.process_words(" ".join(true), " ".join(found))
    return int(counts.substitutions + counts.deletions + counts.insertions)
