"""What each hand-set rule of the engine is worth: the same recordings with that rule switched off."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import product
from math import inf
from pkgutil import resolve_name
from unittest.mock import patch

from bench.accuracy.replay import features_once
from bench.accuracy.tables import with_parts
from bench.corpus import Recording
from bench.measures import accuracy, live
from bench.measures.starts import from_each_start
from bench.measures.timelines import Reference, events
from bench.report import Report, number, track
from bench.systems import System
from talkstick.engine.clustering.bank import ROWS
from talkstick.engine.interface import Decision, Floats
from talkstick.errors import SettingsError
from talkstick.library.engines import create_engine
from talkstick.models.adapter import Models

Settings = Mapping[str, object]
"""Values for constants, by their path in the engine. A dict replaces some fields of a named tuple."""

NOTHING = "nothing"
GMM = "GMM statistics"  # These are switched off in the models, and the score keeps its weights.
_FIRST_PASSES, _SECOND_PASSES = (
    [f"clustering.priors._{which}_PASS{models}" for models in ("", "_BUILT_IN", "_SEGMENTATION")]
    for which in ("FIRST", "SECOND")
)
_PASSES = _FIRST_PASSES + _SECOND_PASSES
RULES: dict[str, Settings] = {
    NOTHING: {},
    "front end: whole windows where something happens": {"frontend.segmentation._is_calm": lambda _: True},
    "front end: less weight at a window's end": {"frontend.segmentation._CONTEXT_TICKS": 1},
    "front end: overlap from a probability of 0.4": {"frontend.segmentation._OVERLAP_THRESHOLD": 0.5},
    "front end: both detectors of speech": {"frontend.segmentation._NETWORK_WEIGHT": 1.0},
    "front end: cuts by the GLR": {"frontend.segments._BIC_WEIGHT": inf},
    "front end: cuts by the built-in embedding": {
        "frontend.change._NEW_VOICE": -inf,
        "frontend.change._NEW_VOICE_AFTER_PAUSE": -inf,
    },
    "front end: a short first segment": {"frontend.segments._OPENING_TICKS": 15},
    "front end: doubt of the built-in detector": {"frontend.segments._MISTAKEN_TICKS": 0.0},
    GMM: {},
    "clustering: a strict first pass": {each: {"offset": -inf} for each in _FIRST_PASSES},
    "clustering: links between segments": {each: {"link_weight": 0.0} for each in _PASSES},
    "clustering: merge hysteresis": {each: {"merge_hysteresis": 0.0} for each in _PASSES},
    "clustering: non-speech penalty": {each: {"non_speech_penalty": 0.0} for each in _SECOND_PASSES},
    "clustering: growth of the new-speaker penalty": {"clustering.clustering._PENALTY_GROWTH_NATS": 0.0},
    "clustering: credit for the open turn": {
        "clustering.priors._OPEN_TICKS": 0,
        "clustering.priors._OPEN_TICKS_BUILT_IN": 0,
    },
    "clustering: only sure speech founds a speaker": {"clustering.clustering._FOUNDING_TICKS": -inf},
    "clustering: only recent speech founds a speaker": {"clustering.clustering.UNPOOLED_ROWS": 2 * ROWS},
    "tracking: the meeting's own covariance": {"clustering.covariance._REFRESH_BLOCKS": inf},
    "tracking: provisional id": {"tracking.provisional._SURE_TICKS": inf},
    "tracking: short pauses within a turn": {
        "tracking.side.BRIDGED_TICKS": 0,
        "tracking.side.BRIDGED_TICKS_BUILT_IN": 0,
    },
    "tracking: penalty for a stranger": {"tracking.tracker._DYNAMICS": {"stranger_nats": 0.0}},
    "tracking: doubtful sound may be nobody's": {"tracking.tracker._DOUBT_NATS": 0.0},
    "tracking: limit on one tick's evidence": {"tracking.tracker._MOST_TICK_NATS": inf},
    "tracking: less evidence from overlap": {"tracking.tracker._OVERLAP_WEIGHT": 1.0},
    "tracking: patience with an unsure turn": {"tracking.announcer._PATIENCE_TICKS": 0},
    "tracking: no detours on the display": {"tracking.announcer._DETOUR_TICKS": 0},
}


@dataclass(frozen=True)
class Outcome(accuracy.Tally):
    """Each field adds up over recordings and starts."""

    at_1_s: accuracy.Errors
    final: accuracy.Errors
    flicker: live.Flicker
    ghosts: int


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
    seconds: float | None = None,
    rules: Sequence[str] = (),
) -> None:
    """With `rules`, only those whose names hold one of them."""
    chosen = [rule for rule in RULES if rule == NOTHING or not rules or any(each in rule for each in rules)]
    if len(chosen) == 1:
        raise SettingsError(f"--rule fits none of: {', '.join(list(RULES)[1:])}")
    found: dict[tuple[str, str, str], Outcome] = {}
    for name, recording in track([(key, each) for key in sets for each in sets[key]], "Ablation"):
        for system, (sound, reference) in product(systems, from_each_start(*recording.read(seconds), starts)):
            for rule, outcome in _without_each(chosen, system, sound, reference):
                key = name, system.name, rule
                found[key] = found[key] + outcome if key in found else outcome
    report.data["starts"] = starts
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
                number(each.ghosts / starts),
            ]
            for key, each in found.items()
        ),
    )


def _without_each(
    rules: Sequence[str], system: System, sound: Floats, reference: Reference
) -> Iterator[tuple[str, Outcome]]:
    """Most rules change nothing in a short recording, and equal decisions are scored only once."""
    outcomes: dict[tuple[Decision, ...], Outcome] = {}

    def hear(models: Models) -> Outcome:
        engine = create_engine(models, system.method)
        if (decisions := (*engine.feed(sound), *engine.finish())) not in outcomes:
            run = events(decisions, reference.seconds), reference
            outcomes[decisions] = Outcome(
                accuracy.der(*run), accuracy.der(*run, None), live.flicker(*run), accuracy.ghosts(*run)
            )
        return outcomes[decisions]

    models = system.models
    with features_once():
        for rule in rules:
            if rule != GMM:
                with switched(RULES[rule]):
                    outcome = hear(models)
                yield rule, outcome
    if GMM in rules:
        front = replace(models.reference.front, projection=0 * models.reference.front.projection)
        yield GMM, hear(replace(models, reference=replace(models.reference, front=front)))
