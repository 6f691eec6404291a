"""CAM++ (Wang et al., 2023), rebuilt from the original's weights in 8-bit integers.

Time comes first and channels last, so that every convolution is a matrix product over contiguous rows.
"""

from collections.abc import Iterable

import numpy as np
import onnx

from talkstick.engine.interface import Floats
from talkstick.engine.kernels.evidence import VOICE_DIMENSIONS
from talkstick.models.filter_bank import CHANNELS
from talkstick.models.quantised.integers import LEVELS, UNIT, Coding, Graph, Tensor
from talkstick.models.quantised.layers import Convolution, Extent, Layers, Norm
from talkstick.models.quantised.original import Original

# The architecture.
_HEAD_CHANNELS = 32
_HEAD_STAGES = 2
_HEAD_BANDS = 10
_BOTTLENECK = 128
_GROWTH = 32
_BLOCK_LAYERS = (12, 24, 16)
_CONTEXT_FRAMES = 100

_HEADROOM = 1.2  # over the range of values seen in calibration
_MIDDLE = np.uint8(128)
_FLOAT = onnx.TensorProto.FLOAT


def rebuild(original: Original, features: Iterable[Floats]) -> onnx.ModelProto:
    """`features` are filter banks of speech, to calibrate on. Raises for another architecture."""
    graph, layers = Graph(), Layers(original, features)
    bands = _head(graph, layers, "features")
    layer = layers.take(_BOTTLENECK, _HEAD_CHANNELS * _HEAD_BANDS, 5)
    # The original has the bands of one channel side by side, and this graph the channels of one band.
    order = np.arange(_HEAD_CHANNELS * _HEAD_BANDS).reshape(_HEAD_CHANNELS, _HEAD_BANDS).T.ravel()
    flat = Tensor(
        graph.add("Reshape", bands.name, np.array([1, -1, len(order)])),
        Coding(np.tile(bands.coding.low, _HEAD_BANDS), np.tile(bands.coding.step, _HEAD_BANDS)),
    )
    inward = layer.filter.arranged(lambda weights: weights[order])
    frames = graph.convolve(flat, inward, _rectified(layer.after), strides=[2], pads=[2, 2])
    context = _context(graph, frames)
    for count in _BLOCK_LAYERS:
        for _ in range(count):
            frames = _dense_layer(graph, layers, frames, context)
        channels = len(frames.coding.low)
        layer = layers.take(channels // 2, channels, 1)
        coding = _rectified(layer.after) if len(layers.norms) == 2 else _signed(layer.after)
        frames = _after_norm(graph, frames, layers.norms.popleft(), layer, coding)
    shape = (1, "frames", CHANNELS)
    return graph.model(
        [onnx.helper.make_tensor_value_info("features", _FLOAT, shape)], _embedding(graph, layers, frames)
    )


def _rectified(*extents: Extent) -> Coding:
    high = _HEADROOM * np.max([each.high for each in extents], axis=0).clip(0)
    return Coding.between(np.zeros_like(high), high)


def _signed(extent: Extent) -> Coding:
    spare = (_HEADROOM - 1) / 2 * (extent.high - extent.low)
    return Coding.between(np.asarray(extent.low - spare), np.asarray(extent.high + spare))


def _centred(step: Floats) -> Coding:
    return Coding(-step * _MIDDLE, step)


def _reach(extent: Extent) -> Floats:
    """The step that fits `extent` on either side of the middle level."""
    high: Floats = np.float32(_HEADROOM) * np.maximum(extent.high, -extent.low)
    return Coding.between(-high, high).step


def _head(graph: Graph, layers: Layers, features: str) -> Tensor:
    """The residual network over time and frequency: [1, T, CHANNELS] to [1, T, _HEAD_BANDS, channels]."""

    def convolve(source: Tensor, layer: Convolution, coding: Coding, stride: int, pad: int = 1) -> Tensor:
        turned = layer.filter.arranged(lambda weights: weights.swapaxes(1, 2))
        return graph.convolve(source, turned, coding, strides=[1, stride], pads=[pad] * 4)

    def add(*branches: tuple[Tensor, np.uint8], coding: Coding) -> Tensor:
        terms = [(each.name, each.coding.step[0] / coding.step[0], zero) for each, zero in branches]
        return Tensor(graph.add("QLinearAdd", *terms[0], *terms[1], *UNIT, domain="com.microsoft"), coding)

    def branch(source: Tensor, layer: Convolution, total: Coding, stride: int, pad: int = 1) -> Tensor:
        # A sum takes one scale for all channels, so its terms' steps are in proportion to its own.
        ratio = min((_reach(layer.after) / total.step).max(), np.float32(2))
        return convolve(source, layer, _centred(total.step * ratio), stride, pad)

    square = (_HEAD_CHANNELS, _HEAD_CHANNELS, 3, 3)
    # The first layer takes small differences of large values, which 8 bits would lose.
    layer = layers.take(_HEAD_CHANNELS, 1, 3, 3)
    coding = _rectified(layer.after)
    weights = layer.filter.weights.swapaxes(2, 3) / coding.step[:, None, None, None]
    name = graph.add("Unsqueeze", features, np.array([1]))
    name = graph.add("Conv", name, weights, layer.filter.bias / coding.step, pads=[1] * 4)
    x = Tensor(graph.add("QuantizeLinear", graph.add("Transpose", name, perm=[0, 2, 3, 1]), *UNIT), coding)
    for _ in range(_HEAD_STAGES):
        first, second, third, fourth = (layers.take(*square) for _ in range(4))
        total = _rectified(third.before, layers.peek(*square).before)
        shortcut = branch(x, layers.take(_HEAD_CHANNELS, _HEAD_CHANNELS, 1, 1), total, 2, pad=0)
        residual = branch(convolve(x, first, _rectified(first.after), 2), second, total, 1)
        x = add((residual, _MIDDLE), (shortcut, _MIDDLE), coding=total)
        residual = branch(convolve(x, third, _rectified(third.after), 1), fourth, total, 1)
        x = add((residual, _MIDDLE), (x, np.uint8(0)), coding=total)
    layer = layers.take(*square)
    return convolve(x, layer, _rectified(layer.after), 2)


def _context(graph: Graph, frames: Tensor) -> tuple[str, str]:
    """Weights [segments, T] that give a segment's mean plus the whole's, and each frame's segment [T]."""
    count = graph.add("Gather", graph.add("Shape", frames.name), np.int64(1))
    zero, one, length = np.int64(0), np.int64(1), np.int64(_CONTEXT_FRAMES)
    segment_of = graph.add("Div", graph.add("Range", zero, count, one), length)
    segments = graph.add("Div", graph.add("Range", zero, count, length), length)
    member = graph.add("Equal", graph.add("Unsqueeze", segments, np.array([1])), segment_of)
    means = graph.add("LpNormalization", graph.add("Cast", member, to=_FLOAT), p=1, axis=1)
    return graph.add("Add", means, graph.add("Reciprocal", graph.add("Cast", count, to=_FLOAT))), segment_of


def _after_norm(graph: Graph, frames: Tensor, norm: Norm, layer: Convolution, coding: Coding) -> Tensor:
    """Normalisation, ReLU and a pointwise convolution. All but a clipping of levels goes into the weights."""
    rising, step = norm.gain > 0, frames.coding.step * norm.gain
    threshold = (norm.threshold - frames.coding.low) / frames.coding.step
    knee = np.round(threshold).clip(0, LEVELS)
    name = graph.add("Max", frames.name, np.where(rising, knee, 0).astype(np.uint8))
    if not rising.all():
        name = graph.add("Min", name, np.where(rising, LEVELS, knee).astype(np.uint8))
    # Above the knee its rounding is an error, and below it is none. This zero makes the mean right.
    zero = knee + (threshold - knee) * layer.active
    rectified = Tensor(name, Coding(-zero * step, step))
    return graph.convolve(rectified, layer.filter, coding)


def _dense_layer(graph: Graph, layers: Layers, frames: Tensor, context: tuple[str, str]) -> Tensor:
    """`frames` with `_GROWTH` more channels: a convolution over time, masked by its context."""
    channels = len(frames.coding.low)
    layer = layers.take(_BOTTLENECK, channels, 1)
    hidden = _after_norm(graph, frames, layers.norms.popleft(), layer, _rectified(layer.after))
    layer = layers.take(_GROWTH, _BOTTLENECK, 3)
    local = graph.convolve(
        hidden,
        layer.filter,
        _centred(_reach(layer.after)),
        dilations=[layer.dilation],
        pads=[layer.dilation] * 2,
    )

    weights, segment_of = context
    squeeze = layers.take(_BOTTLENECK // 2, _BOTTLENECK, 1).filter
    excite = layers.take(_GROWTH, _BOTTLENECK // 2, 1).filter
    mask = graph.add("MatMul", weights, graph.add("DequantizeLinear", hidden.name, *UNIT))
    mask = graph.add("Squeeze", mask, np.array([0]))
    mask = graph.add("Gemm", mask, squeeze.weights[:, :, 0] * hidden.coding.step, squeeze.bias, transB=1)
    mask = graph.add("Gemm", graph.add("Relu", mask), excite.weights[:, :, 0], excite.bias, transB=1)

    seen = layers.norms[0].before
    coding = _signed(Extent(seen.low[channels:], seen.high[channels:]))
    mask = graph.add("Mul", graph.add("Sigmoid", mask), local.coding.step / coding.step)
    masked = graph.add("DequantizeLinear", local.name, UNIT[0], _MIDDLE)
    masked = graph.add("Mul", masked, graph.add("Gather", mask, segment_of))
    masked = graph.add("QuantizeLinear", graph.add("Sub", masked, coding.low / coding.step), *UNIT)
    return Tensor(
        graph.add("Concat", frames.name, masked, axis=2),
        Coding(np.append(frames.coding.low, coding.low), np.append(frames.coding.step, coding.step)),
    )


def _embedding(graph: Graph, layers: Layers, frames: Tensor) -> str:
    """A projection of each channel's mean and standard deviation over time."""
    values = graph.add("DequantizeLinear", frames.name, *UNIT)
    mean = graph.add("ReduceMean", values, axes=[1], keepdims=0)
    squares = graph.add("ReduceSumSquare", graph.add("Sub", values, mean), axes=[1], keepdims=0)
    count = graph.add("Cast", graph.add("Gather", graph.add("Shape", values), np.int64(1)), to=_FLOAT)
    deviation = graph.add("Sqrt", graph.add("Div", squares, graph.add("Sub", count, np.float32(1))))
    steps = np.tile(frames.coding.step, 2)
    layer, norm = layers.take(VOICE_DIMENSIONS, len(steps), 1).filter, layers.norms.popleft()
    weights = layer.weights[:, :, 0] * steps * norm.gain[:, None]
    bias = (layer.bias - norm.threshold) * norm.gain
    return graph.add("Gemm", graph.add("Concat", mean, deviation, axis=1), weights, bias, transB=1)
