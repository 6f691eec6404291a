"""Builds an ONNX graph that computes in 8-bit integers, with channels last."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from talkstick.engine.interface import Floats

LEVELS = 255
# Without VNNI, two products are added in 16 bits, and larger weights would saturate them.
_LARGEST_WEIGHT = 64
_DAMPING = 0.05  # of the inputs' mean variance: calibration does not hear every kind of sound
_OPSETS = {"": 17, "com.microsoft": 1}
_IR_VERSION = 8

UNIT = (np.float32(1), np.uint8(0))
"""The scale and zero point by which a level stands for itself."""


@dataclass(frozen=True, slots=True)
class Coding:
    """Level `q` of a channel stands for `low + step * q`. Both are [channels]."""

    low: Floats
    step: Floats

    @classmethod
    def between(cls, low: Floats, high: Floats) -> "Coding":
        # A channel that never stirred during calibration may yet do so.
        span = high - low
        return cls(low, np.maximum(span, np.median(span) / 100) / LEVELS)


@dataclass(frozen=True, slots=True)
class Tensor:
    """A value in the graph, as uint8 [1, ..., channels]."""

    name: str
    coding: Coding


@dataclass(frozen=True, slots=True)
class Filter:
    """A convolution's `weights` [outputs, inputs, ...], and the moments of its flattened input patches."""

    weights: Floats
    bias: Floats
    mean: Floats
    covariance: Floats

    def arranged(self, arrange: Callable[[np.ndarray], np.ndarray]) -> "Filter":
        """The same for inputs in another order. `arrange` reorders the weights of one output."""
        index = arrange(np.arange(len(self.mean)).reshape(self.weights.shape[1:]))
        weights, flat = self.weights.reshape(len(self.bias), -1)[:, index], index.ravel()
        return Filter(weights, self.bias, self.mean[flat], self.covariance[np.ix_(flat, flat)])


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        """Append a node, whose `inputs` are names or constants. Returns the name of its output."""
        return self.several(1, operator, *inputs, **attributes)[0]

    def several(
        self, count: int, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any
    ) -> list[str]:
        """The same for a node with `count` outputs."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"n{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(onnx.helper.make_node(operator, names, outputs, **attributes))
        return outputs

    def convolve(self, source: Tensor, layer: Filter, coding: Coding, **geometry: Any) -> Tensor:
        """Results beyond `coding` are clipped, so one that starts at 0 is a ReLU. Padding has the level 0."""
        weights = layer.weights.reshape(len(layer.bias), -1)
        low, step = (
            np.repeat(each, layer.weights[0, 0].size) for each in (source.coding.low, source.coding.step)
        )
        exact = weights * step
        scales = np.maximum(np.abs(exact).max(axis=1) / _LARGEST_WEIGHT, coding.step * 1e-5)
        rounded = _round(exact / scales[:, None], layer.covariance / step / step[:, None])
        # The bias makes up for what rounding does to the mean patch.
        wanted = layer.bias - coding.low + weights @ layer.mean
        offsets = np.round(wanted / scales - rounded @ ((layer.mean - low) / step))
        name = self.add(
            "QLinearConv",
            *(source.name, *UNIT),
            *(
                rounded.reshape(layer.weights.shape).astype(np.int8),
                np.float32(scales / coding.step),
                np.int8(0),
            ),
            *UNIT,
            offsets.astype(np.int32),
            domain="com.microsoft",
            channels_last=1,
            **geometry,
        )
        return Tensor(name, coding)

    def model(self, inputs: list[onnx.ValueInfoProto], *names: str) -> onnx.ModelProto:
        outputs = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in names]
        return onnx.helper.make_model(
            onnx.helper.make_graph(self._nodes, "quantised", inputs, outputs, self._constants),
            opset_imports=[onnx.helper.make_opsetid(*each) for each in _OPSETS.items()],
            ir_version=_IR_VERSION,
        )

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self._constants.append(onnx.numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
        return self._constants[-1].name


def _round(weights: Floats, covariance: Floats) -> Floats:
    """Whole `weights` [outputs, inputs], each of which makes up for the error of those rounded before it.

    This is GPTQ (Frantar et al., 2023), as Babai's nearest plane in the metric of the inputs' `covariance`.
    """
    damping = _DAMPING * np.diag(covariance).mean() * np.eye(len(covariance))
    upper = np.linalg.cholesky(covariance + damping, upper=True)
    feedback = (upper / np.diag(upper)[:, None]).astype(np.float32)
    exact = np.ascontiguousarray(weights.T)
    errors = np.zeros_like(exact)
    for row in reversed(range(len(exact))):
        best = exact[row] - feedback[row, row + 1 :] @ errors[row + 1 :]
        errors[row] = np.rint(best).clip(-_LARGEST_WEIGHT, _LARGEST_WEIGHT) - exact[row]
    return np.asarray(np.rint(exact + errors).T)
