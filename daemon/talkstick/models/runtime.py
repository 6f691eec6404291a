"""onnxruntime, on one thread."""

from pathlib import Path

import numpy as np
import onnxruntime  # The package's __init__ has switched its telemetry off by now.

from talkstick.engine.interface import Floats

_FATAL_ONLY = 4


def options() -> onnxruntime.SessionOptions:
    result = onnxruntime.SessionOptions()
    result.intra_op_num_threads = result.inter_op_num_threads = 1
    result.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # Inputs come in many lengths, and a memory plan would be kept for each.
    result.enable_mem_pattern = False
    # An arena would keep for ever the memory that the longest input took.
    result.enable_cpu_mem_arena = False
    result.log_severity_level = _FATAL_ONLY
    return result


class Session:
    """A graph. Raises whatever onnxruntime does for a damaged one."""

    def __init__(self, graph: Path | bytes, settings: onnxruntime.SessionOptions | None = None) -> None:
        self._session = onnxruntime.InferenceSession(
            graph, settings or options(), providers=["CPUExecutionProvider"]
        )
        # onnxruntime keeps the serialised graph, only to fall back on another provider. There is none.
        self._session._model_bytes = None
        self.shapes: dict[str, list[int | str]] = {
            each.name: each.shape for each in self._session.get_inputs()
        }
        self._first = next(iter(self.shapes))

    def __call__(self, values: Floats) -> Floats:
        """The first output, for a batch of one."""
        return np.asarray(self.outputs(values)[0][0])

    def outputs(self, values: Floats, **others: np.ndarray) -> list[Floats]:
        """All of them, with `values` as a batch of one for the first input."""
        return list(self._session.run(None, {self._first: values[None], **others}))
