"""The benchmark's pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from bench.measures.accuracy import HEADLINE_DELAY_SECONDS, people
from bench.measures.score import Score, delay_name
from bench.measures.timelines import Output, Reference, hypothesis

# File and speaker names are not formulas.
matplotlib.rcParams["text.parse_math"] = False


def timeline(path: Path, reference: Reference, systems: Mapping[str, Output]) -> None:
    """The reference over each system's output, a lane for each person. Ids that fit nobody are black."""
    persons = list(dict.fromkeys(turn.speaker for turn in reference.turns))
    panels = [("reference", reference.annotation, {person: person for person in persons})]
    for name, output in systems.items():
        for delay in HEADLINE_DELAY_SECONDS, None:
            heard = hypothesis(output, reference.seconds, delay)
            panels.append((f"{name}, {delay_name(delay)}", heard, people(output, reference, delay)))
    height = 0.6 + len(panels) * (0.45 + 0.13 * min(len(persons), 20))
    figure = Figure((14, height), layout="constrained")
    all_axes = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, (title, annotation, person) in zip(all_axes, panels, strict=True):
        for speaker in annotation.labels():
            lane = persons.index(person[speaker]) if speaker in person else len(persons)
            bars = [(span.start, span.duration) for span in annotation.label_timeline(speaker)]
            axes.broken_barh(
                bars, (lane - 0.4, 0.8), color=f"C{lane}" if speaker in person else "black", lw=0
            )
        axes.set_yticks(range(len(persons) + 1), [*persons, "surplus"], fontsize=7)
        axes.set(xlim=(0, reference.seconds), ylim=(len(persons) + 0.5, -0.5))
        axes.set_title(title, loc="left", fontsize=9)
    all_axes[-1].set_xlabel("Seconds")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path)


def error_by_delay(path: Path, pooled: Mapping[tuple[str, str], Score]) -> None:
    sets = list(dict.fromkeys(name for name, _ in pooled))
    figure = Figure((4 * len(sets) + 1, 4), layout="constrained")
    for axes, name in zip(figure.subplots(1, len(sets), squeeze=False)[0], sets, strict=True):
        for (its_set, system), score in pooled.items():
            if its_set == name:
                axes.plot(
                    list(score.strict), [100 * e.rate for e in score.strict.values()], "o-", label=system
                )
        axes.set(title=name, xlabel="Delay", ylabel="Strict DER (%)", ylim=(0, None))
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(path)


def distribution(path: Path, series: Mapping[str, Sequence[float]], unit: str) -> None:
    """Cumulative shares. A curve stays below 100 % by its infinite values."""
    figure = Figure((9, 4.5), layout="constrained")
    axes = figure.subplots()
    for index, (name, values) in enumerate(series.items()):
        finite = np.sort([value for value in values if np.isfinite(value)])
        shares = 100 * np.arange(len(finite) + 1) / max(len(values), 1)
        style = ("-", "--", ":")[index // 10 % 3]
        axes.step([0, *finite], shares, style, where="post", label=f"{name} ({len(values)})")
    axes.set(xlabel=unit, ylabel="Share at or below (%)", xlim=(0, None), ylim=(0, 101))
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", fontsize=8)
    figure.savefig(path)
