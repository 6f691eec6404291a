"""From the audio callback to a subscriber in another process, through the daemon and a virtual microphone."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from bench.accuracy import plots
from bench.measures.live import percentiles
from bench.report import Report, number, percent, track
from bench.systems import System
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import DeviceError, TalkstickError
from talkstick_protocol import State, Subscriber, Timing
from talkstick_protocol.events import Envelope
from tests.support.daemon import Home, wait_until
from tests.support.microphone import VirtualMicrophone

PLAYED_SECONDS = 300.0
POLL_SECONDS = 0.2


def stages(timing: Timing, arrived: float) -> dict[str, float]:
    """Milliseconds in each stage. `arrived` is the subscriber's `time.monotonic()`, on the same machine."""
    seconds = {
        "wait for the worker": timing.engine_start - timing.callback,
        "engine": timing.engine_end - timing.engine_start,
        "publish": timing.published - timing.engine_end,
        "transport": arrived - timing.published,
        "total": arrived - timing.callback,
    }
    return {stage: 1000 * value for stage, value in seconds.items()}


@dataclass
class Delivery:
    """`milliseconds` goes by stage. `cpu_share` is the whole daemon's, capture and resampling included."""

    system: str
    milliseconds: dict[str, list[float]] = field(default_factory=dict)
    dropped_seconds: float = 0.0
    cpu_share: float = 0.0


def play(system: System, sound: Floats) -> Delivery:
    """Time every speaker event while `sound` plays."""
    result = Delivery(system.name)
    with VirtualMicrophone() as microphone, Home() as home:
        home.env |= microphone.env
        daemon = home.daemon(*system.flags)
        process = psutil.Process(daemon.process.pid)
        with Subscriber(home.endpoint) as subscriber:
            # Until something plays, the virtual microphone gives digital zero.
            wait_until(lambda: getattr(subscriber.receive(POLL_SECONDS), "audio", None) in ("ok", "silent"))
            process.cpu_percent()
            player = microphone.play(sound)
            while player.poll() is None:
                event = subscriber.receive(POLL_SECONDS)
                arrived = time.monotonic()
                if isinstance(event, State):
                    result.dropped_seconds = event.dropped_seconds
                elif isinstance(event, Envelope) and event.type.startswith("speaker.") and event.timing:
                    for stage, value in stages(event.timing, arrived).items():
                        result.milliseconds.setdefault(stage, []).append(value)
        if daemon.process.poll() is not None:
            raise TalkstickError(f"{system.name}: the daemon ended early: {daemon.log.strip()}")
        result.cpu_share = process.cpu_percent() / 100
        daemon.stop()
    if not result.milliseconds:
        raise DeviceError(f"{system.name}: no speaker event arrived; does the recording begin with speech?")
    return result


def measure(
    audio: Path, systems: Sequence[System], report: Report, *, seconds: float | None, plot: bool
) -> None:
    sound = read_all(audio, max_seconds=seconds or PLAYED_SECONDS)
    length = len(sound) / SAMPLE_RATE
    results = [play(system, sound) for system in track(systems, f"Delivery, {length:.0f} s each")]
    report.data |= {"recording": audio.stem, "seconds": length, "results": results}
    report.table(
        f"Delivery on {length:.0f} s of {audio.stem}, in ms",
        ["System", "Stage", "Median", "p90", "p99", "Maximum"],
        (
            [each.system, stage, *(number(value, 2) for value in percentiles(values).values())]
            for each in results
            for stage, values in each.milliseconds.items()
        ),
    )
    totals = {each.system: each.milliseconds["total"] for each in results}
    report.table(
        "The daemon meanwhile",
        ["System", "Events timed", "Dropped audio, s", "Whole process, % of a core"],
        ([r.system, len(totals[r.system]), number(r.dropped_seconds), percent(r.cpu_share)] for r in results),
    )
    if plot:
        plots.distribution(report.folder / "delivery.png", totals, "Delivery (ms)")
