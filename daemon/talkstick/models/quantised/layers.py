"""An original's convolutions and normalisations, with what they meet when the network hears speech."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import onnx

from talkstick.engine.interface import Floats
from talkstick.models.quantised.integers import Filter
from talkstick.models.quantised.original import Original, attribute

_MOST_PATCHES = 600  # from each input, which a convolution over two axes far exceeds


@dataclass(frozen=True, slots=True)
class Extent:
    """Each channel's lowest and highest value."""

    low: Floats
    high: Floats


@dataclass(frozen=True, slots=True)
class Convolution:
    """`active` is how often each of the filter's inputs is above 0."""

    filter: Filter
    active: Floats
    dilation: int
    before: Extent
    after: Extent


@dataclass(frozen=True, slots=True)
class Norm:
    """Batch normalisation, as `gain * (x - threshold)`."""

    gain: Floats
    threshold: Floats
    before: Extent


class Layers:
    """Layers of one shape depend on each other, so every export has them in the same order."""

    def __init__(self, original: Original, inputs: Iterable[Floats]) -> None:
        convolutions, norms = original.nodes("Conv"), original.nodes("BatchNormalization")
        names = [node.input[0] for node in convolutions + norms] + [node.output[0] for node in convolutions]
        patches = [_Patches(node, original.constants(node)) for node in convolutions]
        extents: dict[str, Extent] = {}
        for values in original.watch(names, inputs):
            for name, value in values.items():
                extents[name] = _widened(extents.get(name), value.reshape(len(value), -1))
            for node, each in zip(convolutions, patches, strict=True):
                each.add(values[node.input[0]])

        self._convolutions: dict[tuple[int, ...], deque[Convolution]] = defaultdict(deque)
        for node, each in zip(convolutions, patches, strict=True):
            layer = each.convolution(extents[node.input[0]], extents[node.output[0]])
            self._convolutions[layer.filter.weights.shape].append(layer)
        self.norms: deque[Norm] = deque()
        for node in norms:
            scale, shift, mean, variance = original.constants(node)
            gain = scale / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
            self.norms.append(Norm(gain, mean - shift / gain, extents[node.input[0]]))

    def take(self, *shape: int) -> Convolution:
        """The next convolution whose weights have this shape."""
        return self._convolutions[shape].popleft()

    def peek(self, *shape: int) -> Convolution:
        return self._convolutions[shape][0]


def _widened(extent: Extent | None, rows: Floats) -> Extent:
    low, high = rows.min(axis=1), rows.max(axis=1)
    return Extent(np.minimum(low, extent.low), np.maximum(high, extent.high)) if extent else Extent(low, high)


class _Patches:
    """The moments of what one convolution's weights are multiplied by."""

    def __init__(self, node: onnx.NodeProto, constants: list[Floats]) -> None:
        self._weights = constants[0]
        self._bias = constants[1] if constants[1:] else np.zeros(len(self._weights), np.float32)
        self._dilation: int = attribute(node, "dilations", [1])[0]
        size = self._weights[0].size
        self._count = 0
        self._sum, self._active = np.zeros((2, size), np.float32)
        self._products = np.zeros((size, size), np.float32)

    def add(self, value: Floats) -> None:
        """`value` is [channels, ...]."""
        spans = [(taps - 1) * self._dilation + 1 for taps in self._weights.shape[2:]]
        windows = np.lib.stride_tricks.sliding_window_view(value, (len(value), *spans))[
            0, ..., :: self._dilation
        ]
        places = windows.shape[: len(spans)]
        count = math.prod(places)
        chosen = np.linspace(0, count - 1, min(count, _MOST_PATCHES), dtype=int)
        rows = windows[np.unravel_index(chosen, places)].reshape(len(chosen), -1)
        self._count += len(rows)
        self._sum += rows.sum(axis=0)
        self._active += (rows > 0).sum(axis=0)
        self._products += rows.T @ rows.copy()  # Of one array, NumPy computes half and is slow to mirror it.

    def convolution(self, before: Extent, after: Extent) -> Convolution:
        mean = self._sum / self._count
        self._products /= self._count
        self._products -= np.outer(mean, mean)
        weights = Filter(self._weights, self._bias, mean, self._products)
        return Convolution(weights, self._active / self._count, self._dilation, before, after)
