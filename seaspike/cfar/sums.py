"""Sums over every cell's half windows, at a cost that does not depend on the window's size.

The terms are integers, so a running total loses nothing after a large one, even as it wraps.
"""

import numpy as np
from numpy.typing import NDArray

from seaspike.cfar.window import Window, bounds
from seaspike.compiled import inner_kernel

Sums = NDArray[np.int32]  # (3, cells + 1): the terms, then each cell's sums before and after it


@inner_kernel
def sum_halves(window: Window, sums: Sums, cells: int) -> None:
    """Fill rows 1 and 2 from the terms in row 0, which becomes their running total."""
    running, total = sums[0], np.int32(0)
    for cell in range(cells + 1):
        running[cell], total = total, np.int32(total + running[cell])
    half, reach = window.size // 2, window.size // 2 + window.guard
    start = min(reach, cells)
    stop = max(cells - reach, start)
    before, after = sums[1, start:stop], sums[2, start:stop]
    at_b, at_c = running[half:], running[reach + window.guard + 1 :]
    at_d = at_c[half:]
    for j in range(stop - start):
        before[j], after[j] = at_b[j] - running[j], at_d[j] - at_c[j]
    for j in range(start + cells - stop):
        cell = j if j < start else j - start + stop
        a, b, c, d = bounds(window, cell, cells)
        total = running[b] - running[a] + running[d] - running[c]
        if b - a >= half:
            sums[1, cell] = running[a + half] - running[a]
        else:
            sums[1, cell] = total - (running[d] - running[d - half])
        sums[2, cell] = total - sums[1, cell]
