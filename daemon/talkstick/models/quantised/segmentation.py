"""pyannote's segmentation network, with 8-bit LSTMs that can go on from where an earlier run stood.

Its first layer is left to `SincLayer`. The graph takes that layer's `frames`, and `past`: the moments of each
normalisation, and the state of each forward LSTM. The frames count for a `share` of the moments. It returns
the log-probabilities, and the `past` after the first of the two `parts` of its output.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic

from talkstick.engine.interface import Floats
from talkstick.models.quantised.integers import Graph
from talkstick.models.quantised.original import Original, attribute
from talkstick.models.sinc import POOL

_FLOAT = onnx.TensorProto.FLOAT


def first_layer(original: Original) -> dict[str, Floats]:
    """The arguments of `SincLayer`. Raises for another architecture."""
    norm = original.nodes("InstanceNormalization")[0]
    (gain,), (bias,) = original.constants(norm)
    # The filters are found by their shape, because exports hide their convolution in a branch.
    (filters,) = (each for each in original.arrays.values() if each.ndim == 3 and each.shape[1] == 1)
    return {"filters": filters[:, 0], "norm": np.array([gain, bias, attribute(norm, "epsilon", 1e-5)])}


def other_layers(original: Original) -> onnx.ModelProto:
    """From `SincLayer`'s output to the original's. Raises for another architecture."""
    graph, norms, layers = Graph(), original.nodes("InstanceNormalization")[1:], original.nodes("LSTM")
    sizes = [len(original.constants(each)[0]) for each in norms]
    sizes += [attribute(each, "hidden_size", 0) for each in layers]
    pasts = iter(graph.several(2 * len(sizes), "Split", "past", np.repeat(sizes, 2)))
    presents: list[str] = []

    x = graph.add("Transpose", "frames", perm=[0, 2, 1])
    for norm, convolution in zip(norms, [None, *original.nodes("Conv")[-2:]], strict=True):
        if convolution:
            x = graph.add("Conv", x, *original.constants(convolution))
            x = graph.add("MaxPool", x, kernel_shape=[POOL], strides=[POOL])
        mean, square = (_moment(graph, each, next(pasts)) for each in (x, graph.add("Mul", x, x)))
        variance = graph.add("Relu", graph.add("Sub", square, graph.add("Mul", mean, mean)))
        x = graph.add("BatchNormalization", x, *original.constants(norm), mean, variance)
        x = graph.add("LeakyRelu", x)
        presents += mean, square

    x = graph.add("Transpose", x, perm=[2, 0, 1])
    for layer in layers:
        x, *state = _recur(graph, x, original.constants(layer)[:3], [next(pasts), next(pasts)])
        presents += state

    x = graph.add("Squeeze", x, np.array([1]))
    for product, bias, activation in zip(
        original.nodes("MatMul"),
        original.nodes("Add")[-3:],
        ("LeakyRelu", "LeakyRelu", "LogSoftmax"),
        strict=True,
    ):
        x = graph.add(
            activation, graph.add("Gemm", x, *original.constants(product), *original.constants(bias))
        )

    inputs = [
        onnx.helper.make_tensor_value_info(*each)
        for each in (
            ("frames", _FLOAT, [1, "frames", sizes[0]]),
            ("past", _FLOAT, [2 * sum(sizes)]),
            ("share", _FLOAT, [1]),
            ("parts", onnx.TensorProto.INT64, [2]),
        )
    ]
    outputs = graph.add("Unsqueeze", x, np.array([0])), graph.add("Concat", *presents, axis=0)
    with tempfile.TemporaryDirectory() as folder:
        path, model = Path(folder, "quantised.onnx"), graph.model(inputs, *outputs)
        # With the full range, sums saturate on processors without VNNI.
        quantize_dynamic(model, path, op_types_to_quantize=["LSTM"], per_channel=True, reduce_range=True)
        return onnx.load(path)


def _flat(graph: Graph, value: str) -> str:
    return graph.add("Reshape", value, np.array([-1]))


def _moment(graph: Graph, values: str, past: str) -> str:
    change = graph.add("Sub", _flat(graph, graph.add("GlobalAveragePool", values)), past)
    return graph.add("Add", past, graph.add("Mul", "share", change))


def _recur(graph: Graph, x: str, weights: list[Floats], state: list[str]) -> list[str]:
    """A bidirectional LSTM's output [T, 1, channels], and its forward state between the parts."""
    forward, backward = ([each[[direction]] for each in weights] for direction in range(2))
    size = weights[1].shape[-1]
    first, second = graph.several(2, "Split", x, "parts")
    state = [graph.add("Reshape", each, np.array([1, 1, size])) for each in state]
    first, *state = graph.several(3, "LSTM", first, *forward, "", *state, hidden_size=size)
    second = graph.add("LSTM", second, *forward, "", *state, hidden_size=size)
    reverse = graph.add("LSTM", x, *backward, hidden_size=size, direction="reverse")
    both = graph.add("Concat", graph.add("Concat", first, second, axis=0), reverse, axis=3)
    return [graph.add("Squeeze", both, np.array([1])), *(_flat(graph, each) for each in state)]
