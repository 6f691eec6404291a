"""Reads an original network: its weights, and the values that flow through it."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import onnx
import onnxruntime

from talkstick.engine.interface import Floats
from talkstick.models import runtime


class Original:
    """The graph with its constants and normalisations folded, which evens out most of how exports differ."""

    def __init__(self, path: Path) -> None:
        options = runtime.options()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        with tempfile.TemporaryDirectory() as folder:
            options.optimized_model_filepath = str(Path(folder, "folded.onnx"))
            runtime.Session(path, options)
            self.model = onnx.load(options.optimized_model_filepath)
        self.arrays = {each.name: onnx.numpy_helper.to_array(each) for each in self.model.graph.initializer}

    def nodes(self, operator: str) -> list[onnx.NodeProto]:
        """In the order in which they run."""
        return [node for node in self.model.graph.node if node.op_type == operator]

    def constants(self, node: onnx.NodeProto) -> list[Floats]:
        return [self.arrays[name] for name in node.input if name in self.arrays]

    def watch(self, names: Iterable[str], inputs: Iterable[Floats]) -> Iterator[dict[str, Floats]]:
        """The named values [channels, ...] as the network runs on each of `inputs`."""
        watched = list(dict.fromkeys(names))
        model = onnx.ModelProto()
        model.CopyFrom(self.model)
        del model.graph.output[:]
        model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in watched)
        session = runtime.Session(model.SerializeToString())
        for each in inputs:
            yield {name: batch[0] for name, batch in zip(watched, session.outputs(each), strict=True)}


def attribute(node: onnx.NodeProto, name: str, default: Any) -> Any:
    values = (onnx.helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(values, default)
