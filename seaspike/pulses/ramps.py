"""Evenly spaced numbers, which every message needs several of."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_KEPT = 4096


def ramp(first: float, step: float, count: int) -> NDArray[Any]:
    """``first + step * arange(count)``, in a third of the time."""
    steps = _steps(step, count) if count <= MOST_KEPT else step * np.arange(count)
    return steps + first


@lru_cache(maxsize=64, typed=True)
def _steps(step: float, count: int) -> NDArray[Any]:
    return step * np.arange(count)
