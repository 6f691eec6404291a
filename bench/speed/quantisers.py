"""The networks' faster copies against what `onnxruntime.quantization` makes: `python -m bench quantisers`.

Every variant answers the very calls that the engine makes for one recording.
"""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from bench.report import RESULTS_FOLDER, Report, number, percent
from talkstick.audio.files import read_all
from talkstick.engine.frontend.pipeline import FrontEnd, all_segments
from talkstick.engine.frontend.segmentation import WINDOW_TICKS
from talkstick.engine.interface import SAMPLE_RATE, Floats
from talkstick.engine.kernels.evidence import TICKS_PER_SECOND
from talkstick.models import adapter
from talkstick.models.filter_bank import filter_bank
from talkstick.models.networks import SegmentationNetwork, VoiceNetwork
from talkstick.models.runtime import Session

OURS, ORIGINAL = "Talkstick's copy", "original"
CALIBRATION_CLIPS = 12

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


def library_copies(original: Path, inputs: Sequence[Floats], folder: Path) -> Iterator[tuple[str, Path]]:
    """The library's two ways, by name. The static one learns its ranges from `inputs`."""
    from onnxruntime import quantization

    prepared, dynamic, static = (folder / f"{original.stem}-{each}.onnx" for each in "pds")
    quantization.quant_pre_process(original, prepared, skip_symbolic_shape=True)
    quantization.quantize_dynamic(prepared, dynamic, op_types_to_quantize=["MatMul", "Gemm", "LSTM"])
    yield "quantize_dynamic", dynamic

    name = next(iter(Session(original).shapes))
    feeds = iter([{name: each[None]} for each in inputs[:CALIBRATION_CLIPS]])
    reader = type("Reader", (), {"get_next": lambda _: next(feeds, None)})()
    quantization.quantize_static(
        prepared,
        static,
        reader,
        per_channel=True,
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=["Conv"],
    )
    yield "quantize_static", static


def timed(network: Callable[..., Any], calls: Sequence[tuple[Any, ...]]) -> tuple[float, list[Any]]:
    """The CPU seconds of all `calls`, and their results."""
    network(*calls[0])
    began = time.process_time()
    results = [network(*call) for call in calls]
    return time.process_time() - began, results


def calls_made(models: adapter.Models, sound: Floats) -> tuple[list[Any], list[Any]]:
    """The arguments that the front end gives to the segmentation network, and to the voice network."""

    def noting(network: Any, calls: list[Any]) -> Any:
        def call(samples: Floats, *others: Any) -> Any:
            calls.append((samples.copy(), *others))
            return network(samples, *others)

        return call

    windows, clips = list[Any](), list[Any]()
    networks = noting(models.segmentation, windows), noting(models.voice, clips)
    all_segments(FrontEnd(models.reference.front, *networks), sound)
    return windows, clips


@app.command()
def main(
    recording: Path,
    models: Annotated[Path, typer.Option(help="A folder with both networks.")],
    seconds: Annotated[float, typer.Option(min=10)] = 60.0,
    out: Path = RESULTS_FOLDER,
) -> None:
    """Only Talkstick's copy can go on from an LSTM state, so the others hear a whole window at every step."""
    loaded, sound = adapter.load(models, strict=True), read_all(recording, max_seconds=seconds)
    assert loaded.segmentation and loaded.voice
    windows, clips = calls_made(loaded, sound)
    longest = WINDOW_TICKS * SAMPLE_RATE // TICKS_PER_SECOND
    whole = [call for call in windows if len(call[0]) == longest and not len(call[1])][:CALIBRATION_CLIPS]
    heard = len(sound) / SAMPLE_RATE
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        path = models / adapter.SEGMENTATION_FILE
        exact = timed(SegmentationNetwork.compose(path), whole)[1]
        copies = library_copies(path, [samples[None] for samples, *_ in whole], Path(scratch))
        networks = {name: SegmentationNetwork.compose(each) for name, each in [(ORIGINAL, path), *copies]}
        for name, network in {**networks, OURS: loaded.segmentation}.items():
            cpu, found = timed(network, whole)
            cpu = timed(network, windows)[0] if name == OURS else cpu * len(windows) / len(whole)
            same = np.mean(
                [a[0].argmax(axis=1) == b[0].argmax(axis=1) for a, b in zip(found, exact, strict=True)]
            )
            rows.append(["segmentation", name, percent(cpu / heard, 2), number(same, 3)])

        path = models / adapter.VOICE_FILE
        exact = timed(VoiceNetwork.compose(path), clips)[1]
        copies = library_copies(path, [filter_bank(samples) for (samples,) in clips], Path(scratch))
        embedders = {name: VoiceNetwork.compose(each) for name, each in [(ORIGINAL, path), *copies]}
        for name, embedder in {**embedders, OURS: loaded.voice}.items():
            cpu, found = timed(embedder, clips)
            cosines = [
                a @ b / np.linalg.norm(a) / np.linalg.norm(b) for a, b in zip(found, exact, strict=True)
            ]
            rows.append(["voice", name, percent(cpu / heard, 2), number(np.mean(cosines), 3)])
    columns = ["Network", "Variant", "% of a core", "Frames with the original's class, or cosine with it"]
    Report("quantisers", out).table("Quantisers", columns, rows)
