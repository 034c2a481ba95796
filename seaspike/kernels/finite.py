"""Checking samples in one pass, and without the array of flags that ``np.isfinite`` makes."""

import numpy as np

from seaspike.kernels.compiling import Floats, inner_kernel, lean_kernel
from seaspike.kernels.vectors import ALL, WIDTH, load, size_of


@lean_kernel
def all_finite(values: Floats) -> bool:
    """For a flat, read-only array."""
    return is_finite(values)


@inner_kernel
def is_finite(values: Floats) -> bool:
    finite = ALL
    for at in range(0, len(values), WIDTH):
        finite &= size_of(load(values, at, 0)) < np.inf
    return finite == ALL
