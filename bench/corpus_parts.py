"""The parts that share a corpus and its options: accuracy, names, microphones, delivery and cost."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Annotated, TypeVar

import typer

import talkstick
from bench.accuracy import ablation, calibration, diarization, field, known_number, names
from bench.corpus import Recording, find_sets, fits, select
from bench.measures.starts import STARTS
from bench.microphones import echo, hybrid, place
from bench.records import transcripts
from bench.report import RESULTS_FOLDER, Report
from bench.simulation import meetings
from bench.simulation.enrolments import Trials
from bench.speed import cost, delivery, kernels
from bench.systems import Configuration, System, available, open_systems
from talkstick import settings
from talkstick.cli.common import check_models_flag, printable
from talkstick.engine.interface import Method
from talkstick.errors import FileError, SettingsError

DEMO_FOLDER = Path(talkstick.__file__).parent / "demo"
# The broadcasts, which stand in for Kwon and Narayanan's second test.
BROADCASTS = "real/vox-*"

T = TypeVar("T")

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class Part(StrEnum):
    ACCURACY = "accuracy"
    CALIBRATION = "calibration"
    FIELD = "field"
    NAMES = "names"
    ARRAYS = "arrays"
    HYBRID = "hybrid"
    ECHO = "echo"
    ABLATION = "ablation"
    SPEAKERS = "speakers"
    TRANSCRIPTS = "transcripts"
    DELIVERY = "delivery"
    COST = "cost"
    CHANNEL_COST = "channel-cost"
    KERNELS = "kernels"
    SIMULATE = "simulate"


# The folders of the corpus from which a part makes its own recordings.
MATERIAL = {
    Part.CALIBRATION: ("crowd", *calibration.REAL_SETS),
    Part.FIELD: ("rooms", "voices", "nonspeech", "dry", "responses", "crowd"),
    Part.NAMES: ("rooms", "voices", "crowd"),
    Part.ARRAYS: ("rooms", "dry", "responses"),
    Part.HYBRID: ("rooms", "dry"),
    Part.ECHO: ("rooms", "dry"),
    Part.CHANNEL_COST: ("rooms", "dry"),
    Part.SIMULATE: ("voices",),
}
BY_NAME_ONLY = (Part.CALIBRATION, Part.ABLATION, Part.SPEAKERS, Part.SIMULATE)


@dataclass
class Session:
    """The options of one command, and a method for each part."""

    corpus: Path
    all_systems: list[System]
    out: Path
    only: list[str]
    subsets: list[str]
    seconds: float | None
    baselines_asked: bool
    cache: bool
    plots: bool
    seed: int
    swap: bool
    starts: int
    rules: list[str]

    def accuracy(self) -> None:
        systems = self._for_accuracy(self.all_systems)
        report = Report(Part.ACCURACY, self.out)
        diarization.measure(
            self._sets,
            systems,
            report,
            subsets=self.subsets,
            seconds=self.seconds,
            starts=self.starts,
            plot=self.plots,
        )

    def calibration(self) -> None:
        calibration.measure(self.corpus, self._own, Report(Part.CALIBRATION, self.out), starts=self.starts)

    def field(self) -> None:
        rows = self._chosen({f"field/{row.name}": row for row in field.ROWS})
        field.measure(self.corpus, rows, self._own, Report(Part.FIELD, self.out), starts=self.starts)

    def names(self) -> None:
        trials = Trials(self.corpus, self.seconds or names.MEETING_SECONDS, swap=self.swap)
        usual = (name for name in trials.makers if self.only or not name.startswith("calls/"))
        names.measure(
            trials,
            self._chosen({name: name for name in usual}),
            self._own,
            Report(Part.NAMES, self.out),
            starts=self.starts,
        )

    def arrays(self) -> None:
        scenes, report = self._chosen(place.PLACE_SCENES), Report(Part.ARRAYS, self.out)
        place.measure(
            self.corpus, scenes, self._own, report, seed=self.seed, seconds=self.seconds, starts=self.starts
        )

    def hybrid(self) -> None:
        scenes, report = self._chosen(hybrid.HYBRID_SCENES), Report(Part.HYBRID, self.out)
        hybrid.measure(
            self.corpus, scenes, self._own, report, seed=self.seed, seconds=self.seconds, starts=self.starts
        )

    def echo(self) -> None:
        echo.measure(self.corpus, self._own, Report(Part.ECHO, self.out), seed=self.seed)

    def ablation(self) -> None:
        ablation.measure(
            self._sets,
            self._own,
            Report(Part.ABLATION, self.out),
            starts=self.starts,
            seconds=self.seconds,
            rules=self.rules,
        )

    def speakers(self) -> None:
        report = Report(Part.SPEAKERS, self.out)
        known_number.measure(self._sets, self._own, report, starts=self.starts, seconds=self.seconds)

    def transcripts(self) -> None:
        judged = transcripts.JUDGED_SET
        sets = {judged: self._sets[judged]} if judged in self._sets and not self.only else self._sets
        transcripts.measure(sets, self._own, Report(Part.TRANSCRIPTS, self.out), seconds=self.seconds)

    def channel_cost(self) -> None:
        report = Report(Part.CHANNEL_COST, self.out)
        place.measure_cost(self.corpus, self._timed, report, seed=self.seed, seconds=self.seconds)

    def delivery(self) -> None:
        report = Report(Part.DELIVERY, self.out)
        delivery.measure(self._liveliest, self._timed, report, seconds=self.seconds, plot=self.plots)

    def cost(self) -> None:
        report = Report(Part.COST, self.out)
        cost.measure(self._liveliest, self._timed, report, seconds=self.seconds)
        if (self.corpus / "voices").is_dir():
            cost.measure_crowd(self.corpus / "voices", self._timed, report, seconds=self.seconds)

    def kernels(self) -> None:
        kernels.measure(Report(Part.KERNELS, self.out))

    def simulate(self) -> None:
        meetings.write_corpus(self.corpus / "voices", self.out / "simulated", self.seed)

    @cached_property
    def _sets(self) -> dict[str, list[Recording]]:
        return select(find_sets(self.corpus), self.only or ["*"])

    @property
    def _liveliest(self) -> Path:
        return max(
            (each for files in self._sets.values() for each in files), key=lambda r: len(r.turns)
        ).audio

    @cached_property
    def _own(self) -> list[System]:
        if own := [system for system in self.all_systems if system.method is Method.DEFAULT]:
            return self._for_accuracy(own)
        raise SettingsError("only accuracy, delivery and cost can be measured for the baselines")

    @property
    def _timed(self) -> list[System]:
        """The baselines are timed only if they are asked for, and TNO's is offline."""
        methods = {Method.DEFAULT, Method.KWON} if self.baselines_asked else {Method.DEFAULT}
        if live := [system for system in self.all_systems if system.method in methods]:
            return live
        raise SettingsError("tno is offline: only accuracy can be measured for it")

    def _for_accuracy(self, systems: Iterable[System]) -> list[System]:
        return [replace(system, cached=True) if self.cache else system for system in systems]

    def _chosen(self, items: Mapping[str, T]) -> list[T]:
        """Those of `items`, which go by SET/FILE, that --only names."""
        patterns = self.only or ["*"]
        if chosen := [item for key, item in items.items() if any(fits(key, p) for p in patterns)]:
            return chosen
        raise FileError(f"--only fits none of {', '.join(items)}")


