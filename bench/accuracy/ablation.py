"""What each hand-set rule of the engine is worth: the same recordings with that rule switched off."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from math import inf
from pkgutil import resolve_name
from unittest.mock import patch

from bench.accuracy.tables import with_parts
from bench.corpus import Recording
from bench.measures import accuracy, live
from bench.measures.starts import from_each_start
from bench.measures.timelines import Reference
from bench.report import Report, number, track
from bench.systems import System
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE
from talkstick.errors import SettingsError

Settings = Mapping[str, object]
"""Values for constants, by their path in the engine. A dict replaces some fields of a named tuple."""

NOTHING = "nothing"
GMM = "GMM statistics"  # These are switched off in the models, and the score keeps its weights.
_PASSES = [f"clustering.clustering.{name}" for name in ("_SECOND_PASS", "_SECOND_PASS_BUILT_IN")]
RULES: dict[str, Settings] = {
    NOTHING: {},
    GMM: {},
    "whole windows where something happens": {"frontend.segmentation._is_calm": lambda _: True},
    "overlap from a probability of 0.4": {"frontend.segmentation._OVERLAP_THRESHOLD": 0.5},
    "cuts by the GLR": {"frontend.segments._BIC_WEIGHT": inf},
    "cuts by the built-in embedding": {
        "frontend.change._NEW_VOICE": -inf,
        "frontend.change._NEW_VOICE_AFTER_PAUSE": -inf,
    },
    "links between segments": {
        each: {"link_weight": 0.0}
        for each in [*_PASSES, *(name.replace("SECOND", "FIRST") for name in _PASSES)]
    },
    "non-speech penalty": {each: {"non_speech_penalty": 0.0} for each in _PASSES},
    "merge hysteresis": {each: {"merge_hysteresis": 0.0} for each in _PASSES},
    "growth of the new-speaker penalty": {"clustering.clustering._PENALTY_GROWTH_NATS": 0.0},
    "credit for the open turn": {
        "clustering.clustering._OPEN_TICKS": 0,
        "clustering.clustering._OPEN_TICKS_BUILT_IN": 0,
    },
    "provisional id": {"tracking.provisional._SURE_TICKS": inf},
    "short pauses within a turn": {
        "tracking.side.BRIDGED_TICKS": 0,
        "tracking.side.BRIDGED_TICKS_BUILT_IN": 0,
    },
    "two local speakers are two people": {"tracking.tracker._DYNAMICS": {"shared_factor": 1.0}},
    "penalty for a stranger": {"tracking.tracker._DYNAMICS": {"stranger_nats": 0.0}},
    "limit on one tick's evidence": {"tracking.tracker._MOST_TICK_NATS": inf},
    "less evidence from overlap": {"tracking.tracker._OVERLAP_WEIGHT": 1.0},
    "patience with an unsure turn": {"tracking.announcer._PATIENCE_TICKS": 0},
    "no detours on the display": {"tracking.announcer._DETOUR_TICKS": 0},
}


@dataclass(frozen=True)
class Outcome:
    at_1_s: accuracy.Errors
    final: accuracy.Errors
    flicker: live.Flicker
    ghosts: float


@contextmanager
def switched(settings: Settings) -> Iterator[None]:
    with ExitStack() as stack:
        for path, value in settings.items():
            target = f"talkstick.engine.{path}"
            new = resolve_name(target)._replace(**value) if isinstance(value, dict) else value
            stack.enter_context(patch(target, new))
        yield


def measure(
    sets: Mapping[str, Sequence[Recording]],
    systems: Sequence[System],
    report: Report,
    *,
    starts: int,
    rules: Sequence[str] = (),
) -> None:
    """With `rules`, only those whose names hold one of them."""
    chosen = [rule for rule in RULES if rule == NOTHING or not rules or any(each in rule for each in rules)]
    if len(chosen) == 1:
        raise SettingsError(f"--rule fits none of: {', '.join(list(RULES)[1:])}")
    jobs = [(name, system, rule) for name in sets for system in systems for rule in chosen]
    found = {
        (name, system.name, rule): _hear(sets[name], system, rule, starts)
        for name, system, rule in track(jobs, "Ablation")
    }
    report.data["results"] = {"/".join(key): outcome for key, outcome in found.items()}
    report.table(
        "Strict DER in % (missed + false alarm + confusion) without each rule",
        ["Set", "System", "Without", "1 s", "Final", "Flicker", "Ghosts"],
        (
            [
                *key,
                with_parts(each.at_1_s),
                with_parts(each.final),
                number(each.flicker.ratio, 2),
                number(each.ghosts),
            ]
            for key, each in found.items()
        ),
    )


def _hear(recordings: Sequence[Recording], system: System, rule: str, starts: int) -> Outcome:
    models = system.models
    if rule == GMM:
        front = replace(models.reference.front, projection=0 * models.reference.front.projection)
        models = replace(models, reference=replace(models.reference, front=front))
    runs = []
    with switched(RULES[rule]):
        for recording in recordings:
            whole = read_all(recording.audio)
            truth = Reference(recording.turns, len(whole) / SAMPLE_RATE, recording.scored)
            for sound, reference in from_each_start(whole, truth, starts):
                runs.append((system.hear([sound], models=models).events, reference))
    return Outcome(
        sum((accuracy.der(*run) for run in runs), accuracy.Errors()),
        sum((accuracy.der(*run, None) for run in runs), accuracy.Errors()),
        sum((live.flicker(*run) for run in runs), live.Flicker()),
        sum(accuracy.ghosts(*run) for run in runs) / starts,
    )
