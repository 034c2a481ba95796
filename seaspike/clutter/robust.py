"""Averages that ignore targets. They work on log2 amplitudes, and DB converts to those."""

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.vectors import WIDTH, filled, larger, load, size_of, total, zeros

DB = 1 / (20 * np.log10(2))


@inner_kernel
def median(values: Floats, work: Floats) -> float32:
    """The median of a few values, by insertion into ``work``."""
    for count in range(len(values)):
        j = count
        while j and work[j - 1] > values[count]:
            work[j] = work[j - 1]
            j -= 1
        work[j] = values[count]
    middle: float32 = (work[len(values) // 2] + work[(len(values) - 1) // 2]) / float32(2)
    return middle


@inner_kernel
def running_median(values: Floats, half: int, work: Floats, out: Floats) -> None:
    """The median of the 2 * half + 1 values nearest to each. ``work`` needs that many rows.

    Every window is a column, and all are sorted at once by the same steps, with no branch.
    """
    span = min(2 * half + 1, len(values))
    windows = len(values) - span + 1
    for row in range(span):
        shifted = values[row:]
        for j in range(windows):
            work[row, j] = shifted[j]
        for k in range(row, 0, -1):
            lower, upper = work[k - 1], work[k]
            for j in range(windows):
                a, b = lower[j], upper[j]
                lower[j], upper[j] = a if a < b else b, b if a < b else a
    for j in range(len(values)):
        column = min(max(j - half, 0), windows - 1)
        out[j] = (work[span // 2, column] + work[(span - 1) // 2, column]) / float32(2)


@inner_kernel
def huber_mean(values: Floats) -> float32:
    """The mean within 1.5 dB of itself and a median beyond, skipping NaN; NaN if all are."""
    centre, reach = float32(0), float32(1e9)
    for _ in range(6):
        moves, weights = zeros(), zeros()
        for at in range(0, len(values), WIDTH):
            gap = load(values, at, np.nan) - centre
            weight = larger((zeros() + 1) / larger(zeros() + reach, size_of(gap)), 0)  # 0 for NaN
            moves, weights = moves + weight * filled(gap, 0), weights + weight
        move = total(moves) / total(weights)
        centre += move
        if abs(move) < 0.03 * DB and reach < 1:
            break
        reach = float32(1.5 * DB)
    return centre