@app.command()
def bench(
    parts: Annotated[
        list[Part] | None,
        typer.Argument(help=f"By default, all but {', '.join(BY_NAME_ONLY)}."),
    ] = None,
    corpus: Annotated[
        Path | None,
        typer.Option(metavar="DIR", envvar="TALKSTICK_CORPUS", help="Audio with RTTM, or folders of that."),
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="SET/FILE", help="Only these recordings, as in 'real/ami-*'.")
    ] = None,
    seconds: Annotated[
        float | None, typer.Option(min=1, help="Only this much of each recording, for a quick look.")
    ] = None,
    subset: Annotated[
        list[str] | None,
        typer.Option(metavar="SET/FILE", help=f"Also pool these by themselves; by default '{BROADCASTS}'."),
    ] = None,
    method: Annotated[list[Method] | None, typer.Option(help="By default, all three.")] = None,
    configuration: Annotated[
        list[Configuration] | None,
        typer.Option(
            help="The default method's models; by default built-in, and networks if both are there."
        ),
    ] = None,
    models: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, the daemon's.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For Markdown, JSON and plots.")] = RESULTS_FOLDER,
    plots: bool = True,
    cache: Annotated[
        bool,
        typer.Option(
            "--cache", help="Keep the networks' outputs, voice embeddings too, on disk. Never used for cost."
        ),
    ] = False,
    seed: Annotated[
        int, typer.Option(min=0, help="Of rooms and seating. The defaults were chosen on 1.")
    ] = 2,
    swap: Annotated[
        bool, typer.Option("--swap", help="For names: enrol the other half of each meeting.")
    ] = False,
    starts: Annotated[
        int,
        typer.Option(min=1, max=STARTS, help="How many starts, 0.2 s apart, an accuracy figure averages."),
    ] = STARTS,
    rule: Annotated[
        list[str] | None, typer.Option(help="For ablation: only the rules with these words.")
    ] = None,
) -> None:
    """Measure Talkstick. Options that name recordings, methods or configurations may be repeated."""
    if corpus is None:
        _note("no --corpus: measuring the synthetic demo, which says nothing of accuracy on people")
        corpus = DEMO_FOLDER
    parts = _possible(parts, corpus, selection=bool(only or method))
    check_models_flag(models)
    folder = settings.load(models=models).models
    configurations = configuration or available(folder, [Configuration.BUILT_IN, Configuration.NETWORKS])
    if configurations == [Configuration.BUILT_IN] and not configuration:
        _note(f"{folder} lacks a network: measuring the built-in models only; see `talkstick models fetch`")
    with open_systems(folder, method or [Method.KWON, Method.TNO, Method.DEFAULT], configurations) as systems:
        session = Session(
            corpus=corpus,
            all_systems=systems,
            out=out,
            only=only or [],
            subsets=subset or [BROADCASTS],
            seconds=seconds,
            baselines_asked=bool(method),
            cache=cache,
            plots=plots,
            seed=seed,
            swap=swap,
            starts=starts,
            rules=rule or [],
        )
        for part in parts:
            getattr(session, part.name.lower())()
    _note(f"the results are in {out}")


def _possible(asked: Sequence[Part] | None, corpus: Path, *, selection: bool) -> list[Part]:
    """A part that lacks its material is refused if it was asked for, and otherwise left out."""
    parts = []
    for part in dict.fromkeys(asked or [each for each in Part if each not in BY_NAME_ONLY]):
        lacking = ", ".join(f"{name}/" for name in MATERIAL.get(part, ()) if not (corpus / name).is_dir())
        if lacking and asked:
            raise FileError(f"{part} needs a --corpus with {lacking}, which {corpus} lacks")
        if lacking:
            _note(f"{part} is left out: the corpus has no {lacking}")
        elif selection and part in (*MATERIAL, Part.TRANSCRIPTS) and not asked:
            _note(f"{part} is left out: with --only or --method, ask for it by name")
        else:
            parts.append(part)
    return parts


def _note(message: str) -> None:
    print(f"bench: {printable(message)}", file=sys.stderr)
