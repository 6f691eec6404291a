"""Directions on simulated arrays: the error of the azimuths, and how soon they follow a change of seat."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from bench.figures import Figure, present
from bench.measures.accuracy import people, share
from bench.measures.live import percentiles
from bench.measures.timelines import Reference
from bench.microphones.place import PLACE_SCENES
from bench.report import RESULTS_FOLDER, Report, track
from bench.simulation import arrays
from bench.simulation.rendered import read_scene
from bench.systems import STEP_SAMPLES, Configuration, open_systems
from talkstick import Diarizer
from talkstick.engine.frontend.direction import degrees_apart
from talkstick.engine.frontend.features import TICKS_PER_SECOND
from talkstick.engine.interface import Floats, Method
from talkstick.formats.rttm import Turn
from talkstick.models.adapter import Models
from talkstick_protocol import SpeakerFloor

SCENES = [scene for scene in PLACE_SCENES.values() if scene.rig in ("puck", "ring", "bar")]
MOST_MEDIAN_DEGREES = 10.0
MOST_FOLLOWING_SECONDS = 2.0
# Someone has changed seats if they turn up this far from their last turn, and is followed once this near.
MOVED_DEGREES, FOLLOWED_DEGREES = 30.0, 15.0
SHORTEST_TURN_SECONDS = 2.0


@dataclass(frozen=True)
class Heard:
    """By true speaker: each floor's time and azimuth, and the roster's azimuths after each tick."""

    floors: list[tuple[float, str, float | None]]
    rosters: list[dict[str, float | None]]

    def error(self, at: float, who: str, true: float) -> float:
        """Of the roster. Someone without an id or an azimuth is infinitely wrong."""
        roster = self.rosters[min(int(at * TICKS_PER_SECOND), len(self.rosters) - 1)]
        return _error(roster.get(who), true)


def hear(models: Models, geometry: str, sound: Floats, reference: Reference) -> Heard:
    live = Diarizer(channels=sound.shape[1], models=models, geometry=geometry)
    events, rosters = [], []
    for first in range(0, len(sound), STEP_SAMPLES):
        events += live.feed(sound[first : first + STEP_SAMPLES])
        rosters.append(live.timeline.roster())
    who = people(events + live.finish(), reference)
    floors = (each for each in events if isinstance(each, SpeakerFloor))
    return Heard(
        [(each.at, who[each.speaker], each.azimuth) for each in floors if each.speaker in who],
        [{who[each.speaker]: each.azimuth for each in roster if each.speaker in who} for roster in rosters],
    )


def judge(heard: Heard, azimuths: Mapping[Turn, float], *, bounded: bool) -> Iterator[Figure]:
    """`azimuths` has the true degrees of each turn, in order."""
    long = {turn: true for turn, true in azimuths.items() if turn.end - turn.start >= SHORTEST_TURN_SECONDS}
    of_floors = []
    for at, who, azimuth in heard.floors:
        if begun := [true for turn, true in azimuths.items() if turn.speaker == who and turn.start <= at]:
            of_floors.append(_error(azimuth, begun[-1]))
    errors = {
        "speakers, after each turn": [heard.error(t.end, t.speaker, true) for t, true in long.items()],
        "floors": of_floors,
    }
    for name, each in errors.items():
        ranks = percentiles(each)
        yield Figure(
            f"{name}, median, °", ranks["median"], MOST_MEDIAN_DEGREES if bounded else None, digits=1
        )
        yield Figure(f"{name}, p90, °", ranks["p90"], digits=1)
    if waits := list(_following(heard, azimuths)):
        median = percentiles(waits)["median"]
        prompt = sum(wait <= MOST_FOLLOWING_SECONDS for wait in waits)
        yield Figure("changes of seat", len(waits))
        yield Figure("speech until it is followed, median, s", median, MOST_FOLLOWING_SECONDS, digits=1)
        yield Figure("followed within 2 s, %", 100 * share(prompt, len(waits)))


def _following(heard: Heard, azimuths: Mapping[Turn, float]) -> Iterator[float]:
    """For each long turn from a new place, the seconds until the roster has it; infinite if it never does."""
    before: dict[str, float] = {}
    for (start, end, who), true in azimuths.items():
        if end - start >= SHORTEST_TURN_SECONDS:
            if degrees_apart(before.get(who, true), true) > MOVED_DEGREES:
                waits = (tick / TICKS_PER_SECOND for tick in range(int((end - start) * TICKS_PER_SECOND) + 1))
                yield next(
                    (w for w in waits if heard.error(start + w, who, true) <= FOLLOWED_DEGREES), math.inf
                )
            before[who] = true


def _error(azimuth: float | None, true: float) -> float:
    return math.inf if azimuth is None else degrees_apart(azimuth, true)


def measure(
    corpus: Path, scenes: Sequence[arrays.Scene], models: Models, seed: int, seconds: float | None
) -> Iterator[Figure]:
    """The targets are for circles. The bar is a line, which cannot tell height from angle."""
    for scene in track(scenes, "Directions"):
        sound, reference = read_scene(corpus, scene, seed, seconds)
        true = arrays.true_azimuths(arrays.recording(corpus, scene, seed))
        turns = sorted(turn for turn in reference.turns if turn.end <= reference.seconds)
        azimuths = {turn: true[round(turn.start, 3), turn.speaker] for turn in turns}
        heard = hear(models, arrays.geometry(scene), sound, reference)
        for figure in judge(heard, azimuths, bounded=scene.rig != "bar"):
            yield replace(figure, name=f"{scene.name}: {figure.name}")


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(
    corpus: Annotated[Path, typer.Option(envvar="TALKSTICK_CORPUS")],
    models: Annotated[Path | None, typer.Option(help="A folder with both networks; else built-in.")] = None,
    seed: int = 0,
    seconds: Annotated[float | None, typer.Option(help="Hear only so much of each scene.")] = None,
    cache: Annotated[bool, typer.Option(help="Keep the networks' outputs between runs.")] = False,
    out: Path = RESULTS_FOLDER,
) -> None:
    """Measure the azimuths of speakers and floors against where the simulation put people."""
    configuration = Configuration.NETWORKS if models else Configuration.BUILT_IN
    with open_systems(models or out, [Method.DEFAULT], [configuration]) as [system]:
        figures = list(measure(corpus, SCENES, replace(system, cached=cache).models, seed, seconds))
    raise typer.Exit(
        not present(Report("direction", out), f"Directions: {system.name}, seed {seed}", figures)
    )
