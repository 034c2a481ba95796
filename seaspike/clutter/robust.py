"""Averages that ignore targets. They work on log2 amplitudes, and DB converts to those."""

import numpy as np
from numpy import float32

from seaspike.kernels.compiling import Floats, inner_kernel
from seaspike.kernels.tiles import row, set_row
from seaspike.kernels.vectors import (
    WIDTH,
    filled,
    larger,
    load,
    size_of,
    smaller,
    store,
    total,
    zeros,
)

DB = 1 / (20 * np.log10(2))


@inner_kernel
def middle(a: float32, b: float32, c: float32) -> float32:
    """The median of three."""
    return max(min(a, b), min(max(a, b), c))


@inner_kernel
def median(values: Floats, work: Floats) -> float32:
    """The median of a few values, by insertion into ``work``."""
    for count in range(len(values)):
        j = count
        while j and work[j - 1] > values[count]:
            work[j] = work[j - 1]
            j -= 1
        work[j] = values[count]
    return float32((work[len(values) // 2] + work[(len(values) - 1) // 2]) / float32(2))


@inner_kernel
def running_median(values: Floats, half: int, work: Floats, out: Floats) -> None:
    """The median of the 2 * half + 1 values nearest to each. ``work`` is a tile of that many rows.

    A vector of windows is sorted at once, by insertion with no branch.
    """
    span = min(2 * half + 1, len(values))
    first, last = (span - 1) // 2, len(values) - 1 - span // 2  # the middles of whole windows
    for at in range(0, last + 1 - first, WIDTH):
        for count in range(span):
            rising = load(values, at + count, 0)
            for rank in range(count):
                held = row(work, rank)
                set_row(work, rank, smaller(held, rising))
                rising = larger(held, rising)
            set_row(work, count, rising)
        store(
            out[: last + 1], first + at, (row(work, span // 2) + row(work, (span - 1) // 2)) * 0.5
        )
    for j in range(first):
        out[j] = out[first]
    for j in range(last + 1, len(values)):
        out[j] = out[last]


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
