"""The accuracy tables."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from bench.measures.accuracy import Errors, share
from bench.measures.live import percentiles
from bench.measures.score import REPORTED_DELAYS, Score, delay_name
from bench.report import Report, number, percent

Key = tuple[str, str]  # The set and the system.
K = TypeVar("K", bound=tuple[str, ...])

DELAYS = [delay_name(delay) for delay in REPORTED_DELAYS]
ERROR_LENGTHS_SECONDS = (0.5, 1, 2, 4, 8)
SPREAD = "median / p90 / p99 / max"


def spread(values: Mapping[str, float], digits: int) -> str:
    return " / ".join(number(value, digits) for value in values.values())


def summary(score: Score) -> dict[str, object]:
    """The rates of a pooled score, for JSON."""
    return {
        "strict_der": {delay: errors.rate for delay, errors in score.strict.items()},
        "lenient_der": {delay: errors.rate for delay, errors in score.lenient.items()},
        "speech_detection_error": score.speech.rate,
        "change_precision": score.changes.precision,
        "change_recall": score.changes.recall,
        "right_counts": _right_counts(score),
        "speakers": _speakers(score),
        "ghosts": score.ghosts,
        "indexing_error": score.indexing.rate,
        "time_to_label": percentiles(score.times_to_label),
        "time_to_floor": percentiles(score.times_to_floor),
        "talkers": score.talkers,
        "flicker": score.flicker.ratio,
        "calibration_error": score.calibration.error,
        "calibration_skill": score.calibration.skill,
    }


def headline(report: Report, pooled: Mapping[Key, Score]) -> None:
    """The systems side by side."""
    sets, systems = (list(dict.fromkeys(names)) for names in zip(*pooled, strict=True))

    def cell(score: Score) -> str:
        return " / ".join(percent(score.strict[delay].rate) for delay in DELAYS)

    report.table(
        f"Strict DER in %, at {' / '.join(DELAYS)}",
        ["Set", *systems],
        ([name, *(cell(pooled[name, system]) for system in systems)] for name in sets),
    )


def by_file(report: Report, scores: Mapping[tuple[str, str, str], Score]) -> None:
    report.table(
        "Each file: strict DER in % (missed + false alarm + confusion)",
        ["Set", "System", "File", "1 s", "Final", "Indexing error, %", "Ids / people", "Ghosts"],
        (
            [
                *key,
                with_parts(score.strict["1 s"]),
                with_parts(score.strict["final"]),
                percent(score.indexing.rate),
                "{:.3g} / {:.3g}".format(*score.counts[0]),
                f"{score.ghosts:.3g}",
            ]
            for key, score in sorted(scores.items())
        ),
    )


def side_by_side(
    report: Report,
    title: str,
    keys: Sequence[str],
    scores: Mapping[K, Score],
    more: Mapping[str, Callable[[K], str]] | None = None,
) -> None:
    """The main measures in one table, for the same recordings heard in several ways."""
    more = more or {}
    report.table(
        f"{title}: strict DER in % (missed + false alarm + confusion)",
        [*keys, *DELAYS, "Time to label, s: median / p90", "Flicker", "Ids / people", "Ghosts", *more],
        (
            [
                *key,
                *(with_parts(score.strict[delay]) for delay in DELAYS),
                " / ".join(number(percentiles(score.times_to_label)[rank], 2) for rank in ("median", "p90")),
                number(score.flicker.ratio, 2),
                "{:.3g} / {:.3g}".format(*_speakers(score)),
                f"{score.ghosts:.3g}",
                *(cell(key) for cell in more.values()),
            ]
            for key, score in scores.items()
        ),
    )


def by_set(report: Report, pooled: Mapping[Key, Score]) -> None:
    def table(title: str, columns: Mapping[str, Callable[[Score], object]]) -> None:
        rows = ([*key, *(cell(score) for cell in columns.values())] for key, score in pooled.items())
        report.table(title, ["Set", "System", *columns], rows)

    def der(kind: str, delay: str) -> Callable[[Score], str]:
        return lambda score: with_parts(getattr(score, kind)[delay])

    def shorter(limit: float) -> Callable[[Score], str]:
        return lambda s: percent(
            share(sum(n <= limit for n in s.indexing.lengths), len(s.indexing.lengths)), 0
        )

    for kind in "strict", "lenient":
        title = f"{kind.title()} DER in % (missed + false alarm + confusion)"
        table(title, {delay: der(kind, delay) for delay in DELAYS})
    table(
        "Speech, changes and speaker count",
        {
            "Speech detection error, %": lambda s: percent(s.speech.rate),
            "Change precision, %": lambda s: percent(s.changes.precision),
            "Change recall, %": lambda s: percent(s.changes.recall),
            "Count right": lambda s: f"{_right_counts(s)} of {len(s.counts)}",
            "Ids / people": lambda s: "{:.3g} / {:.3g}".format(*_speakers(s)),
            "Ghosts": lambda s: f"{s.ghosts:.3g}",
            "People without an id": lambda s: f"{round(without_id(s), 2):zg}",
            "With an id / people who say 3 s": lambda s: f"{s.talkers.with_id:.3g} / {s.talkers.present:.3g}",
        },
    )
    table(
        "Indexing error, and the share of contiguous errors up to each length, in %",
        {"Indexing error": lambda s: percent(s.indexing.rate, 2)}
        | {f"{limit:g} s": shorter(limit) for limit in ERROR_LENGTHS_SECONDS},
    )
    table(
        "Time to label, time to floor and flicker",
        {
            "Turns timed": lambda s: len(s.times_to_label),
            f"Seconds: {SPREAD}": lambda s: spread(percentiles(s.times_to_label), 2),
            "To floor, the same": lambda s: spread(percentiles(s.times_to_floor), 2),
            "Flicker": lambda s: number(s.flicker.ratio, 2),
        },
    )
    table(
        "Confidence",
        {
            "Said: right, in % (labels)": lambda s: "; ".join(
                f"{percent(said, 0)}: {percent(right, 0)} ({count})"
                for count, said, right in s.calibration.bins()
            ),
            "Calibration error": lambda s: number(s.calibration.error, 2),
            "Skill": lambda s: number(s.calibration.skill, 2),
            "Calibrated": lambda s: "yes" if s.calibration.calibrated else "no",
        },
    )


def published(report: Report) -> None:
    report.table(
        "The papers' own figures, on other corpora",
        ["System", "Corpus", "Measure", "%", "Contiguous errors up to 0.5 / 1 / 2 / 4 / 8 s, %"],
        [
            ["kwon", "NIST 1999 telephone speech", "Indexing error", "3.47", "59 / 94 / 100 / 100 / 100"],
            ["kwon", "HUB-4 1999 broadcast news", "Indexing error", "15.74", "36 / 42 / 48 / 67 / 81"],
            ["tno", "NIST RT05s meetings", "Lenient DER", "35.1", "-"],
            ["tno", "NIST RT05s meetings", "Speech detection error", "5.0", "-"],
        ],
    )


def without_id(score: Score) -> float:
    found, present = _speakers(score)
    return present - (found - score.ghosts)


def _speakers(score: Score) -> tuple[float, float]:
    return sum(found for found, _ in score.counts), sum(present for _, present in score.counts)


def _right_counts(score: Score) -> int:
    return sum(round(found) == round(present) for found, present in score.counts)


def with_parts(errors: Errors) -> str:
    parts = (share(part, errors.total) for part in (errors.missed, errors.false_alarm, errors.confusion))
    return f"{percent(errors.rate)} ({' + '.join(map(percent, parts))})"
