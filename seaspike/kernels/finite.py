"""Checking samples in one pass, and without the array of flags that ``np.isfinite`` makes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seaspike.kernels.compiling import Floats, inner_kernel, lean_kernel, read_only
from seaspike.kernels.vectors import ALL, WIDTH, load, size_of


def all_finite(samples: NDArray[Any]) -> bool:
    """For a contiguous array of float32 or complex64."""
    return _all_finite(read_only(samples.view(np.float32).reshape(-1)))


@lean_kernel
def _all_finite(values: Floats) -> bool:
    return is_finite(values)


@inner_kernel
def is_finite(values: Floats) -> bool:
    finite = ALL
    for at in range(0, len(values), WIDTH):
        finite &= size_of(load(values, at, 0)) < np.inf
    return finite == ALL
