"""What each hand-set rule for several microphones or for echo is worth: the scenes with it switched off."""

from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Annotated

import typer

from bench.accuracy import tables
from bench.accuracy.ablation import NOTHING, Settings, switched
from bench.accuracy.diarization import score_starts
from bench.corpus import fits
from bench.measures.score import mean_of_starts
from bench.measures.starts import STARTS, from_each_start
from bench.microphones.hybrid import hear
from bench.report import RESULTS_FOLDER, Report, track
from bench.simulation.arrays import SCENES
from bench.simulation.rendered import read_scene
from bench.systems import Configuration, open_systems
from talkstick.engine.interface import Method

PLACE_RULES: dict[str, Settings] = {
    NOTHING: {},
    "beamforming": {"frontend.alignment.CLEAR_PEAK": inf},
    "place in the clustering": {"clustering.reviewer.place_ratios": lambda _: (1.0, 1.0)},
    "place in the tracker": {"tracking.seats.PLACE_NATS": 0.0},
    "a second speaker needs another place": {"tracking.seats.SEPARABLE_COSINE": inf},
    "less is enough in the network's overlap": {"tracking.seats.SECOND_SHARE_IN_OVERLAP": 0.32},
    "a masked second speaker goes on": {"tracking.seats.MASKED_TICKS": 0},
}
ECHO_RULES: dict[str, Settings] = {
    NOTHING: {},
    "echo by correlation": {"frontend.echo.ECHO_CORRELATION": inf},
    "echo near the noise floor": {"frontend.echo.RESIDUAL_POWER_RATIO": 0.0},
    "untouched ticks bypass the canceller": {"frontend.echo.UNTOUCHED_POWER_RATIO": inf},
}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    corpus: Annotated[Path, typer.Option(envvar="TALKSTICK_CORPUS")],
    models: Annotated[Path | None, typer.Option(help="A folder with both networks; else built-in.")] = None,
    only: Annotated[str, typer.Option(help="A pattern for the scenes, such as 'hybrid'.")] = "*",
    seed: int = 0,
    seconds: Annotated[float | None, typer.Option(help="Hear only so much of each scene.")] = None,
    starts: Annotated[int, typer.Option(min=1, max=STARTS)] = STARTS,
    out: Path = RESULTS_FOLDER,
) -> None:
    """Measure each scene without each rule that acts on it."""
    configuration, scores = Configuration.NETWORKS if models else Configuration.BUILT_IN, {}
    with open_systems(models or out, [Method.DEFAULT], [configuration]) as [fresh]:
        system = replace(fresh, cached=True)
        for scene in track([scene for scene in SCENES if fits(scene.name, only)], "Rules"):
            sound, reference = read_scene(corpus, scene, seed, seconds)
            for rule, settings in (PLACE_RULES if scene.echo_db is None else ECHO_RULES).items():
                with switched(settings):
                    if scene.echo_db is None:
                        scores[scene.name, rule] = score_starts(system, sound, reference, starts)
                    else:
                        runs = from_each_start(sound, reference, starts)
                        scores[scene.name, rule] = mean_of_starts([hear(system, *run).score for run in runs])
    tables.side_by_side(Report("microphone-rules", out), f"Seed {seed}", ["Scene", "Without"], scores)
