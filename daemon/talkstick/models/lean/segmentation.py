"""pyannote's segmentation network, with 8-bit LSTMs, and with its first layer left to `SincLayer`."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import quantize_dynamic

from talkstick.engine.interface import Floats
from talkstick.models.lean.source import Source, attribute


def first_layer(source: Source) -> dict[str, Floats]:
    """The arguments of `SincLayer`. Raises for another architecture."""
    norm = source.nodes("InstanceNormalization")[0]
    (gain,), (bias,) = source.constants(norm)
    # The filters are found by their shape, because exports hide their convolution in a branch.
    (filters,) = (each for each in source.arrays.values() if each.ndim == 3 and each.shape[1] == 1)
    return {"filters": filters[:, 0], "norm": np.array([gain, bias, attribute(norm, "epsilon", 1e-5)])}


def other_layers(source: Source) -> onnx.ModelProto:
    """From `SincLayer`'s output to the source's."""
    pooled = source.nodes("MaxPool")[0].output[0]
    extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(source.model))
    model = extractor.extract_model([pooled], [source.model.graph.output[0].name])
    model.graph.node.insert(0, onnx.helper.make_node("Transpose", ["frames"], [pooled], perm=[0, 2, 1]))
    model.graph.input[0].CopyFrom(
        onnx.helper.make_tensor_value_info("frames", onnx.TensorProto.FLOAT, [1, "frames", "filters"])
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "lean.onnx")
        # With the full range, sums saturate on processors without VNNI.
        quantize_dynamic(model, path, op_types_to_quantize=["LSTM"], per_channel=True, reduce_range=True)
        return onnx.load(path)
