"""How many words get the right speaker from `talkstick transcript`.

The corpus has no transcripts, so the reference's speech is cut into words, whose times are then made as
inexact as Whisper's. Segments run on across changes of speaker, and there is no punctuation to help.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bench.corpus import Recording
from bench.figures import Figure, present
from bench.measures.accuracy import Tally, people, share
from bench.measures.timelines import Output, Reference, fold
from bench.report import Report, percent, track
from bench.systems import Configuration, System
from talkstick.audio.files import read_all
from talkstick.formats.transcripts.model import Json
from talkstick.formats.transcripts.transcript import Transcript

MEDIAN_WORD_SECONDS = 0.28
WORD_SPREAD = 0.45
TIMING_ERROR_SECONDS = 0.1
SEGMENT_SECONDS = 8.0
SEGMENT_PAUSE_SECONDS = 1.0
JUDGED_SET = "rooms"
LEAST_RIGHT_PERCENT = 96.0


@dataclass(frozen=True)
class Words(Tally):
    """Those spoken outside overlap, and how many are right with word times, and with segments' alone."""

    count: int = 0
    right_timed: int = 0
    right_untimed: int = 0


def invent(reference: Reference) -> tuple[list[Json], list[str | None]]:
    """Segments as Whisper writes them, and who says each word; None in overlap."""
    rng = np.random.default_rng(0)
    segments: list[Json] = []
    speakers: list[str | None] = []
    speech = reference.annotation.crop(reference.uem)
    before = -np.inf
    for piece in speech.get_timeline().segmentation():
        present_now = speech.crop(piece).labels()
        start = piece.start
        while start < piece.end:
            end = start + MEDIAN_WORD_SECONDS * rng.lognormal(sigma=WORD_SPREAD)
            end = piece.end if end > piece.end - MEDIAN_WORD_SECONDS / 2 else end
            said = np.sort(np.array([start, end]) + rng.normal(0, TIMING_ERROR_SECONDS, 2)).clip(0).tolist()
            if start - before > SEGMENT_PAUSE_SECONDS or start - segments[-1]["start"] > SEGMENT_SECONDS:
                segments.append({"start": said[0], "text": "", "words": []})
            segments[-1]["words"].append({"word": " word", "start": said[0], "end": said[1]})
            segments[-1] |= {"end": said[1], "text": segments[-1]["text"] + " word"}
            speakers.append(present_now[0] if len(present_now) == 1 else None)
            start = before = end
    return segments, speakers


def score(output: Output, reference: Reference) -> Words:
    record = fold(output, reference.seconds).record()
    person, (segments, speakers) = people(output, reference, None), invent(reference)

    def right(given: list[Json]) -> int:
        found = Transcript(json.dumps(given), record).speakers()
        return sum(
            bool(true) and person.get(each) == true for each, true in zip(found, speakers, strict=True)
        )

    return Words(
        sum(map(bool, speakers)), right(segments), right([each | {"words": []} for each in segments])
    )


def measure(
    sets: Mapping[str, Sequence[Recording]],
    systems: Sequence[System],
    report: Report,
    *,
    seconds: float | None,
) -> None:
    totals = {(name, system.name): Words() for name in sets for system in systems}
    for name, recording in track([(key, each) for key in sets for each in sets[key]], "Transcripts"):
        sound = read_all(recording.audio, max_seconds=seconds)
        for system in systems:
            run = system.hear([sound])
            totals[name, system.name] += score(
                run.events, Reference(recording.turns, run.seconds, recording.scored)
            )
    report.data["results"] = {"/".join(key): words for key, words in totals.items()}
    report.table(
        "Words spoken outside overlap that get the right speaker",
        ["Set", "System", "Words", "With word times, %", "With segments' times alone, %"],
        (
            [
                *key,
                each.count,
                *(percent(share(n, each.count)) for n in (each.right_timed, each.right_untimed)),
            ]
            for key, each in totals.items()
        ),
    )
    if judged := totals.get((JUDGED_SET, Configuration.NETWORKS)):
        right = 100 * share(judged.right_timed, judged.count)
        figure = Figure(f"networks: {JUDGED_SET}: right, %", right, at_least=LEAST_RIGHT_PERCENT, digits=1)
        present(report, "Transcripts, beside their target", [figure])
