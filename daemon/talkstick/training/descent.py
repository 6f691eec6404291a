"""Gradient descent for the small convolutional networks, with JAX and Optax."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax

from talkstick.engine.frontend.convnet import ConvNet, Layer, Shape

Model = TypeVar("Model")

_RATE = 3e-3
_WARM_UP_SHARE = 0.05
_WEIGHT_DECAY = 0.05
_AXES = ("NWC", "WIO", "NWC")
_ADAM_RMS = 0.2  # the usual size of Adam's step, which Muon's is scaled to

jax.tree_util.register_dataclass(Layer, data_fields=["weights", "bias"], meta_fields=["stride"])


def initial(inputs: int, shape: Shape, rng: np.random.Generator) -> ConvNet:
    """A network with random weights that keep the variance from layer to layer."""
    layers = []
    for width, stride, outputs in shape:
        weights = rng.normal(0, np.sqrt(2 / (width * inputs)), (width, inputs, outputs))
        layers.append(Layer(weights.astype(np.float32), np.zeros(outputs, np.float32), stride))
        inputs = outputs
    return tuple(layers)


def forward(network: ConvNet, batch: jax.Array) -> jax.Array:
    """The output [B, T', outputs] for `batch` [B, T, inputs]."""
    for index, layer in enumerate(network):
        if index:
            batch = jax.nn.relu(batch)
        batch = jnp.asarray(layer.bias) + jax.lax.conv_general_dilated(
            batch, jnp.asarray(layer.weights), [layer.stride], "VALID", dimension_numbers=_AXES
        )
    return batch


def minimise(
    loss: Callable[..., jax.Array], model: Model, batches: Iterable[tuple[Any, ...]], steps: int
) -> Model:
    """`model` after a step down `loss(model, *batch)` for each of the `steps` `batches`.

    A layer's weights take a step that is equally long in every direction (Muon). Spectra vary far more in
    slope than in their harmonics, and plain steps would learn little but the slope. Other arrays take Adam's.
    """

    def rate(step: jax.Array) -> jax.Array:
        share = (step + 1) / (steps + 1)
        return _RATE * jnp.minimum(share / _WARM_UP_SHARE, 1 - share)

    as_matrix = optax.contrib.MuonDimensionNumbers(reduction_axis=(0, 1), output_axis=2)
    optimiser = optax.contrib.muon(
        rate,
        beta=0.9,
        adam_b2=0.99,
        nesterov=False,
        weight_decay=_WEIGHT_DECAY,
        adam_weight_decay=_WEIGHT_DECAY,
        consistent_rms=_ADAM_RMS,
        muon_weight_dimension_numbers=partial(
            jax.tree.map, lambda each: as_matrix if each.ndim == 3 else None
        ),
    )

    @jax.jit
    def step(model: Model, state: Any, *batch: Any) -> tuple[Model, Any]:
        updates, state = optimiser.update(jax.grad(loss)(model, *batch), state, model)
        return optax.apply_updates(model, updates), state

    state = jax.jit(optimiser.init)(model)
    for batch in batches:
        # Each batch is made while the step before it runs, and no further ahead.
        model, state = step(*jax.block_until_ready((model, state)), *batch)  # type: ignore[no-untyped-call]
    trained: Model = jax.tree.map(np.array, model)
    return trained
