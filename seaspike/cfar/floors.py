"""A cheap floor under every cell's level. Few cells pass it, and only those need the exact Z.

Each cell becomes one integer: its power, capped and rounded down, in the low bits, and a mark in
the high bits. One sliding sum then gives a window's capped power and its count of marks.

- dbscan: if min_pts cells are marked as central, every inner cell is kept (see ``dbscan``), so
  their power over the window's size is a floor. Outer cells count as 0.
- ca, go, so: capping can only lower a mean.
- cmld: each censored cell took at most the cap from the sum.
- os: if fewer than ``keep`` cells are under the mark, the keep-th smallest is at least that.
"""

import numpy as np
from numpy import float32, int32

from seaspike.cfar.dbscan import MARGIN, ZERO
from seaspike.cfar.sums import Sums, sum_halves
from seaspike.cfar.window import CMLD, DBSCAN, GO, OS, SO, Window
from seaspike.compiled import Floats, inner_kernel

STEPS = 4000  # in the cap; 512 cells of them stay below the mark
MARK_BIT = 21
OS_MARK = 0.8
CENTRE, INNER = MARGIN / 16, MARGIN * 9 / 16  # the powers at eps / 4 and 3 eps / 4, over eps^2


@inner_kernel
def floors(window: Window, power: Floats, sums: Sums, out: Floats) -> None:
    """Fill ``out`` with a value that is at most Z, for flattened powers."""
    method, terms = window.method, sums[0]
    cap = float32(INNER * window.eps**2 if method == DBSCAN else 4 if method == CMLD else 32)
    mark = float32(CENTRE * window.eps**2 if method == DBSCAN else OS_MARK)
    over_cap, per_power = ZERO if method == DBSCAN else cap, float32(STEPS) / cap
    for j in range(len(power)):
        steps = int32((power[j] if power[j] <= cap else over_cap) * per_power)
        terms[j] = int32(steps + (int32(1 << MARK_BIT) if power[j] <= mark else int32(0)))
    sum_halves(window, sums, len(power))

    # Every method's floor has one form, so that the loop has no branch and vectorises.
    fewest, most, lost, base = int32(0), int32(window.size), ZERO, ZERO
    per_step = float32(0.9999 / per_power / window.size)
    if method == DBSCAN:
        fewest = int32(window.min_pts)
    elif method == CMLD:
        lost = float32((window.size - window.keep) * STEPS)
        per_step *= float32(window.size / window.keep)
    elif method == OS:
        most, per_step, base = int32(window.keep - 1), ZERO, mark
    lean = float32(1 if method == GO else -1 if method == SO else 0)
    for j in range(len(power)):
        before = float32(int32(sums[1, j] & ((1 << MARK_BIT) - 1)))
        after = float32(int32(sums[2, j] & ((1 << MARK_BIT) - 1)))
        marks = int32(int32(sums[1, j] + sums[2, j]) >> MARK_BIT)
        floor = (before + after + lean * np.abs(before - after) - lost) * per_step + base
        out[j] = floor if (marks >= fewest) & (marks <= most) else ZERO
