"""The daemon on a virtual microphone: how late captions are, what they cost, and whether labels suffer."""

import difflib
import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path

import numpy as np
import psutil

from bench.figures import Figure
from bench.service.memory import peak_mb
from bench.words.errors import Said, normalised
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import TalkstickError
from talkstick_protocol import MISSED, Caption, MeetingStart, SpeakerLabel, Subscriber
from tests.support.daemon import Home, wait_until
from tests.support.microphone import VirtualMicrophone

POLL_SECONDS = 0.2
AFTER_SECONDS = 3.0
# A final caption closes a turn if it reaches to within this of the turn's true end.
CLOSES_SECONDS = 0.6


@dataclass
class Heard:
    """Times are in seconds from the start of the recording."""

    origin: float = 0.0  # of the meeting's clock
    captions: list[tuple[float, Caption]] = field(default_factory=list)  # each with its arrival
    deliveries: list[float] = field(default_factory=list)  # of labels
    cpu_share: float = float("nan")  # the recogniser's, as is the memory
    peak_mb: float = float("nan")
    daemon_cpu_share: float = 0.0
    daemon_peak_mb: float = 0.0


def play(models: Path, sound: Floats, *, captions: bool) -> Heard:
    heard = Heard()
    with VirtualMicrophone() as microphone, Home() as home:
        home.env |= microphone.env
        daemon = home.daemon("--models", models, "--captions" if captions else "--no-captions")
        if captions:
            wait_until(lambda: "recogniser is ready" in daemon.log)
        process = psutil.Process(daemon.process.pid)
        children = [child for child in process.children() if "talkstick.words.child" in child.cmdline()]
        with Subscriber(home.endpoint) as subscriber:
            wait_until(lambda: getattr(subscriber.receive(POLL_SECONDS), "audio", None) in ("ok", "silent"))
            for each in (process, *children):
                each.cpu_percent()
            microphone.play(sound)
            began = time.time()
            while time.time() - began < len(sound) / SAMPLE_RATE + AFTER_SECONDS:
                match event := subscriber.receive(POLL_SECONDS):
                    case MeetingStart() if event.started:
                        heard.origin = event.started.timestamp() - began
                    case Caption():
                        heard.captions.append((time.time() - began, event))
                    case SpeakerLabel() if event.timing:
                        heard.deliveries.append(time.monotonic() - event.timing.callback)
        if daemon.process.poll() is not None or not heard.deliveries:
            raise TalkstickError(f"The daemon gave no labels, or ended early: {daemon.log.strip()}")
        heard.daemon_cpu_share, heard.daemon_peak_mb = process.cpu_percent(), peak_mb(process.pid)
        for child in children:
            heard.cpu_share, heard.peak_mb = child.cpu_percent(), peak_mb(child.pid)
        daemon.stop()
    return heard


def word_delays(heard: Heard) -> list[float]:
    """From the end of each word of a final caption to the first event that had that word in its place.

    No reference has word times, so a caption's words are spread over its time by their lengths.
    """
    versions: defaultdict[int, list[tuple[float, Caption]]] = defaultdict(list)
    for arrived, caption in heard.captions:
        versions[caption.caption].append((arrived, caption))
    delays: list[float] = []
    for events in versions.values():
        final = events[-1][1]
        words = normalised(final.text.removesuffix(MISSED))
        if not final.final or not words:
            continue
        first_seen = np.full(len(words), np.inf)
        for arrived, caption in reversed(events):
            matcher = difflib.SequenceMatcher(None, words, normalised(caption.text), autojunk=False)
            for start, _, count in matcher.get_matching_blocks():
                first_seen[start : start + count] = arrived
        lengths = np.array(list(accumulate(len(word) + 1 for word in words)))
        ends = heard.origin + final.start + (final.end - final.start) * lengths / lengths[-1]
        delays += list(first_seen - ends)
    return delays


def final_delays(heard: Heard, reference: list[Said]) -> list[float]:
    """From the true end of each turn to the final caption that reaches it; infinite if none does."""
    finals = [(arrived, caption) for arrived, caption in heard.captions if caption.final]
    return [
        next((at for at, each in finals if heard.origin + each.end >= turn.end - CLOSES_SECONDS), np.inf)
        - turn.end
        for turn, following in zip(reference, [*reference[1:], None], strict=True)
        if following is None or following.speaker != turn.speaker
    ]


def measure(models: Path, sound: Floats, reference: list[Said]) -> list[Figure]:
    on, off = play(models, sound, captions=True), play(models, sound, captions=False)
    turns = [turn for turn in reference if turn.end <= len(sound) / SAMPLE_RATE]
    figures = [
        Figure(
            "From a word to its first appearance, median, s", float(np.median(word_delays(on))), 1.5, digits=2
        ),
        Figure(
            "From a turn's end to its final caption, median, s",
            float(np.median(final_delays(on, turns))),
            1,
            digits=2,
        ),
        Figure("Captions with missed words", sum(MISSED in caption.text for _, caption in on.captions), 0),
        Figure("The recogniser's share of a core, %", on.cpu_share, 20, digits=1),
        Figure("The recogniser's peak memory, MB", on.peak_mb, 600),
    ]
    for title, heard in (("with captions", on), ("without", off)):
        median, p99 = 1000 * np.percentile(heard.deliveries, (50, 99))
        figures += [
            Figure(f"Delivery of {len(heard.deliveries)} labels {title}, median, ms", median, digits=1),
            Figure(f"Delivery of labels {title}, p99, ms", p99, digits=1),
            Figure(f"The daemon {title}, % of a core", heard.daemon_cpu_share, digits=1),
            Figure(f"The daemon {title}, peak MB", heard.daemon_peak_mb),
        ]
    return figures
