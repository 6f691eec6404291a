"""What `--speakers` does when it is given the true number: to the count, and to the final timeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from bench.accuracy.replay import features_once
from bench.corpus import Recording
from bench.measures.accuracy import Tally, der, share, speaker_count
from bench.measures.starts import from_each_start
from bench.measures.timelines import Reference
from bench.report import Report, percent, track
from bench.systems import System
from talkstick.engine.interface import Floats

# A run is worse if its DER rises by more than this, which is a tick in a short clip.
_WORSE = 0.003


@dataclass(frozen=True)
class Comparison(Tally):
    """Counts of runs, and then seconds."""

    runs: int = 0
    exact: int = 0
    worse: int = 0
    wrong_without: float = 0.0
    wrong_with: float = 0.0
    speech: float = 0.0


def measure(
    sets: Mapping[str, Sequence[Recording]],
    systems: Sequence[System],
    report: Report,
    *,
    starts: int,
    seconds: float | None,
) -> None:
    found: dict[tuple[str, str, str], Comparison] = {}
    for name, recording in track([(key, each) for key in sets for each in sets[key]], "Known number"):
        for system, run in product(systems, from_each_start(*recording.read(seconds), starts)):
            comparison = _compare(system, *run)
            for key in (name, system.name, "all"), (name, system.name, recording.audio.stem):
                found[key] = found.get(key, Comparison()) + comparison
    report.data["results"] = {"/".join(key): each for key, each in found.items()}
    report.table(
        "The true number of speakers, given as --speakers",
        ["Set", "System", "Recording", "Runs", "With that number", "Worse", "Final DER without", "With"],
        (
            [
                *key,
                each.runs,
                each.exact,
                each.worse,
                percent(share(each.wrong_without, each.speech)),
                percent(share(each.wrong_with, each.speech)),
            ]
            for key, each in found.items()
        ),
    )


def _compare(system: System, sound: Floats, reference: Reference) -> Comparison:
    with features_once():
        free = system.hear([sound]).events
        _, people = speaker_count(free, reference)
        told = system.hear([sound], speakers=people).events
    before, after = (der(each, reference, None) for each in (free, told))
    return Comparison(
        runs=1,
        exact=speaker_count(told, reference)[0] == people,
        worse=after.rate > before.rate + _WORSE,
        wrong_without=before.rate * before.total,
        wrong_with=after.rate * after.total,
        speech=before.total,
    )
