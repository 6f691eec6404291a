"""A kernel beside its equivalent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

TOLERANCE = 2e-3


@dataclass(frozen=True)
class Pair:
    kernel: str
    size: str
    library: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]

    @property
    def agrees(self) -> bool:
        return bool(np.allclose(self.ours(), self.theirs(), rtol=TOLERANCE, atol=TOLERANCE))
