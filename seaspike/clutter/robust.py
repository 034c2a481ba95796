"""Averages that ignore targets. They work on log2 amplitudes, and DB converts to those."""

import numpy as np
from numpy import float32

from seaspike.compiled import Floats, inner_kernel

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
def huber_mean(values: Floats) -> float32:
    """The mean within 1.5 dB of itself and a median beyond, skipping NaN; NaN if all are."""
    centre, reach = float32(0), float32(1e9)
    for _ in range(6):
        total = weights = float32(0)
        for j in range(len(values)):
            gap = values[j] - centre
            weight = float32(1) / (abs(gap) if abs(gap) > reach else reach)
            total += weight * gap if gap == gap else float32(0)
            weights += weight if gap == gap else float32(0)
        centre += total / weights
        if abs(total / weights) < 0.03 * DB and reach < 1:
            break
        reach = float32(1.5 * DB)
    return centre
