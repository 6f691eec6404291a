"""Gradient descent for the small convolutional networks: back-propagation and its steps."""

from collections.abc import Callable

import numpy as np

from talkstick.engine.hearing.convnet import ConvNet, Layer, Shape
from talkstick.engine.interface import Floats

_WARM_UP_SHARE = 0.05
_WEIGHT_DECAY = 0.05


def initial(inputs: int, shape: Shape, rng: np.random.Generator) -> ConvNet:
    """A network with random weights that keep the variance from layer to layer."""
    layers = []
    for width, stride, outputs in shape:
        weights = rng.normal(0, np.sqrt(2 / (width * inputs)), (width, inputs, outputs))
        layers.append(Layer(weights.astype(np.float32), np.zeros(outputs, np.float32), stride))
        inputs = outputs
    return tuple(layers)


def parameters(network: ConvNet) -> list[Floats]:
    """The arrays that training changes in place, in the order of their gradients."""
    return [array for layer in network for array in (layer.weights, layer.bias)]


def _windows(layer: Layer, batch: Floats) -> Floats:
    """A contiguous `batch` [B, T, inputs] as the rows [B, T', width * inputs] for the layer's weights."""
    width, inputs, _ = layer.weights.shape
    count = (batch.shape[1] - width) // layer.stride + 1
    strides = (batch.strides[0], 4 * inputs * layer.stride, 4)
    return np.ndarray((len(batch), count, width * inputs), np.float32, batch, strides=strides).copy()


def forward(network: ConvNet, batch: Floats) -> tuple[Floats, Callable[[Floats], list[Floats]]]:
    """The output [B, T', outputs] for `batch` [B, T, inputs], and a function from its gradient to theirs."""
    inputs, rows = [], []
    for index, layer in enumerate(network):
        inputs.append(np.maximum(batch, 0) if index else np.ascontiguousarray(batch))
        windows = _windows(layer, inputs[-1])
        rows.append(windows.reshape(-1, windows.shape[-1]))
        outputs = rows[-1] @ layer.weights.reshape(-1, len(layer.bias)) + layer.bias
        batch = outputs.reshape(*windows.shape[:2], -1)

    def backward(gradient: Floats) -> list[Floats]:
        result: list[Floats] = []
        for index, layer in reversed(list(enumerate(network))):
            flat = gradient.reshape(len(rows[index]), -1)
            result[:0] = [(rows[index].T @ flat).reshape(layer.weights.shape), flat.sum(axis=0)]
            if index:
                count = gradient.shape[1]
                gradient = np.zeros_like(inputs[index])
                for tap, weights in enumerate(layer.weights):
                    taps = slice(tap, tap + (count - 1) * layer.stride + 1, layer.stride)
                    gradient[:, taps] += (flat @ weights.T).reshape(len(gradient), count, -1)
                gradient *= inputs[index] > 0
        return result

    return batch, backward


class Optimiser:
    """Momentum with weight decay. The rate climbs to `rate`, then falls to nothing at step `steps`.

    A layer's weights take a step that is equally long in every direction (Muon). Spectra vary far more in
    slope than in their harmonics, and plain steps would learn little but the slope. Other arrays take Adam's.
    """

    def __init__(self, arrays: list[Floats], *, rate: float, steps: int) -> None:
        self._arrays, self._rate, self._steps, self._step = arrays, rate, steps, 0
        self._means = [np.zeros_like(array) for array in arrays]
        self._squares = [np.zeros_like(array) for array in arrays]

    def step(self, gradients: list[Floats]) -> None:
        self._step += 1
        share = self._step / (self._steps + 1)
        rate = self._rate * min(share / _WARM_UP_SHARE, 1 - share)
        for array, gradient, mean, square in zip(
            self._arrays, gradients, self._means, self._squares, strict=True
        ):
            # The offsets keep dead units out of the denormal range, where arithmetic crawls.
            mean += 0.1 * (gradient - mean) + 1e-12
            array *= 1 - rate * _WEIGHT_DECAY
            if array.ndim == 3:
                array -= rate * _orthogonal(mean.reshape(-1, array.shape[2])).reshape(array.shape)
            else:
                square += 0.01 * (gradient * gradient - square) + 1e-20
                unbiased = (1 - 0.99**self._step) ** 0.5 / (1 - 0.9**self._step)
                array -= rate * unbiased * mean / (np.sqrt(square) + 1e-8)


def _orthogonal(matrix: Floats) -> Floats:
    """`matrix` with its singular values all about equal, by Newton-Schulz, and as large as a step of Adam."""
    result = matrix / np.linalg.norm(matrix)
    for _ in range(5):
        gram = result.T @ result
        result = 3.4445 * result + result @ (2.0315 * gram @ gram - 4.775 * gram)
    scaled: Floats = result * np.float32(0.2 * np.sqrt(max(matrix.shape)))
    return scaled
