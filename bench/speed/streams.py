"""How much later a label comes from a stream than from a sound card.

One virtual microphone is heard at once by a daemon that opens it, and by senders that each feed another.
So every difference includes the sender's own buffer and codec, which are set small.
"""

import os
import shlex
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil
import typer

import talkstick
from bench.report import RESULTS_FOLDER, Report, number, percent
from talkstick.audio.files import read_all
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.errors import DeviceError
from talkstick_protocol import SpeakerLabel, State, Subscriber
from tests.support import senders
from tests.support.daemon import Home, free_port, wait_until
from tests.support.microphone import VirtualMicrophone

SPEECH = Path(talkstick.__file__).parent / "demo" / "conversation.opus"
CARD = "Sound card"
CHANNELS = 2
RECORDER = f"parec --latency-msec=10 --format=s16le --rate=48000 --channels={CHANNELS}"
ENCODER = f"ffmpeg -v error -probesize 32 -analyzeduration 0 -f s16le -ar 48000 -ac {CHANNELS} -i -"
# Not a whole number of blocks, so that the onsets fall on every part of one.
PERIOD_SECONDS = 3.03
SPOKEN_SECONDS = 1.3


def phrases(count: int) -> Floats:
    """The same phrase again and again in a quiet room."""
    phrase = read_all(SPEECH)[SAMPLE_RATE:][: round(SPOKEN_SECONDS * SAMPLE_RATE)]
    period = np.pad(phrase, (round(PERIOD_SECONDS * SAMPLE_RATE) - len(phrase), 0))
    sound = np.pad(np.tile(period, count), SAMPLE_RATE)
    return sound + np.random.default_rng(0).normal(0, 1e-3, len(sound)).astype(np.float32)


def inputs(stack: ExitStack, microphone: VirtualMicrophone) -> Iterator[tuple[str, list[str], object]]:
    """Each with its flags and its standard input. Its sender runs until `stack` is closed."""
    env = os.environ | microphone.env

    def recorded(output: str | None = None) -> object:
        command = [*RECORDER.split(), f"--device={microphone.source}"]
        pipe = stack.enter_context(senders.running(*command, env=env, stdout=subprocess.PIPE)).stdout
        if output is None:
            return pipe
        command = shlex.split(f"{ENCODER} {output}")
        return stack.enter_context(senders.running(*command, stdin=pipe, stdout=subprocess.PIPE)).stdout

    yield CARD, [], None
    sdp = senders.write_aes67_sdp(microphone.folder / "room.sdp", port := senders.free_rtp_port(), CHANNELS)
    recorded(
        f"-c:a pcm_s24be -payload_type 97 -f rtp rtp://127.0.0.1:{port}?pkt_size={12 + 48 * 3 * CHANNELS}"
    )
    yield "RTP, 24-bit PCM in 1 ms packets", ["--device", str(sdp)], None
    pipeline = f"pulsesrc device={microphone.source} ! audio/x-raw,rate=48000 ! opusenc ! rtpopuspay"
    stack.enter_context(senders.rtsp_server(port := free_port(), pipeline, env=env))
    yield "RTSP, Opus", ["--device", f"rtsp://127.0.0.1:{port}/room"], None
    yield "Raw PCM, --device -", ["--device", "-", "--raw", f"s16le:48000:{CHANNELS}"], recorded()
    yield "WAV, --input -", ["--input", "-"], recorded("-flush_packets 1 -f wav -")


def await_sound(subscriber: Subscriber) -> None:
    """Until the daemon has caught up with its pipe. The idle virtual microphone gives digital zero."""

    def is_ready() -> bool:
        state = subscriber.receive(0.2)
        return isinstance(state, State) and state.audio == "silent" and state.lag_seconds < 0.2

    wait_until(is_ready)


def onsets(subscribers: dict[str, Subscriber], player: subprocess.Popen[bytes]) -> dict[str, list[float]]:
    """When each subscriber was told that speech had begun."""
    times: dict[str, list[float]] = {name: [] for name in subscribers}
    speaking = dict.fromkeys(subscribers, False)
    while player.poll() is None:
        time.sleep(0.002)
        for name, subscriber in subscribers.items():
            if isinstance(label := subscriber.receive(0), SpeakerLabel):
                if label.speakers and not speaking[name]:
                    times[name].append(time.monotonic())
                speaking[name] = bool(label.speakers)
    return times


def delays(times: list[float], card: list[float]) -> list[float]:
    """Milliseconds after the sound card's label of the same phrase."""
    nearest = (min((each - moment for each in times), key=abs, default=np.inf) for moment in card)
    return [1000 * delay for delay in nearest if abs(delay) < PERIOD_SECONDS / 2]


def cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children()))


app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@app.command()
def main(count: int = 30, out: Path = RESULTS_FOLDER) -> None:
    """Plays `count` phrases of 3 s to five daemons with the built-in models."""
    with VirtualMicrophone(channels=CHANNELS) as microphone, ExitStack() as stack:
        subscribers, daemons = {}, {}
        for name, flags, stdin in inputs(stack, microphone):
            home = stack.enter_context(Home())
            subscriber = subscribers[name] = stack.enter_context(Subscriber(home.endpoint))
            daemon = home.spawn("run", *flags, env=microphone.env, stdin=stdin, stderr=subprocess.DEVNULL)
            daemons[name] = psutil.Process(daemon.pid)
            await_sound(subscriber)
        began, before = time.monotonic(), {name: cpu_seconds(each) for name, each in daemons.items()}
        times = onsets(subscribers, microphone.play(phrases(count)))
        seconds = time.monotonic() - began
        shares = {name: (cpu_seconds(each) - before[name]) / seconds for name, each in daemons.items()}
    later = {name: delays(each, times[CARD]) for name, each in times.items()}
    if silent := [name for name, each in later.items() if not each]:
        raise DeviceError(f"{silent[0]}: no label arrived.")
    report = Report("streams", out)
    report.data |= {"onsets": times, "later_ms": later, "cpu_shares": shares}
    report.table(
        "A label from a stream, in ms after the sound card's",
        ["Input", "Phrases", "Median", "Mean", "p90", "Daemon and receiver, % of a core"],
        (
            [
                name,
                len(each),
                *(number(float(x), 0) for x in (np.median(each), np.mean(each), np.percentile(each, 90))),
                percent(shares[name]),
            ]
            for name, each in later.items()
        ),
    )
