"""The small causal convolutional networks among the built-in models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from talkstick.engine.interface import Floats
from talkstick.engine.kernels.convolution import convolve


@dataclass(frozen=True, slots=True, eq=False)
class Layer:
    """A convolution in time: `weights` [width, inputs, outputs] and `bias`, every `stride` frames."""

    weights: Floats
    bias: Floats
    stride: int


Shape = Sequence[tuple[int, int, int]]
"""Each layer's width, stride and outputs."""

ConvNet = tuple[Layer, ...]
"""Layers with a rectifier between each two."""


class Stream:
    """Runs a network on a stream that arrives in multiples of its total stride."""

    def __init__(self, network: ConvNet) -> None:
        self._network = network
        self._past = [
            np.zeros((len(layer.weights) - layer.stride, layer.weights.shape[1]), np.float32)
            for layer in network
        ]

    def __call__(self, frames: Floats) -> Floats:
        for index, layer in enumerate(self._network):
            joined = np.concatenate((self._past[index], frames))
            self._past[index] = joined[len(frames) :]
            frames = convolve(joined, layer.weights, layer.bias, layer.stride, index > 0)
        return frames
