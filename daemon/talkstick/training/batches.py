"""An example costs about as much to make as to learn from, so each serves a few times."""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

Arrays = tuple[np.ndarray, ...]

_USES = 3
_STEPS_APART = 40  # between two uses of one example


def batches(example: Callable[[], Arrays], size: int) -> Iterator[Arrays]:
    """Without end, `size` examples with their arrays stacked: some new, the others from earlier steps."""
    fresh = -(-size // _USES)
    made: deque[list[Arrays]] = deque(maxlen=(_USES - 1) * _STEPS_APART + 1)
    while True:
        made.appendleft([example() for _ in range(fresh)])
        chosen = [each for age in range(0, len(made), _STEPS_APART) for each in made[age]][:size]
        chosen += [example() for _ in range(size - len(chosen))]
        yield tuple(map(np.stack, zip(*chosen, strict=True)))
